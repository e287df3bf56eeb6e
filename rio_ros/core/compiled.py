"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import cast

import numba


def compiled[F: Callable[..., object]](function: F) -> F:
    """Compiled on first use. Numba keeps the result beside the source, or in the user's cache if that is read-only."""
    try:
        return cast(F, numba.njit(cache=True, error_model="numpy")(function))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(F, numba.njit(error_model="numpy")(function))
