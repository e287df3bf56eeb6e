"""Records a network's single step once, and replays it on the same buffers.

One step is a few hundred tiny operations, so calling them costs far more than computing them. On fixed buffers the
slices and reshapes need no repeating, and NumPy calls the rest for less than torch does.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, ndtr
from torch import Tensor
from torch.overrides import TorchFunctionMode

from rio_ros.core.arrays import Array


def _baddbmm(bias: Array, left: Array, right: Array, out: Array) -> None:
    np.add(np.matmul(left, right, out), bias, out)


def _addcmul(base: Array, left: Array, right: Array, out: Array) -> None:
    np.add(np.multiply(left, right, out), base, out)


def _gelu(values: Array, out: Array) -> None:
    np.multiply(ndtr(values, out), values, out)


def _mean(values: Array, axes: tuple[int, ...], keepdim: bool, out: Array) -> None:
    np.multiply(np.add.reduce(values, axes, out=out, keepdims=keepdim), out.size / values.size, out)


def _rsqrt(values: Array, out: Array) -> None:
    np.reciprocal(np.sqrt(values, out), out)


# By torch's name for them, and with its arguments.
IN_NUMPY: dict[str, Callable[..., object]] = {
    "add": np.add,
    "addcmul": _addcmul,
    "baddbmm": _baddbmm,
    "bmm": np.matmul,
    "cat": np.concatenate,
    "gelu": _gelu,
    "mean": _mean,
    "mul": np.multiply,
    "rsqrt": _rsqrt,
    "sigmoid": expit,
    "sub": np.subtract,
    "sum": np.add.reduce,
}
ARGUMENTS = {"mean": 3, "sum": 2}  # with any other count, these are left to torch


class Tape(TorchFunctionMode):
    """Record with `with tape:`. What is recorded must not branch on its tensors' values."""

    def __init__(self) -> None:
        super().__init__()
        self._calls: list[Callable[[], object]] = []

    def replay(self) -> None:
        """Every tensor of the recording gets the value that follows from what its inputs hold now."""
        for call in self._calls:
            call()

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        again = partial(func, *args, **kwargs or {})
        result, name = again(), func.__name__
        if name == "copy_":
            self._calls.append(partial(np.copyto, *_as_numpy(args)))
        elif name.endswith("_") and not name.endswith("__"):  # in place
            self._calls.append(again)
        elif not isinstance(result, Tensor) or _is_view(result, args[0]):
            pass
        elif name in IN_NUMPY and not kwargs and len(args) == ARGUMENTS.get(name, len(args)):
            self._calls.append(partial(IN_NUMPY[name], *_as_numpy(args), out=result.numpy()))
        else:
            self._calls.append(lambda: result.copy_(again()))
        return result


def _is_view(result: Tensor, source: object) -> bool:
    return isinstance(source, Tensor) and result.untyped_storage().data_ptr() == source.untyped_storage().data_ptr()


def _as_numpy(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(map(_as_numpy, value))
    return value.detach().numpy() if isinstance(value, Tensor) else value
