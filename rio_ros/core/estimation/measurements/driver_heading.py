"""The rate at which the driver's own heading (AHRS) parts from ours. Its jumps never reach the pose."""

import math

from rio_ros.core.arrays import DEGREE, STEP_RATE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import DRIVER_DRIFT, GYRO_BIAS, Record, up_in_body
from rio_ros.core.estimation.update import clear_jacobian, predicted_variance, update
from rio_ros.core.vectors import quaternion, store, wrapped, yaw_between

INPUTS = [("driver", "f8", 4)]  # xyzw; NaN where it gave none
MEMORY = [
    ("driver_steps", "i8"),
    ("driver_offset", "f8"),  # rad from its yaw to ours, less our corrections
    ("driver_rate", "f8"),  # rad/s at which that last changed
    ("driver_scatter", "f8"),  # rad/s, from one such rate to the next
]

INTERVAL_STEPS = 2 * STEP_RATE
DRIFT_SIGMA = 0.05 * DEGREE  # rad/s that a driver's heading may drift by
FIRST_SCATTER, MOST_SCATTER, LEAST_SCATTER = 2 * DEGREE, 1 * DEGREE, 0.05 * DEGREE
SCATTER_SHARE = 0.15  # of the way to each new value
OUTLIER = 4.0  # sigmas


@kernel
def predict(f: Record) -> float:
    """Our yaw gains on the driver's by the bias that is left in it, less the driver's own drift."""
    clear_jacobian(f)
    store(f.jacobian, GYRO_BIAS, up_in_body(f))
    f.jacobian[DRIVER_DRIFT] = -1.0
    return -f.nominal[DRIVER_DRIFT]


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    f.driver_steps = (f.driver_steps + 1) % INTERVAL_STEPS
    if f.driver_steps:
        return
    offset = yaw_between(quaternion(f.attitude), quaternion(step.driver)) - f.yaw_corrections
    rate, f.driver_offset = wrapped(offset - f.driver_offset, math.tau) / (INTERVAL_STEPS * STEP_S), offset
    if math.isnan(rate):
        return
    change, f.driver_rate = abs(rate - f.driver_rate), rate
    f.driver_scatter += SCATTER_SHARE * (min(change, OUTLIER * f.driver_scatter) + LEAST_SCATTER - f.driver_scatter)
    if f.driver_scatter > MOST_SCATTER or f.bias_measured_s > 0:  # it is disturbed, or a rest knew better
        return
    innovation, noise = rate - predict(f), (2 * f.driver_scatter) ** 2
    if (
        innovation**2 < OUTLIER**2 * (predicted_variance(f) + f.driver_scatter**2)
        and change < OUTLIER * f.driver_scatter
    ):
        update(f, innovation, noise, math.inf)
