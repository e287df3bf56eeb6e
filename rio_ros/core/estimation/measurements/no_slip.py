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
EVIDENCE_FOR_MOUNTING_S = 80.0  # how long a guess at the mounting keeps its credit
MOUNTING_WALK = 0.01 * DEGREE  # rad/√s
SLIP_NOISE = 0.03  # m/s in each step
SLIP_SHAKE = 0.05  # m/s for each m/s² of shaking
SLIP_TURN = 0.1  # m/s for each rad/s
PLAUSIBLE_FACTOR = 2.5  # on the network's speed
CRUISING_MEMORY_S = 20.0
SLIP_ANGLE = 0.06  # rad
SLIP_CORNER = 0.01  # rad for each m/s² of cornering
SKID = 1.3  # sigmas
SKID_COST = 0.5  # nats in each step
SEARCH_S = 10.0  # of motion, in which the mounting is still open
HUBER = 2.0  # sigmas
UPWARD_FACTOR = 2.5  # the body pitches on its springs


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
    f.log_likelihood *= 1 - STEP_S / EVIDENCE_FOR_MOUNTING_S
    for axis in range(2):  # a load shifts the body on its springs
        f.covariance[MOUNTING + axis, MOUNTING + axis] += MOUNTING_WALK**2 * STEP_S
    speed, rate = norm(mean_velocity(f)), vector(f.angular_velocity, 0)
    f.manoeuvred += STEP_S * abs(dot(rate, up_in_body(f)))
    noise = SLIP_NOISE**2 + SLIP_SHAKE**2 * f.shaking + SLIP_TURN**2 * dot(rate, rate)
    # Noise that shrank with the estimate would draw that towards zero, so it goes by the highest plausible speed.
    plausible = speed if f.aided_s > 0 else max(speed, PLAUSIBLE_FACTOR * step.speed)
    f.cruising_speed += (
        STEP_S / (CRUISING_MEMORY_S if plausible < f.cruising_speed else 0.5) * (plausible - f.cruising_speed)
    )
    speed = f.cruising_speed = f.cruising_speed if f.moving_s > 2 * STEP_S else plausible
    noise += (SLIP_ANGLE * speed) ** 2
    cornering = speed * norm(rate)  # m/s², which tyres give only at a slip angle
    sideways_noise = noise + (SLIP_CORNER * cornering * speed) ** 2

    innovation = -predict(f, contact.LEFT)
    sigmas = innovation / math.sqrt(predicted_variance(f) + sideways_noise)
    f.slip_evidence += STEP_S / EVIDENCE_MEMORY_S * (sigmas - f.slip_evidence)
    if abs(f.slip_evidence) > SKID:
        f.covariance[SIDE_SLIP, SIDE_SLIP] += innovation**2
        f.slipping_s = SLIP_MEMORY_S
    f.log_likelihood -= (
        SKID_COST * (f.slipping_s > 0) * (f.moving_s < SEARCH_S)
    )  # or any guess could explain everything as a skid
    f.unreliable |= f.slipping_s > 0
    update(f, innovation, sideways_noise, HUBER)
    update(f, -predict(f, contact.UPWARD), UPWARD_FACTOR**2 * noise, HUBER)
