"""Synthetic motion with a known track, as an ideal IMU plus noise would read it."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import butter, sosfilt
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.rotations import yawed
from rio_ros.core.samples import Samples

WALKING_SPEED = 1.25  # m/s
STEP_FREQUENCY = 1.8  # Hz
TURN_S = 2.0
MANOEUVRE_S = 6.0  # a vehicle takes so long to turn or to change speed
SQUARE = ((15.0, 90.0), (27.0, 90.0), (39.0, 90.0), (51.0, 90.0))


def simulate_walk(
    duration_s: float = 60,
    rate: float = 200,
    rest_s: float = 3,
    seed: int = 0,
    corners: Sequence[tuple[float, float]] = SQUARE,
) -> tuple[Samples, Array, Array]:
    """A walker carrying an IMU with x forward and z up: its samples, positions (N, 3) and orientations (N, 4).

    Each corner is the time in s at which a turn starts, and its angle to the left in degrees.
    """
    time = np.arange(round(duration_s * rate)) / rate
    pace = eased((time - rest_s) / 1.5)
    course = sum((np.radians(angle) * eased((time - start) / TURN_S) for start, angle in corners), 0 * time)
    step = 2 * np.pi * STEP_FREQUENCY * time  # rad, zero where the body is highest
    # An inverted pendulum: slowest at the top of each step, and swaying once per stride.
    forward = WALKING_SPEED - 0.11 * np.cos(step + 0.5) + 0.015 * np.sin(2 * step)
    leftward = 0.07 * np.sin(step / 2)
    upward = -0.22 * np.sin(step) - 0.015 * np.sin(2 * step)
    velocity = yawed(pace[:, None] * np.stack([forward, leftward, upward], axis=1), course)
    sway = pace[:, None] * np.stack([0.04 * np.sin(step / 2 + 1), 0.015 * np.sin(step), 0.02 * np.cos(step / 2)], 1)
    sway[:, 0] += course
    orientation = Rotation.from_euler("ZYX", sway)
    position = (velocity.cumsum(axis=0) - velocity / 2) / rate
    return sense(time, velocity, orientation, np.random.default_rng(seed)), position, orientation.as_quat()


def sense(time: Array, velocity: Array, orientation: Rotation, random: np.random.Generator) -> Samples:
    """The readings of an IMU that moves so, with a phone's noise."""
    turns = (orientation[:-1].inv() * orientation[1:]).as_rotvec() / np.diff(time)[:, None]
    gyro = (np.concatenate([turns[:1], turns]) + np.concatenate([turns, turns[-1:]])) / 2
    accel = orientation.inv().apply(np.gradient(velocity, time, axis=0) + np.array([0, 0, GRAVITY]))
    return Samples(time, gyro + random.normal(0, 0.001, gyro.shape), accel + random.normal(0, 0.015, accel.shape))


def eased(progress: Array) -> Array:
    """From 0 to 1 as `progress` goes from 0 to 1, with no jerk at either end."""
    share = progress.clip(0, 1)
    smooth: Array = share**3 * (10 - 15 * share + 6 * share**2)
    return smooth


def simulate_drive(
    duration_s: float = 90,
    rate: float = 200,
    seed: int = 0,
    speeds: Sequence[tuple[float, float]] = ((3.0, 8.0), (40.0, 0.0), (50.0, 6.0), (82.0, 0.0)),
    corners: Sequence[tuple[float, float]] = ((14.0, 90.0), (28.0, 90.0), (58.0, 90.0), (71.0, -60.0)),
    roughness: float = 0.04,
) -> tuple[Samples, Array, Array]:
    """A vehicle with its IMU on the fixed axle, x forward and z up. It returns what `simulate_walk` does.

    Each of `speeds` is the time in s at which a change of speed starts, and the new speed in m/s. `roughness` is the
    vibration in m/s² for each m/s.
    """
    time, random = np.arange(round(duration_s * rate)) / rate, np.random.default_rng(seed)
    changes = np.diff([0, *(speed for _, speed in speeds)])
    speed = sum(
        (change * eased((time - start) / MANOEUVRE_S) for (start, _), change in zip(speeds, changes, strict=True)),
        0 * time,
    )
    course = sum((np.radians(angle) * eased((time - start) / MANOEUVRE_S) for start, angle in corners), 0 * time)
    shaking = (
        roughness
        * np.abs(speed)[:, None]
        * sosfilt(butter(2, (1.5, 12), "band", fs=rate, output="sos"), random.normal(size=(6, len(time)))).T
        * np.sqrt(rate / 24)
    )
    rocking = 0.002 * shaking[:, 3:] * [0.3, 1, 1]
    rocking[:, 0] += course
    orientation = Rotation.from_euler("ZYX", rocking)
    velocity = yawed(np.outer(speed, [1, 0, 0]) + 0.025 * shaking[:, :3] * [0.4, 0.5, 1], course)
    position = (velocity.cumsum(axis=0) - velocity / 2) / rate
    return sense(time, velocity, orientation, random), position, orientation.as_quat()
