"""Odometry from one IMU. `Odometer` is the Python entry."""

from typing import TYPE_CHECKING, Any

from rio_ros.core.errors import RioError

if TYPE_CHECKING:
    from rio_ros.api import Odometer, load_model, read_recording

__version__ = "0.3.0"
__all__ = ["Odometer", "RioError", "load_model", "read_recording"]


def __getattr__(name: str) -> Any:
    # Importing torch takes a second, which `rio --help` should not pay.
    if name in __all__:
        from rio_ros import api

        return getattr(api, name)
    raise AttributeError(f"module 'rio_ros' has no attribute {name!r}")
