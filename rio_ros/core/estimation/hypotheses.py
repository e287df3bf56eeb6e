"""Which way a vehicle's IMU faces. One filter runs for each guess until the motion has settled it (a Gaussian sum)."""

import math

from rio_ros.core.arrays import DEGREE, Array
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.initialisation import doubt_mounting, restart_vehicle
from rio_ros.core.estimation.measurements.no_slip import SEARCH_S
from rio_ros.core.estimation.measurements.rest import FIRST_STEPS
from rio_ros.core.estimation.state import VELOCITY, Record
from rio_ros.core.vectors import (
    dot,
    from_rotation_vector,
    inverse,
    multiply,
    norm,
    quaternion,
    rotate,
    store,
    subtract,
    unit,
    vector,
)

HYPOTHESES = 8
SAME_AXIS = math.cos(10 * DEGREE)
LONGEST_SEARCH_S = 300.0
LOST_S = 10.0  # of an implausible speed, after which the search starts again
SWITCH_NATS = 10.0
DROP_NATS = 60.0
TELLING_TURNS = 2.0  # rad, before which no guess is dropped


@kernel
def review(filters: Array, best: int, step: Record, platform: Record) -> int:
    """After each step: the filter to publish."""
    f = filters[best]
    if f.implausible_s > LOST_S:
        f.has_rested, f.bias_measured_s = False, 0.0  # a false rest may be what led it astray
        _spawn(filters, best, step, platform)
    elif f.moving_s == 0 and not f.at_rest and f.steps >= FIRST_STEPS:
        _spawn(filters, best, step, platform)
    for index in range(HYPOTHESES):  # likelihoods compare only under the same noise
        filters[index].cruising_speed = f.cruising_speed
    return _choose(filters, best, platform)


@kernel
def _spawn(filters: Array, best: int, step: Record, platform: Record) -> None:
    """At a vehicle's first motion. If it has not been seen at rest, it starts at the network's speed."""
    known = filters[best].mounted
    for index in range(HYPOTHESES):
        if not known:
            filters[index] = filters[best]
    for index in range(HYPOTHESES):
        f = filters[index]
        if not f.alive:
            continue
        if not known:
            heading = from_rotation_vector((0.0, 0.0, math.tau * (index - best) / HYPOTHESES))
            store(f.mounting, 0, multiply(inverse(quaternion(f.attitude)), heading))
        if f.has_rested:
            doubt_mounting(f, platform)
        else:
            restart_vehicle(f, step, platform, step.speed, step.speed)


@kernel
def _choose(filters: Array, best: int, platform: Record) -> int:
    """The filter to publish. Those that are far less likely than it, or have become its twins, are dropped."""
    leader = best
    for index in range(HYPOTHESES):
        if filters[index].alive and filters[index].log_likelihood > filters[leader].log_likelihood:
            leader = index
    if filters[leader].log_likelihood > filters[best].log_likelihood + min(SWITCH_NATS, filters[best].moving_s):
        best = leader
    chosen = filters[best]
    # The IMU alone will not know better than it did with a teacher.
    taught = chosen.teacher_aligned and chosen.aided_s <= 0 and chosen.moving_s > 2 * SEARCH_S
    for index in range(HYPOTHESES):
        f = filters[index]
        if f.alive and index != best:
            lost = not f.log_likelihood > chosen.log_likelihood - DROP_NATS and f.manoeuvred > TELLING_TURNS
            f.alive = not (
                taught or lost or (f.manoeuvred > TELLING_TURNS and _twins(f, chosen)) or f.moving_s > LONGEST_SEARCH_S
            )
    return best


@kernel
def _twins(one: Record, other: Record) -> bool:
    axes = dot(rotate(quaternion(one.mounting), unit(0)), rotate(quaternion(other.mounting), unit(0)))
    first = rotate(inverse(quaternion(one.attitude)), vector(one.nominal, VELOCITY))
    second = rotate(inverse(quaternion(other.attitude)), vector(other.nominal, VELOCITY))
    return axes > SAME_AXIS and norm(subtract(first, second)) < 0.2 * norm(second)
