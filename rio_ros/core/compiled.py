"""The one way in which inner loops are compiled."""

import zlib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import cast

import numba


def compiled[F: Callable[..., object]](function: F) -> F:
    """A loop that Python calls. Numba keeps it beside the source, or in the user's cache if that is read-only."""
    # Numba notices a change in the function's own file only, and not in the files of what it calls.
    function.__qualname__ += f"_{_checksum(function.__module__.rpartition('.')[0]):08x}"
    try:
        return cast(F, numba.njit(cache=True, error_model="numpy")(function))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(F, numba.njit(error_model="numpy")(function))


def kernel[F: Callable[..., object]](function: F) -> F:
    """A function that compiled loops call. It is compiled into them, and stays plain Python for other callers."""
    return numba.extending.register_jitable(error_model="numpy", _nrt=False)(function)


@cache
def _checksum(package: str) -> int:
    return zlib.crc32(_source(files(package)))


def _source(path: Traversable) -> bytes:
    if path.is_dir():
        return b"".join(map(_source, sorted(path.iterdir(), key=lambda child: child.name)))
    return path.read_bytes() if path.name.endswith(".py") else b""
