"""A vehicle's speed from its vibration. The scale differs between vehicles, and turns and stops reveal it."""

import math

from rio_ros.core.arrays import STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.measurements import contact
from rio_ros.core.estimation.state import NETWORK_ERROR, NETWORK_SCALE, STATES, Record, fade, forget
from rio_ros.core.estimation.update import predicted_variance, update

INPUTS = [
    ("speed", "f8"),  # m/s, whichever way
    ("speed_sigma", "f8"),  # of the log's error that fades
    ("speed_scale_sigma", "f8"),  # and of the one that lasts
]
MEMORY = [
    ("usual_velocity", "f8"),  # m/s along the forward axis, which may turn out to point backwards
    ("implausible_s", "f8"),  # for which the speed has been far from the network's
]

USUAL_MEMORY_S = 60.0
DOUBT_MEMORY_S = 1.0
ERROR_MEMORY_S = 5.0
SCALE_MEMORY_S = 300.0
DOUBT_SHARE = 0.8  # of the network's sigma
DISSENT_SHARE = 0.3  # of the difference from the network's speed
LEAST_SIGMA = 0.3  # of the log speed
RUNAWAY = 3.0  # times the network's speed
TELLING_TURN = 3.0  # rad
UNTESTED_SHARE = 2.0  # of the network's speed
HUSHED = 0.08  # a probability of standing
MAYBE_STANDING = 0.3  # a probability
SILENCE = 1.3  # times the vibration at rest
MOVING_OFF_S = 2.5
IMPLAUSIBLE = 2.5  # sigmas
SURPRISE_COST = 0.02  # nats in each step, for each sigma squared
OUTLIER = 1.8  # sigmas
SURE = 2.0  # sigmas from zero, at which the filter knows which way it drives
WHITE_SHARE = 2.0  # of the sigma that is new in each step
LEAST_NOISE = 0.05  # m/s
HUBER = 2.0  # sigmas


@kernel
def predict(f: Record, step: Record, sign: float) -> tuple[float, float]:
    """The speed less the network's, which should be zero, and the speed that a relative error is a share of."""
    speed = sign * contact.predict(f, contact.FORWARD)
    told = step.speed * math.exp(f.nominal[NETWORK_SCALE] + step.speed_sigma * f.nominal[NETWORK_ERROR])
    # The logarithmic mean makes the update exact in the log of the speed, however far apart the two are.
    ratio = max(speed / told, 0.1) + 1e-9
    size = told * (ratio - 1) / math.log(ratio)
    for index in range(STATES):
        f.jacobian[index] *= sign
    f.jacobian[NETWORK_SCALE], f.jacobian[NETWORK_ERROR] = -size, -size * step.speed_sigma
    return speed - told, size


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    fade(f, NETWORK_ERROR, 1 - STEP_S / ERROR_MEMORY_S, 1.0)
    if f.aided_s > 0 or f.moving_s <= 2 * STEP_S:  # when another sensor ends, its last speed shows both errors
        forget(f, NETWORK_SCALE, 0.0, step.speed_scale_sigma)
        forget(f, NETWORK_ERROR, 0.0, 1.0)
    if f.at_rest:
        return
    fade(f, NETWORK_SCALE, 1 - STEP_S / SCALE_MEMORY_S, step.speed_scale_sigma)
    velocity = contact.predict(f, contact.FORWARD)
    own_sigma, sigma = math.sqrt(predicted_variance(f)), math.hypot(step.speed_sigma, step.speed_scale_sigma)
    f.usual_velocity += STEP_S / USUAL_MEMORY_S * (velocity - f.usual_velocity)
    if f.aided_s > 0:
        f.implausible_s = f.speed_doubt = 0.0
        return
    # The filter cannot see all that it gets wrong about a vehicle. The network's doubt and dissent are a measure of it.
    doubt = math.hypot(DOUBT_SHARE * sigma * velocity, DISSENT_SHARE * (abs(velocity) - step.speed))
    if f.bias_measured_s == 0 and f.manoeuvred < TELLING_TURN and not f.teacher_aligned:
        doubt = max(doubt, abs(velocity), UNTESTED_SHARE * step.speed)  # no stop or turn has shown the speed yet
    f.speed_doubt += STEP_S / DOUBT_MEMORY_S * (doubt - f.speed_doubt)

    surprise = math.log((abs(velocity) + own_sigma) / step.speed) / max(sigma, LEAST_SIGMA)
    # Vibration like that at rest counts only if the network half agrees, as a rest may have been false.
    hushed = step.standing > HUSHED and f.vibration < SILENCE * f.resting_vibration
    silent = step.standing > MAYBE_STANDING or (surprise > 1 and hushed)
    if silent or (f.has_rested and f.since_rest_s < MOVING_OFF_S):  # then the accelerometer knows better
        return
    doubts = (abs(surprise) > IMPLAUSIBLE) + 2 * (abs(velocity) > RUNAWAY * step.speed + 1)
    f.implausible_s = max(f.implausible_s + STEP_S * (doubts if doubts else -1), 0.0)
    likelihood = f.log_likelihood - SURPRISE_COST * min(surprise**2, 25.0)
    if surprise > -OUTLIER:  # or else it shakes, but has clearly not moved off
        sign = math.copysign(1.0, velocity if abs(velocity) > SURE * own_sigma else f.usual_velocity)
        difference, size = predict(f, step, sign)
        noise = (WHITE_SHARE * step.speed_sigma * size) ** 2 + LEAST_NOISE**2
        update(f, -difference, noise, HUBER)
    f.log_likelihood = likelihood  # the update's own would favour any guess that is slow
