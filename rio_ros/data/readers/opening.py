"""What surrounds every read: the input's name, a scratch folder and one kind of error."""

import os
import struct
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from rio_ros.core.errors import RioError

# What parsers raise on bytes that are not what their format promises.
MALFORMED = (
    *(ValueError, KeyError, EOFError, OverflowError, RuntimeError),
    *(struct.error, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
)


class InputError(RioError):
    """A refusal that already names its input."""


def input_name(path: Path) -> str:
    """What the outputs are called: the input's stem or, for "." and "..", the folder's name."""
    return Path(os.path.realpath(path)).name if path.name in ("", "..") else path.stem


def input_names(paths: Sequence[Path]) -> list[str]:
    """Of inputs whose results go into one folder."""
    named: dict[str, Path] = {}
    for path in paths:
        if (name := input_name(path)) in named:
            raise RioError(
                f"{named[name]} and {path} would both be written as {name}. "
                "Rename one, or give them different --out folders."
            )
        named[name] = path
    return list(named)


@contextmanager
def opening(path: Path) -> Iterator[Callable[[], Path]]:
    """Yield a function that gives a scratch folder, and turn every failure to read into a refusal naming `path`."""
    try:
        if not path.exists():
            raise RioError("No such file or folder. Check the path.")
        if not (path.is_file() or path.is_dir()):
            raise RioError("This is a pipe or a device. Save the recording to a file first.")
        with ExitStack() as stack:
            yield cache(lambda: Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rio-"))))
    except InputError:
        raise
    except RioError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error}. Check the file, its permissions and the disk.") from error
    except MALFORMED as error:
        raise InputError(f"{path}: The file is damaged or cut short ({error}). Copy or export it again.") from error
    except MemoryError as error:
        raise InputError(f"{path}: There is not enough memory to read it. Split it into shorter recordings.") from error
