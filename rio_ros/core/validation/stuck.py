"""Finds a frozen sensor or a stuck axis: readings that stay constant where a live sensor's could not.

Constant readings alone prove nothing, since a noise-free simulation and a coarsely quantised sensor give them too.
"""

import math
from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.compiled import compiled
from rio_ros.core.samples import Samples
from rio_ros.core.validation.vectors import cross, length, smoothed

# Pairs are for the gyro in rad/s and the accelerometer in m/s².
FINE = (0.0015, 0.02)  # a resolution at which a real sensor's noise shows
NOISE_FLOOR = (3e-4, 3e-3)  # third differences under this are a simulation's rounding
MOVING = (0.1, 0.15)  # standard deviation
FINE_STEPS, COARSE_STEPS = 4.5, 20.0  # third differences that count as noise, in steps of resolution; rounding makes 4
NOISY_SHARE, FLICKER_SHARE = 0.15, 0.1  # of a block's samples
TILTING = 0.3  # rad/s of standard deviation about level axes, which any accelerometer shows
BOUNCING = 0.7  # m/s² of standard deviation in size, which turns any sensor a little
GYRO, ACCEL = 0, 1
ALL = 0b111  # axes, as a bit mask with x lowest
REMEDY = "Check the sensor, its wiring and its driver."


class Activity(NamedTuple):
    """One sensor in one block. Sets of axes are bit masks."""

    constant: int
    noisy: int
    fine: int  # 1 if its resolution is fine, 0 if coarse, -1 while it has never changed
    flickers: int  # it often rests on one reading, as near the limit of its resolution


class StuckDetector:
    def __init__(self) -> None:
        self._resolution = np.full((2, 2), np.inf)
        self._noise_history = [0, 0]  # for each sensor, a bit for each of the last three blocks that had fine noise
        self._stuck = [0, 0]

    def push(self, blocks: Samples, size: int) -> list[tuple[int, int]]:
        """After each block of `size` samples, the bit masks of the gyro's and the accelerometer's stuck axes."""
        results = []
        for block, sensors in enumerate(_activity(blocks.gyro, blocks.accel, size, self._resolution).tolist()):
            for sensor, (constant, noisy, fine, flickers) in enumerate(sensors):
                self._stuck[sensor] &= constant
                if constant != ALL:
                    live = noisy and fine == 1 and not flickers
                    self._noise_history[sensor] = (self._noise_history[sensor] << 1 | bool(live)) & 0b111
                    # The noise on all its other axes is missing on these. One axis alone may just vibrate.
                    if constant | noisy == ALL and (fine == 1 or noisy.bit_count() == 2):
                        self._stuck[sensor] = constant
                elif self._stuck[sensor] != ALL:
                    samples = blocks[block * size : (block + 1) * size]
                    if self._frozen(sensor, samples, Activity(*sensors[sensor]), Activity(*sensors[1 - sensor])):
                        self._stuck[sensor] = ALL
            results.append((self._stuck[GYRO], self._stuck[ACCEL]))
        return results

    def _frozen(self, sensor: int, samples: Samples, own: Activity, other: Activity) -> bool:
        """Whether a sensor that is constant on all axes should have changed."""
        # Some drivers report exactly zero at rest.
        zero = not samples.gyro.any()
        live = self._noise_history[sensor].bit_count() >= 2
        self._noise_history[sensor] = 0b110 * live  # remembered while it stays constant, and no longer
        if (live and not zero) or (sensor == ACCEL and not samples.accel.any()):
            return True
        if not other.noisy:
            return False
        if sensor == GYRO:
            moving, certain = samples.accel.std(0).max() > MOVING[ACCEL], bounces(samples.accel)
        else:
            up = samples.accel[0] / max(float(length(samples.accel[0])), 1e-9)
            moving = samples.gyro.std(0).max() > MOVING[GYRO]
            certain = bool(cross(samples.gyro, up).std(0).max() > TILTING)
        never_changed = own.fine < 0 and other.fine == 1 and not zero
        return bool(certain or (moving and (live or never_changed)))


def bounces(accel: Array) -> bool:
    return bool(length(smoothed(accel)).std() > BOUNCING)


def describe(sensor: int, axes: int) -> str:
    name = ("gyro", "accelerometer")[sensor]
    if not axes:
        return ""
    if axes == ALL:
        return f"The {name} is frozen"
    names = [axis for bit, axis in enumerate("xyz") if axes >> bit & 1]
    return f"The {name}'s {' and '.join(names)} {'axis is' if len(names) == 1 else 'axes are'} stuck"


@compiled
def _activity(gyro: Array, accel: Array, size: int, resolution: Array) -> Array:
    """(blocks, sensor, fields of `Activity`).

    `resolution` (sensor, 2) keeps the smallest change so far of one axis, and of the whole vector. The second still
    shows the steps of a sensor whose readings were rounded and then rotated.
    """
    result = np.zeros((len(gyro) // size, 2, 4), np.int64)
    for block in range(len(result)):
        for sensor in range(2):
            values = (accel if sensor else gyro)[block * size : (block + 1) * size]
            smallest, step = resolution[sensor, 0], resolution[sensor, 1]
            changed, resumed, resting = 0, 0, False
            for row in range(1, size):
                axes, squares = 0, 0.0
                for axis in range(3):
                    change = abs(values[row, axis] - values[row - 1, axis])
                    if change > 0:
                        smallest, axes, squares = min(smallest, change), axes | 1 << axis, squares + change**2
                if axes and squares < step**2:
                    step = math.sqrt(squares)
                resumed += resting and axes > 0
                changed, resting = changed | axes, axes == 0
            resolution[sensor, 0], resolution[sensor, 1] = smallest, step
            fine, noisy = smallest <= FINE[sensor], 0
            least = max(NOISE_FLOOR[sensor], step * (FINE_STEPS if fine else COARSE_STEPS))
            for axis in range(3):
                count, before = 0, 0.0
                for row in range(2, size):
                    curvature = values[row, axis] - 2 * values[row - 1, axis] + values[row - 2, axis]
                    count += (curvature * before < 0) & (abs(curvature - before) > least)
                    before = curvature
                noisy |= (count > NOISY_SHARE * size) << axis
            out = result[block, sensor]
            out[0], out[1], out[3] = ALL - changed, noisy, resumed > FLICKER_SHARE * size
            out[2] = 1 if fine else 0 if smallest < np.inf else -1
    return result
