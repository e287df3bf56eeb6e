"""Zero velocity. A quiet IMU may be parked or cruising, so the filter's own velocity has to agree."""

import math

from rio_ros.core.arrays import GRAVITY, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import ACCEL_BIAS, ATTITUDE, VELOCITY, Record, mean_velocity, widen
from rio_ros.core.estimation.update import clear_jacobian, predicted_variance, update
from rio_ros.core.preprocessing.increments import ACCEL_SCATTER
from rio_ros.core.vectors import cross, inverse, norm, quaternion, rotate, scaled, store, unit, vector

INPUTS = [("standing", "f8")]  # the probability, judged from the readings alone
MEMORY = [
    ("smooth_acceleration", "f8", 3),  # m/s²
    ("top_speed", "f8"),  # m/s since the latest rest
    ("vibration", "f8"),  # m/s², lately
    ("moving_vibration", "f8"),  # and while under way
    ("resting_vibration", "f8"),  # and at the latest rest
    ("since_rest_s", "f8"),
    ("doubted_s", "f8"),  # for which the IMU has been quiet against the filter's velocity
    ("rest_vetoed_s", "f8"),  # for which another sensor still says that the body moves
    ("has_rested", "?"),
]

FIRST_STEPS = 20  # it takes so many to judge the vibration
NOISE = 0.01  # m/s
SMOOTHING_S = 0.25
MOVING_MEMORY_S = 10.0
QUIETER = 0.4  # of the vibration under way: so great a fall outvotes the filter's velocity
OVERRULE_S = 1.0
STILL_STANDING = 0.5  # the probability under which a rest ends
STANDING = 0.7  # and over which one may begin
CREEP_SPEED = 0.08  # m/s
UNBRAKED_SHARE = 0.4  # of the top speed, that may be left at a stop
GENTLEST_START = 0.15  # m/s²


@kernel
def predict(f: Record, axis: int) -> float:
    clear_jacobian(f)
    f.jacobian[VELOCITY + axis] = 1.0
    return mean_velocity(f)[axis]


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    share, speed = STEP_S / SMOOTHING_S, norm(mean_velocity(f))
    for axis in range(3):
        f.smooth_acceleration[axis] += share * (f.acceleration[axis] - f.smooth_acceleration[axis])
    f.vibration += share * (step.increments[ACCEL_SCATTER] - f.vibration)
    f.since_rest_s += STEP_S
    f.top_speed, f.rest_vetoed_s = max(f.top_speed, speed), f.rest_vetoed_s - STEP_S
    if step.standing < (STILL_STANDING if f.at_rest else STANDING) or f.rest_vetoed_s > 0 or f.steps < FIRST_STEPS:
        f.moving_vibration += STEP_S / MOVING_MEMORY_S * (f.vibration - f.moving_vibration)
        f.at_rest, f.doubted_s = False, 0.0
        return

    sigma = math.sqrt(f.covariance[VELOCITY, VELOCITY] + f.covariance[VELOCITY + 1, VELOCITY + 1])
    # However unsure the filter has become, a stop needs some braking.
    slow = speed < CREEP_SPEED + min(4 * sigma, UNBRAKED_SHARE * f.top_speed)
    slow |= platform.no_slip and not f.has_rested and f.moving_s == 0  # so far, any speed is only drift
    f.at_rest = slow and not _accelerates(f)
    f.doubted_s = 0.0 if f.at_rest else f.doubted_s + STEP_S
    if f.doubted_s > OVERRULE_S and f.vibration < QUIETER * f.moving_vibration:
        widen(f, VELOCITY, mean_velocity(f))
        for axis in range(2):
            widen(f, ATTITUDE, scaled(unit(axis), norm(vector(f.smooth_acceleration, 0)) / GRAVITY))
        f.at_rest = True
    if f.at_rest:
        f.top_speed, f.since_rest_s, f.has_rested = 0.0, 0.0, True
        f.moving_vibration = 0.0  # or a quiet start would be overruled as a stop
        f.resting_vibration += share * (f.vibration - f.resting_vibration)
        for axis in range(3):
            update(f, -predict(f, axis), NOISE**2, math.inf)


@kernel
def _accelerates(f: Record) -> bool:
    """Whether the level acceleration exceeds what errors of tilt and bias explain."""
    for axis in range(2):
        clear_jacobian(f)
        store(f.jacobian, ATTITUDE, cross((0.0, 0.0, GRAVITY), unit(axis)))
        store(f.jacobian, ACCEL_BIAS, scaled(rotate(inverse(quaternion(f.attitude)), unit(axis)), -1.0))
        if f.smooth_acceleration[axis] ** 2 > 9 * predicted_variance(f) + GENTLEST_START**2:
            return True
    return False
