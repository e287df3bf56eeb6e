"""Entry point. Each command's module has `add_arguments` and `run`, and imports heavy libraries inside `run`."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from rio_ros import __version__
from rio_ros.core.errors import RioError

COMMANDS = ("demo", "run", "eval", "train", "doctor", "convert")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rio", description="Odometry from one IMU.")
    parser.add_argument("--version", action="version", version=f"rio {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"rio_ros.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    # NumPy's products here are too small to share out, and idle threads spin. It reads this when it is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    typed = list(sys.argv[1:] if arguments is None else arguments)
    args = build_parser().parse_args(typed)
    args.typed = typed
    try:
        return args.command(args) or 0
    except RioError as error:
        print(f"rio: {error}", file=sys.stderr)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"rio: {where}{error.strerror or error}. Check the path, its permissions and the disk.", file=sys.stderr)
    except KeyboardInterrupt:
        print("rio: interrupted.", file=sys.stderr)
        return 130
    return 1
