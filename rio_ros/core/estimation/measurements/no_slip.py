"""Wheels neither slide sideways nor leave the ground (the non-holonomic constraint).

In a turn the sideways force is the speed times the turn rate, so this also shows the speed.
"""

import math

from rio_ros.core.arrays import DEGREE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.measurements import contact
from rio_ros.core.estimation.state import MOUNTING, SIDE_SLIP, Record, fade, mean_velocity, up_in_body
from rio_ros.core.estimation.update import predicted_variance, update
from rio_ros.core.vectors import dot, norm, vector

MEMORY = [
    ("slip_evidence", "f8"),  # the recent mean of the sideways innovations, in sigmas
    ("slipping_s", "f8"),  # for how much longer a skid is allowed for
    ("cruising_speed", "f8"),  # m/s
    ("manoeuvred", "f8"),  # rad turned while under way, which is what shows the mounting
    ("shaking", "f8"),  # (m/s²)², of the vertical acceleration
]

EVIDENCE_MEMORY_S = 0.5
SLIP_MEMORY_S = 10.0
SHAKING_MEMORY_S = 1.0


@kernel
def predict(f: Record, axis: int) -> float:
    speed = contact.predict(f, axis)
    if axis == contact.LEFT:
        f.jacobian[SIDE_SLIP] = -1.0
        speed -= f.nominal[SIDE_SLIP]
    return speed


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    f.shaking += STEP_S / SHAKING_MEMORY_S * (f.acceleration[2] ** 2 - f.shaking)
    f.slipping_s -= STEP_S
    fade(f, SIDE_SLIP, 1 - STEP_S / (SLIP_MEMORY_S if f.slipping_s > 0 else 1.0), 0.0)
    if f.at_rest:
        return
    f.moving_s += STEP_S
    f.log_likelihood *= 1 - STEP_S / platform.EVIDENCE_S
    for axis in range(2):  # a load shifts the body on its springs
        f.covariance[MOUNTING + axis, MOUNTING + axis] += (platform.MOUNT_WALK * DEGREE) ** 2 * STEP_S
    speed, rate = norm(mean_velocity(f)), vector(f.angular_velocity, 0)
    f.manoeuvred += STEP_S * abs(dot(rate, up_in_body(f)))
    noise = platform.SLIP_NOISE**2 + platform.SLIP_SHAKE**2 * f.shaking + platform.SLIP_TURN**2 * dot(rate, rate)
    # Noise that shrank with the estimate would draw that towards zero, so it goes by the highest plausible speed.
    plausible = speed if f.aided_s > 0 else max(speed, platform.PLAUSIBLE * step.speed)
    f.cruising_speed += (
        STEP_S / (platform.CRUISE_S if plausible < f.cruising_speed else 0.5) * (plausible - f.cruising_speed)
    )
    speed = f.cruising_speed = f.cruising_speed if f.moving_s > 2 * STEP_S else plausible
    noise += (platform.SLIP_ANGLE * speed) ** 2
    cornering = speed * norm(rate)  # m/s², which tyres give only at a slip angle
    sideways_noise = noise + (platform.SLIP_CORNER * cornering * speed) ** 2

    innovation = -predict(f, contact.LEFT)
    sigmas = innovation / math.sqrt(predicted_variance(f) + sideways_noise)
    f.slip_evidence += STEP_S / EVIDENCE_MEMORY_S * (sigmas - f.slip_evidence)
    if abs(f.slip_evidence) > platform.SKID:
        f.covariance[SIDE_SLIP, SIDE_SLIP] += innovation**2
        f.slipping_s = SLIP_MEMORY_S
    f.unreliable |= f.slipping_s > 0
    update(f, innovation, sideways_noise, platform.SLIP_HUBER)
    update(f, -predict(f, contact.UPWARD), platform.BOUNCE**2 * noise, platform.SLIP_HUBER)
