"""A network's velocity, whose error has a part that fades within seconds and a lasting one of scale."""

import math

from rio_ros.core.arrays import STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import (
    NETWORK_ERROR,
    NETWORK_SCALE,
    POSITION,
    VELOCITY,
    Record,
    add_state,
    fade,
    mean_velocity,
)
from rio_ros.core.estimation.update import clear_jacobian, update
from rio_ros.core.vectors import quaternion, vector, yaw_between, yawed

INPUTS = [
    ("velocity", "f8", 3),  # m/s, in the frame of `step.level`
    ("velocity_variance", "f8", 3),  # (m/s)², of one second's mean
]
MEMORY = [("missed_m", "f8")]  # one sigma of the way that unfamiliar motion may have covered unseen

FADING_SHARE = 1.0
SCALE_MEMORY_S = 200.0
MISSED_SHARE = 0.7  # of an unfamiliar velocity's sigma that may keep one direction
ERROR_MEMORY_S = 0.8  # of the fading error
WHITE_SHARE = 0.5  # of the network's sigma that is new in each step


@kernel
def predict(f: Record, step: Record, axis: int) -> float:
    """The velocity less the network's, which should be zero."""
    told = yawed(vector(step.velocity, 0), yaw_between(quaternion(f.attitude), quaternion(step.level)))[axis]
    sigma = FADING_SHARE * math.sqrt(step.velocity_variance[axis])
    clear_jacobian(f)
    if axis < 2:
        told *= math.exp(f.nominal[NETWORK_SCALE])
        # A network smooths each stride, which the accelerometer alone would mistake for an error of scale.
        f.jacobian[NETWORK_SCALE] = -told * (f.aided_s > 0)
    f.jacobian[VELOCITY + axis], f.jacobian[NETWORK_ERROR + axis] = 1.0, -sigma
    return mean_velocity(f)[axis] - told - sigma * f.nominal[NETWORK_ERROR + axis]


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    for axis in range(3):
        fade(f, NETWORK_ERROR + axis, 1 - STEP_S / ERROR_MEMORY_S, 1.0)
    if f.at_rest:
        return
    fade(f, NETWORK_SCALE, 1 - STEP_S / SCALE_MEMORY_S, platform.scale_sigma)
    if f.aided_s <= 0:
        for axis in range(2):
            add_state(f, POSITION + axis, NETWORK_SCALE, mean_velocity(f)[axis] * STEP_S)
    for axis in range(3):
        noise = WHITE_SHARE**2 * step.velocity_variance[axis]
        f.covariance[VELOCITY + axis, VELOCITY + axis] += platform.network_noise**2 * step.velocity_variance[axis]
        update(f, -predict(f, step, axis), noise, math.inf)
    if step.unfamiliar and f.aided_s <= 0:
        missed = f.missed_m + MISSED_SHARE * math.sqrt(step.velocity_variance[0]) * STEP_S
        for axis in range(2):
            f.covariance[POSITION + axis, POSITION + axis] += missed**2 - f.missed_m**2
        f.missed_m = missed
