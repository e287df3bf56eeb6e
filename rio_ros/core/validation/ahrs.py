"""Passes on the driver's quaternion only while it agrees with gravity and with the gyro."""

from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.report import Report
from rio_ros.core.rotations import to_matrix
from rio_ros.core.samples import Samples
from rio_ros.core.validation.blocks import BINS, Blocks
from rio_ros.core.validation.vectors import length, rotate, squared, turn_between

MAX_TILT = np.radians(25)  # one second's mean acceleration leans this far when a car brakes hard
MOVING = 0.05  # rad/s, at which a quaternion that never changes is unset
TURN_SLACK = 0.12  # rad in a second, for gyro bias and the driver's own corrections

FAULTS = {
    "unset": "is identity, zero or not of unit length",
    "tilt": "disagrees with gravity, as it would with its components in the wrong order",
    "inverted": "has gravity upside down, as it would in a north-east-down frame. If instead the accelerometer's "
    "upward axis reads -9.81 at rest, the track is mirrored: set invert_accel",
    "turn": "does not turn with the gyro",
}


def is_unit(quaternions: Array) -> Array:
    return np.asarray(abs(squared(quaternions) - 1) < 0.05)


def is_set(quaternions: Array) -> Array:
    """An unset quaternion is identity, so identity proves nothing."""
    return np.asarray(is_unit(quaternions) & (squared(quaternions[..., :3]) > 0))


def upward(samples: Samples) -> Array:
    """(N, 3) up in the body frame, according to the quaternion. NaN where there is no usable one."""
    return to_matrix(_normalised(samples))[:, 2]


def tilts_with_gyro(samples: Samples, gyro_scale: float) -> bool:
    """Whether its tilt follows the gyro. Its yaw may jump, as a compass makes it."""
    samples, size = replace(samples, gyro=samples.gyro * gyro_scale), len(samples) // BINS * BINS
    if np.ptp(_normalised(samples), axis=0).max() == 0:
        return bool(length(samples.gyro).mean() < MOVING)
    return not size or bool(_compare(samples, size, yaw=False)[1][0])


def _normalised(samples: Samples, rows: slice = slice(None)) -> Array:
    if samples.orientation is None:
        return np.full((len(samples.time[rows]), 4), np.nan)
    quaternions = samples.orientation[rows]
    return np.asarray(quaternions / np.where(is_unit(quaternions), length(quaternions), np.nan)[:, None])


def _compare(samples: Samples, size: int, *, yaw: bool) -> tuple[Array, Array]:
    """For each whole block of `size`: the quaternion's angle from gravity, and whether it turns with the gyro."""
    each, rows = size // BINS, len(samples) // size * size
    middles = slice(each // 2, rows, each)
    quaternions = _normalised(samples, middles).reshape(-1, BINS, 4)
    accel, gyro = (np.einsum("bknj->bkj", v[:rows].reshape(-1, BINS, each, 3)) for v in (samples.accel, samples.gyro))
    level = rotate(quaternions, accel).sum(1)
    steps = np.diff(samples.time[middles].reshape(-1, BINS, 1), axis=1)
    measured = (gyro[:, 1:] + gyro[:, :-1]) * steps / (2 * each)
    claimed = turn_between(quaternions[:, :-1], quaternions[:, 1:])
    errors = rotate(quaternions[:, 1:], claimed - measured)[..., : 3 if yaw else 2]
    # Summed along the way, so that the lag of the driver's filter does not add up.
    error = length(errors.cumsum(1)).max(1)
    return np.arctan2(length(level[:, :2]), level[:, 2]), error < TURN_SLACK + 0.4 * length(measured).sum(1)


class AhrsCheck:
    """For one unbroken stretch of samples. Each block decides for the next, and the first second for itself."""

    def __init__(self, startup: Samples, rate: float, report: Report) -> None:
        self._report, self._blocks = report, Blocks(rate)
        self._disproved = False
        first_second = startup[: int(startup.time.searchsorted(startup.time[0] + 1))]
        size = len(first_second) // BINS * BINS
        self._trusted = bool(size and startup.orientation is not None and self._examine(first_second[:size], size)[0])

    def push(self, samples: Samples) -> Array | None:
        """The quaternions, with NaN in place of those that cannot be trusted."""
        if samples.orientation is None:
            return None
        if self._disproved:
            return np.full((len(samples), 4), np.nan)
        usable, waiting = is_set(samples.orientation), self._blocks.waiting
        if whole := self._blocks.push(samples):
            trusted = np.append(self._trusted, self._examine(whole, self._blocks.size))
            usable &= trusted[(np.arange(len(samples)) + waiting) // self._blocks.size]
            self._trusted = bool(trusted[-1])
        elif not self._trusted:
            usable[:] = False
        return samples.orientation if usable.all() else np.where(usable[:, None], samples.orientation, np.nan)

    def _examine(self, whole: Samples, size: int) -> Array:
        """In which blocks the quaternion passes. It passes in none after the first that it fails."""
        quaternions = whole.orientation if whole.orientation is not None else _normalised(whole)
        usable = is_set(quaternions).reshape(-1, size)
        complete: Array = np.asarray(usable.all(1))
        # Identity is also the true attitude of a simulation that has not yet moved.
        moved = length(whole.gyro).reshape(-1, size).mean(1) > MOVING
        unset = moved & ~(usable | np.isnan(quaternions[:, 0]).reshape(-1, size)).any(1)
        tilt, follows = _compare(whole, size, yaw=True)
        wrong = np.flatnonzero(unset | (complete & ~((tilt < MAX_TILT) & follows)))
        if len(wrong):
            first = wrong[0]
            kind = "turn" if tilt[first] < MAX_TILT else "inverted" if tilt[first] > np.pi - MAX_TILT else "tilt"
            message = f"The driver's quaternion is ignored, because it {FAULTS['unset' if unset[first] else kind]}."
            self._report.say("orientation", message, warning=kind == "inverted")
            self._disproved = True
            complete[first:] = False
        return complete
