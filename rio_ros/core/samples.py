"""IMU samples, as they arrive and as validation returns them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rio_ros.core.arrays import Array

CHUNK_SAMPLES = 32_000  # worked on at once: enough to outweigh the calls, and few enough to stay in cache


@dataclass(frozen=True)
class Samples:
    """N readings in the IMU's body frame, laid out as in `sensor_msgs/Imu`."""

    time: Array  # (N,) s
    gyro: Array  # (N, 3) rad/s
    accel: Array  # (N, 3) m/s², gravity included
    orientation: Array | None = None  # (N, 4) xyzw, the driver's own; NaN where it gave none
    receive_time: Array | None = None  # (N,) s, for stamps that turn out to be unusable
    disowned: Array | None = None  # (N,) True where the gyro's or accelerometer's covariance is -1
    clock_offset: Array | None = None  # (N,) s, from validation after a clock step: output stamps are time less this

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Array) -> "Samples":
        return Samples(**{name: column[rows] for name, column in vars(self).items() if column is not None})

    def offsets(self) -> Array:
        return np.zeros(len(self)) if self.clock_offset is None else self.clock_offset

    def chunks(self) -> Iterator["Samples"]:
        return (self[start : start + CHUNK_SAMPLES] for start in range(0, len(self), CHUNK_SAMPLES))

    @staticmethod
    def join(parts: Sequence["Samples"]) -> "Samples":
        """One after the other, with the columns that all parts have."""
        if any(part.clock_offset is not None for part in parts):
            parts = [replace(part, clock_offset=part.offsets()) for part in parts]
        names = [name for name in vars(parts[0]) if all(getattr(part, name) is not None for part in parts)]
        return Samples(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


@dataclass(frozen=True)
class Segment:
    """An unbroken stretch of validated samples: finite, in SI units and in strict time order.

    `begins` says how it relates to the segment before:

    - `None`: it continues it.
    - `"track"`: it is the first, or the input started over. The pose returns to the origin.
    - `"gap"`: samples are missing or must be read differently. The filters start again, the pose stays.

    A segment that begins anything holds at least one second, unless the input ends or breaks sooner.
    """

    samples: Samples
    rate: float  # Hz, as settled at the last beginning
    begins: Literal["track", "gap"] | None = None
    gap_s: float = 0.0
    gyro_broken: bool = False  # throughout these samples, the sensor is known not to follow the motion
    accel_broken: bool = False
