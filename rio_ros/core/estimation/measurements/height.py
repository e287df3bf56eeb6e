"""A barometer's height, whose zero drifts with the weather. It moves the height and leaves the rest alone."""

import math

from rio_ros.core.arrays import STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import HEIGHT_OFFSET, POSITION, Record, add_state, forget
from rio_ros.core.estimation.update import clear_jacobian, update

INPUTS = [("has_height", "?"), ("height", "f8")]  # m above where the barometer began
MEMORY = [("height_anchored", "?")]

HEIGHT = POSITION + 2
NOISE = 0.2  # m
OFFSET_WALK = 0.03  # m/√s
UNFELT_CLIMB = 1.0  # m between readings: a lift moves a body that the other measurements hold still
TIMEOUT_S = 3.0


@kernel
def predict(f: Record) -> float:
    clear_jacobian(f)
    f.jacobian[HEIGHT], f.jacobian[HEIGHT_OFFSET] = 1.0, -1.0
    return f.nominal[HEIGHT] - f.nominal[HEIGHT_OFFSET]


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    if f.height_anchored:
        f.covariance[HEIGHT_OFFSET, HEIGHT_OFFSET] += OFFSET_WALK**2 * STEP_S
    if not step.has_height:
        return
    if not f.height_anchored:
        forget(f, HEIGHT_OFFSET, f.nominal[HEIGHT] - step.height, NOISE)
        add_state(f, HEIGHT_OFFSET, HEIGHT, 1.0)
        f.height_anchored = True
    innovation, likelihood = step.height - predict(f), f.log_likelihood
    f.covariance[HEIGHT, HEIGHT] += UNFELT_CLIMB**2 + (10 * innovation) ** 2
    update(f, innovation, NOISE**2, math.inf)
    f.height_aided_s, f.log_likelihood = TIMEOUT_S, likelihood
