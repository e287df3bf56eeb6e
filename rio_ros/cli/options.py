"""Options that several commands share."""

import argparse
from collections.abc import Collection
from dataclasses import fields
from typing import Any

from rio_ros.core.declarations import Declared
from rio_ros.core.settings import DEFAULT_MODEL


def add_settings(parser: argparse.ArgumentParser, kind: type[Declared], skip: Collection[str] = ()) -> None:
    """One option per declared setting."""
    for declared in fields(kind):
        if declared.name in skip:
            continue
        how: dict[str, Any] = {"type": type(declared.default), "choices": declared.metadata["choices"] or None}
        if isinstance(declared.default, bool):
            how = {"action": argparse.BooleanOptionalAction}
        description = declared.metadata["description"].replace("%", "%%")
        if declared.default != "":
            description += " Default: %(default)s."
        parser.add_argument(f"--{declared.name.replace('_', '-')}", default=declared.default, help=description, **how)


def settings_from[D: Declared](args: argparse.Namespace, kind: type[D], **overrides: Any) -> D:
    given = {declared.name: getattr(args, declared.name) for declared in fields(kind) if declared.name in args}
    return kind(**given | overrides)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="A shipped model's name or a model file. Default: %(default)s."
    )


def add_topic(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--topic", help="The IMU topic, for bags that have several.")
