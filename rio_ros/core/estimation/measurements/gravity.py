"""The attitude filter's tilt, where a network gives the velocity and so the accelerometer is not integrated for long."""

import math

from rio_ros.core.arrays import DEGREE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import ATTITUDE, Record
from rio_ros.core.estimation.update import clear_jacobian, update
from rio_ros.core.vectors import UP, inverse, quaternion, rotate

INTERVAL_STEPS = 10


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
            update(
                f, -predict(f, step, axis), (platform.TILT_NOISE * DEGREE) ** 2 / (INTERVAL_STEPS * STEP_S), math.inf
            )
