"""Velocity networks. Each module here, `base` aside, defines one `Network` and is chosen by its file's name."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from rio_ros.core.errors import RioError

if TYPE_CHECKING:
    from rio_ros.core.backbones.base import Backbone

MOST_MEMBERS, GREATEST_WIDTH = 16, 128


def names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(__path__) if module.name != "base")


def named(name: str) -> "type[Backbone]":
    if name not in names():
        raise RioError(f"There is no backbone {name!r}. This version of rio_ros has {', '.join(names())}.")
    network: type[Backbone] = importlib.import_module(f"{__name__}.{name}").Network
    return network


def name_of(network: "Backbone") -> str:
    return type(network).__module__.rpartition(".")[2]
