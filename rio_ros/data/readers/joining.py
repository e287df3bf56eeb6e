"""Sensors that were recorded apart, brought onto one clock."""

from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import Array, resampled
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples

LONGEST_BRIDGED_S = 0.1  # a longer gap in one sensor stays a gap


class Series(NamedTuple):
    time: Array  # (N,) s
    values: Array  # (N, 3)

    def ordered(self) -> "Series":
        finite = np.isfinite(self.time)
        time, first = np.unique(self.time[finite], return_index=True)
        if len(time) < 2:
            raise RioError("A sensor has fewer than two readings. Record again with both sensors on.")
        return Series(time, self.values[finite][first])

    def step(self) -> float:
        return float(np.median(np.diff(self.time)))


def align(base: Series, other: Series) -> tuple[Series, Array]:
    """The part of `base` that `other` covers, and `other` at those times."""
    other = other.ordered()
    after = np.searchsorted(other.time, base.time).clip(1, len(other.time) - 1)
    covered = (base.time >= other.time[0]) & (base.time <= other.time[-1])
    bridged = other.time[after] - other.time[after - 1] <= max(LONGEST_BRIDGED_S, 3 * other.step())
    covered &= bridged | (other.time[after] == base.time)
    if not covered.any():
        raise RioError("The sensors were not recorded at the same time. Export them from one recording.")
    time = base.time[covered]
    return Series(time, base.values[covered]), resampled(time, *other)


def add(first: Series, second: Series) -> Series:
    first, values = align(first, second)
    return Series(first.time, first.values + values)


def join(gyro: Series, accel: Series) -> Samples:
    """At the stamps of the accelerometer or of a much faster gyro, since interpolation blurs the other."""
    gyro, accel = gyro.ordered(), accel.ordered()
    on_gyro = gyro.step() < 0.8 * accel.step()
    if max(gyro.step(), accel.step()) > 0.06:  # a rate too low to use must not be hidden by the other sensor's
        on_gyro = gyro.step() > accel.step()
    if on_gyro:
        gyro, accel_values = align(gyro, accel)
        return Samples(gyro.time, gyro.values, accel_values)
    accel, gyro_values = align(accel, gyro)
    return Samples(accel.time, gyro_values, accel.values)
