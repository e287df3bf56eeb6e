"""The driver's own orientation, as a witness to the gyro's bias about the vertical."""

import math
from collections import deque

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.preprocessing.resampling import STAMP_ROUNDING
from rio_ros.core.rotations import yaw_between
from rio_ros.core.samples import Samples
from rio_ros.core.spells import SPELL_S

MOST_SPELLS, FEWEST_SPELLS = 60, 6
OWN_DRIFT = math.radians(0.03)  # rad/s that even a steady driver may be off by
OUTLIER = 4.0  # median deviations


class DriverDrift:
    """How fast the bare gyro parts from the driver's yaw. Only rates are used, so its jumps never reach the pose."""

    def __init__(self) -> None:
        self._rates: deque[float] = deque(maxlen=MOST_SPELLS)
        self._offset = math.nan

    def observe(self, samples: Samples, time: float, ours: Array, to_gyro_frame: float) -> tuple[float, float] | None:
        """The bias in rad/s and its variance, if the driver has shown one. `ours` is the HACF attitude at `time`."""
        previous, self._offset = self._offset, math.nan
        if samples.orientation is None:
            return None
        row = min(int(samples.time.searchsorted(time - STAMP_ROUNDING)), len(samples) - 1)
        self._offset = yaw_between(ours, samples.orientation[row]) + to_gyro_frame
        if math.isnan(self._offset - previous):
            return None
        self._rates.append(math.remainder(self._offset - previous, math.tau) / SPELL_S)
        if (count := len(self._rates)) < FEWEST_SPELLS:
            return None
        rates = np.sort(self._rates)
        deviations = np.abs(rates - rates[count // 2])
        usual = np.sort(deviations)[count // 2]
        steady = rates[deviations <= OUTLIER * usual]
        return float(steady.sum() / len(steady)), float(OWN_DRIFT**2 + (2 * usual) ** 2 / count)
