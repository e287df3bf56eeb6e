"""The Python entry: the core's odometer, with models found by name and plain arrays accepted."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rio_ros.core import odometer
from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.inference.predictors import AnyModel
from rio_ros.core.samples import Samples
from rio_ros.core.settings import DEFAULT_MODEL, Settings
from rio_ros.data.model_files import load_model
from rio_ros.data.readers import read_recording

__all__ = ["Odometer", "load_model", "read_recording"]


class Odometer(odometer.Odometer):
    """`Odometer("pedestrian", adaptation="off")`. The keywords are the settings of `rio run`."""

    def __init__(self, model: str | Path | AnyModel = DEFAULT_MODEL, **settings: Any) -> None:
        super().__init__(load_model(model) if isinstance(model, str | PathLike) else model, Settings(**settings))

    def update(self, time: ArrayLike, gyro: ArrayLike, accel: ArrayLike) -> Array:
        """Take one sample or N, in s, rad/s and m/s², and return the states that they complete."""
        stamps = np.array(time, float, ndmin=1)
        readings = np.array(gyro, float, ndmin=2), np.array(accel, float, ndmin=2)
        if stamps.ndim != 1 or any(reading.shape != (len(stamps), 3) for reading in readings):
            shapes = ", ".join(str(array.shape) for array in (stamps, *readings))
            raise RioError(f"time, gyro and accel have the shapes {shapes}. Give (N,), (N, 3) and (N, 3).")
        return self.push(Samples(stamps, *readings))
