"""What the training data shows about the rig."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfilt

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import GRAVITY, STEP_RATE, Array
from rio_ros.core.rotations import planar
from rio_ros.learning.examples import Example

RIGID_TILT = np.radians(20)  # nine steps in ten of a rigid rig lean less than this from its usual attitude
DRAG_CORRELATION = 0.25  # no ground vehicle tried reaches 0.1
CLIMBING_SPEED = 0.15  # m/s
MOVING_SPEED = 0.2  # m/s
STEP_BAND = butter(2, (1.0, 3.3), "band", fs=STEP_RATE, output="sos")
LEAST_BOUNCE = 0.35  # m/s² RMS
STRIDE_BAND = butter(2, (0.6, 2.0), "band", fs=STEP_RATE, output="sos")
THIGH_SWING = 0.5  # rad/s RMS


def usual_up(examples: list[Example]) -> Array:
    """The unit vector that usually points up, in the IMU's frame."""
    total = sum(example.tokens[:, rows.BODY_AXES, 2].sum(axis=0, dtype=np.float64) for example in examples)
    return np.asarray(total / np.linalg.norm(total))


def is_rigid(examples: list[Example]) -> bool:
    """A bolted IMU keeps one side up in every recording. So may a phone, but its owner can turn it tomorrow."""
    up = usual_up(examples)
    upright = np.concatenate([example.tokens[:, rows.BODY_AXES, 2] @ up for example in examples])
    steady = np.quantile(upright, 0.1) > np.cos(RIGID_TILT)
    return bool(steady) and (not walks(examples) or any(thrust_axis(examples)))  # a weaving drone bounces too


def walks(examples: list[Example]) -> bool:
    """Whether, for most of the time on the move, the IMU bounces as a person's steps make it."""
    moving = np.concatenate([np.abs(planar(example.velocity)) * example.labelled for example in examples])
    upward = np.concatenate([example.tokens[:, rows.ACCEL, 2].mean(axis=1) for example in examples])
    rocking = np.concatenate([planar(example.tokens[:, rows.GYRO].mean(axis=1)) for example in examples])
    bounce, whole, swing = (
        uniform_filter1d(np.abs(each) ** 2, 3 * STEP_RATE)
        for each in (sosfilt(STEP_BAND, upward), upward, sosfilt(STRIDE_BAND, rocking))
    )
    # In a pocket most of the bounce is in overtones, but the thigh swings.
    stepping = (bounce > LEAST_BOUNCE**2) & ((bounce > whole / 2) | (swing > THIGH_SWING**2))
    return bool(stepping[moving > MOVING_SPEED].sum() > (moving > MOVING_SPEED).sum() / 2)


def thrust_axis(examples: list[Example]) -> tuple[float, ...]:
    """The mean direction of the IMU's reading, if the force across it opposes the velocity as rotor drag does."""
    axes = np.concatenate([example.tokens[example.labelled, rows.BODY_AXES] for example in examples])
    accel = np.concatenate([example.tokens[example.labelled, rows.ACCEL].mean(axis=1) for example in examples])
    velocity = np.concatenate([example.velocity[example.labelled] for example in examples])
    force, travel = (np.einsum("tbw,tw->tb", axes, vector) for vector in (accel + np.array([0, 0, GRAVITY]), velocity))
    axis = force.mean(axis=0) / np.linalg.norm(force.mean(axis=0))
    force, travel = (uniform_filter1d(np.cross(vector, axis), STEP_RATE, axis=0) for vector in (force, travel))
    flies = -np.vdot(force, travel) > DRAG_CORRELATION * np.linalg.norm(force) * np.linalg.norm(travel)
    return tuple((axis * flies).tolist())


def holds_still(examples: list[Example]) -> bool:
    """False where the rig can glide so smoothly that its IMU reads rest."""
    quiet = np.concatenate([example.velocity[example.at_rest & example.labelled] for example in examples])
    return bool((np.linalg.norm(quiet, axis=1) > MOVING_SPEED).sum() <= 0.1 * len(quiet))


def stays_level(examples: list[Example]) -> bool:
    """False where the rig climbs or sinks for seconds on end, more often than a reference's faults would explain."""
    climbs = [uniform_filter1d(example.velocity[:, 2] * example.labelled, 5 * STEP_RATE) for example in examples]
    return bool(np.mean(np.abs(np.concatenate(climbs)) > CLIMBING_SPEED) < 0.01)


class ConstantSpeed:
    """The baseline to beat: always the training data's mean velocity, as seen from the rig."""

    def __init__(self, examples: list[Example]) -> None:
        self._level_axis = int(np.abs(usual_up(examples)).argmin())
        seen = [(planar(example.velocity) / self._heading(example))[example.labelled] for example in examples]
        self._velocity = np.concatenate(seen).mean()

    def __call__(self, example: Example) -> Array:
        """(T,) planar velocities."""
        return np.asarray(self._velocity * self._heading(example))

    def _heading(self, example: Example) -> Array:
        return np.asarray(np.exp(1j * np.angle(planar(example.tokens[:, rows.BODY_AXES][:, self._level_axis]))))
