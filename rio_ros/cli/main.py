"""Entry point. Each command's module has `add_arguments` and `run`, and imports heavy libraries inside `run`."""

import argparse
import errno
import importlib
import os
import re
import signal
import sys
from collections.abc import Sequence

from rio_ros import __version__
from rio_ros.core.errors import RioError

COMMANDS = ("demo", "run", "eval", "train", "doctor", "convert")
STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
# torch, the loader of shared libraries and threads report a failed allocation in their own words.
OUT_OF_MEMORY = re.compile("allocate memory|out of memory|bad_alloc|failed to map segment|can't start new thread")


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
    handlers = {
        number: signal.signal(number, _stop) for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL
    }
    try:
        return args.command(args) or 0
    except KeyboardInterrupt as stop:
        number = stop.args[0] if stop.args else signal.SIGINT
        print(f"rio: stopped by {number.name}. Unfinished results were not written.", file=sys.stderr)
        return 128 + int(number)
    except Exception as error:
        if not (message := _explained(error)):
            raise
        print(f"rio: {message}", file=sys.stderr)
        return 1
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _stop(number: int, _: object) -> None:
    """Unwind as Ctrl-C does, which removes drafts and ends workers. A second signal must not cut that short."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt(signal.Signals(number))


def _explained(error: Exception) -> str:
    """The cause and the remedy, or nothing for an error that is a bug."""
    if isinstance(error, RioError):
        return str(error)
    if isinstance(error, MemoryError) or OUT_OF_MEMORY.search(str(error)):
        return "There is not enough memory. Close other programs, or give fewer or shorter recordings."
    if not isinstance(error, OSError):
        return ""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = "Free some disk space, or write somewhere else." if full else "Check the path and its permissions."
    return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}. {remedy}"
