"""The IMU's motion and a reference's in one form, so that they can be compared."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLE_RATE, STEP_S, Array, resampled
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.data.recording import Reference

LONGEST_PAUSE_S = 120.0  # only the fullest stretch between longer pauses is used: stamps can leap years


@dataclass(frozen=True)
class Motion:
    """On an even 20 Hz grid, in a level frame with its own yaw."""

    time: Array  # (T,) s
    accel: Array  # (T, 3) m/s², without gravity
    spin: Array | None  # (T, 3) rad/s: the angular velocity in that frame
    spacing_s: float  # between the points that it was made from
    speed: float = 0.0  # m/s, the mean, where it is known


def imu_motion(steps: Steps) -> Motion:
    steps = steps[fullest_stretch(steps.time)]
    middles = steps.time - (STEP_S - 1 / SAMPLE_RATE) / 2  # of the samples that each step averages
    time = _grid(middles)
    accel, gyro = (resampled(time, middles, steps.tokens[:, part].mean(axis=1)) for part in (rows.ACCEL, rows.GYRO))
    return Motion(time, accel, gyro, STEP_S)


def reference_motion(reference: Reference) -> Motion:
    kept = fullest_stretch(reference.time)
    stamps = reference.time[kept]
    time = _grid(stamps)
    velocity = np.gradient(resampled(time, stamps, reference.position[kept]), STEP_S, axis=0)
    spin = None
    if reference.orientation is not None:
        attitude = Rotation.from_quat(reference.orientation[kept])
        turned = np.vstack([np.zeros(3), (attitude[1:] * attitude[:-1].inv()).as_rotvec().cumsum(axis=0)])
        spin = np.gradient(resampled(time, stamps, turned), STEP_S, axis=0)
    spacing_s, speed = np.median(np.diff(stamps)), np.linalg.norm(velocity, axis=1).mean()
    return Motion(time, np.gradient(velocity, STEP_S, axis=0), spin, float(spacing_s), float(speed))


def fullest_stretch(time: Array) -> slice:
    """The most stamps in a row that neither go back nor pause for long."""
    steps = np.diff(time)
    edges = np.r_[0, 1 + np.flatnonzero((steps <= 0) | (steps > LONGEST_PAUSE_S)), len(time)]
    best = np.diff(edges).argmax()
    return slice(edges[best], edges[best + 1])


def _grid(time: Array) -> Array:
    return time[0] + STEP_S * np.arange(max(2, 1 + int((time[-1] - time[0]) / STEP_S)))
