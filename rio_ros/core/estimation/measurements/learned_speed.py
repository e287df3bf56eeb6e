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


@kernel
def predict(f: Record, step: Record, platform: Record, sign: float) -> tuple[float, float]:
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
    fade(f, NETWORK_ERROR, 1 - STEP_S / platform.SPEED_MEMORY_S, 1.0)
    if f.aided_s > 0 or f.moving_s <= 2 * STEP_S:  # when the other sensor ends, its last speed shows both errors
        forget(f, NETWORK_SCALE, 0.0, step.speed_scale_sigma)
        forget(f, NETWORK_ERROR, 0.0, 1.0)
    if f.at_rest or step.standing > platform.SILENT:  # with no vibration, there is nothing to go by
        return
    fade(f, NETWORK_SCALE, 1 - STEP_S / platform.SPEED_SCALE_S, step.speed_scale_sigma)
    velocity = contact.predict(f, contact.FORWARD)
    sure = velocity**2 > platform.SURE**2 * predicted_variance(f)
    f.usual_velocity += STEP_S / USUAL_MEMORY_S * (velocity - f.usual_velocity)
    if f.aided_s > 0:
        f.implausible_s = f.speed_doubt = 0.0
        return
    sigma = math.hypot(step.speed_sigma, step.speed_scale_sigma)
    f.speed_doubt = platform.DOUBT * sigma
    surprise = math.log((abs(velocity) + math.sqrt(predicted_variance(f))) / step.speed) / max(
        sigma, platform.LEAST_SIGMA
    )
    f.implausible_s = max(f.implausible_s + (STEP_S if abs(surprise) > platform.IMPLAUSIBLE else -STEP_S), 0.0)
    f.log_likelihood -= platform.SURPRISE * min(surprise**2, 25.0)
    if surprise < -platform.OUTLIER:  # it shakes, but has clearly not moved off
        return
    likelihood = f.log_likelihood
    difference, size = predict(f, step, platform, math.copysign(1.0, velocity if sure else f.usual_velocity))
    noise = (platform.SPEED_WHITE * step.speed_sigma * size) ** 2 + platform.SPEED_FLOOR**2
    update(f, -difference, noise, platform.SPEED_HUBER)
    f.log_likelihood = likelihood
