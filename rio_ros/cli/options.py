"""Options that several commands share."""

import argparse
from collections.abc import Collection
from dataclasses import asdict, fields
from typing import Any

from rio_ros.core.declarations import Declared
from rio_ros.core.settings import DEFAULT_MODEL
from rio_ros.data.read_options import ReadOptions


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


def add_reading(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, ReadOptions)


def reading_from(args: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `read_recording` and `stream_recording`."""
    return asdict(settings_from(args, ReadOptions))


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="Also replace files that are not earlier results for the same input."
    )
