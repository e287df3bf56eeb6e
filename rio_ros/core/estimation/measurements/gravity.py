"""The attitude filter's tilt, for platforms whose network leaves the accelerometer little say in the velocity."""

import math

from rio_ros.core.arrays import DEGREE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import ATTITUDE, Record
from rio_ros.core.estimation.update import clear_jacobian, update
from rio_ros.core.vectors import UP, inverse, quaternion, rotate

INTERVAL_STEPS = 10
TILT_NOISE = 5 * DEGREE  # rad√s


@kernel
def predict(f: Record, step: Record, axis: int) -> float:
    """How far that filter's up leans along an axis of our world, which should be zero."""
    up = rotate(quaternion(f.attitude), rotate(inverse(quaternion(step.level)), UP))
    clear_jacobian(f)
    f.jacobian[ATTITUDE + 1 - axis] = -up[2] if axis else up[2]
    return up[axis]


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    if f.steps % INTERVAL_STEPS == 0:
        for axis in range(2):
            update(f, -predict(f, step, axis), TILT_NOISE**2 / (INTERVAL_STEPS * STEP_S), math.inf)
