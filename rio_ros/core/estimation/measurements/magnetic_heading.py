"""Magnetic north stays put, which bounds the heading's drift. It is tied to our world wherever it first shows."""

import math

from rio_ros.core.arrays import DEGREE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import (
    GYRO_BIAS,
    NORTH,
    NORTH_ERROR,
    YAW,
    Record,
    add_state,
    fade,
    forget,
    up_in_body,
    widen,
)
from rio_ros.core.estimation.update import clear_jacobian, predicted_variance, update
from rio_ros.core.vectors import quaternion, scaled, wrapped, yaw_between

INPUTS = [("north", "f8"), ("north_sigma", "f8")]  # rad in the frame of `step.level`; a sigma of zero means none
MEMORY = [("north_anchored", "?"), ("north_rejected_s", "f8"), ("north_waited_s", "f8")]

INTERVAL_S = 0.5
LASTING, WHITE = 1.5, 0.5  # the two parts of its error, in sigmas
ERROR_MEMORY_S = 15.0
BIAS_DOUBT = 0.01 * DEGREE  # rad/s at each update
OUTLIER = 3.0  # sigmas
LONGEST_REJECTION_S = 20.0  # then north is taken to have moved


@kernel
def predict(f: Record, step: Record) -> float:
    """The angle from north to the field as our yaw places it, which should be zero."""
    clear_jacobian(f)
    f.jacobian[YAW], f.jacobian[NORTH], f.jacobian[NORTH_ERROR] = 1.0, -1.0, -1.0
    in_world = step.north + yaw_between(quaternion(f.attitude), quaternion(step.level))
    return wrapped(in_world - f.nominal[NORTH] - f.nominal[NORTH_ERROR], math.tau)


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    f.north_waited_s += STEP_S
    if step.north_sigma == 0 or f.north_waited_s < INTERVAL_S - STEP_S / 2:
        return
    fade(f, NORTH_ERROR, math.exp(-f.north_waited_s / ERROR_MEMORY_S), LASTING * step.north_sigma)
    f.north_waited_s = 0.0
    if not f.north_anchored or f.north_rejected_s > LONGEST_REJECTION_S:
        forget(f, NORTH_ERROR, 0.0, LASTING * step.north_sigma)
        forget(f, NORTH, 0.0, step.north_sigma)
        f.nominal[NORTH] = predict(f, step)
        add_state(f, NORTH, YAW, 1.0)
        add_state(f, NORTH, NORTH_ERROR, -1.0)
        f.north_anchored, f.north_rejected_s = True, 0.0
        return
    innovation, noise, likelihood = -predict(f, step), (WHITE * step.north_sigma) ** 2, f.log_likelihood
    if innovation**2 > OUTLIER**2 * (predicted_variance(f) + step.north_sigma**2):
        f.north_rejected_s += INTERVAL_S
        return
    if abs(f.nominal[NORTH_ERROR]) > step.north_sigma:  # a steady field that creeps so far off shows a changed bias
        widen(f, GYRO_BIAS, scaled(up_in_body(f), BIAS_DOUBT))
    update(f, innovation, noise, math.inf)
    f.north_rejected_s, f.log_likelihood = 0.0, likelihood
