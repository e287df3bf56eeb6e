"""A walker stays at one height above the floor. The floor may climb, by stairs or lifts that the network misses."""

import math

from rio_ros.core.arrays import STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import HEIGHT_ABOVE_FLOOR, POSITION, Record
from rio_ros.core.estimation.update import clear_jacobian, update

INPUTS = [("stays_level", "?")]  # the network has seen no lasting climb, so any that it adds up is an error

CLIMB_NOISE = 0.35  # m/√s: about a storey in 100 s
HEIGHT_NOISE = 1.5  # m√s: lifting the device or crouching shows for about ten seconds


@kernel
def predict(f: Record) -> float:
    clear_jacobian(f)
    f.jacobian[HEIGHT_ABOVE_FLOOR] = 1.0
    return f.nominal[HEIGHT_ABOVE_FLOOR]


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    if f.at_rest:
        return
    if platform.handheld:
        f.covariance[POSITION + 2, POSITION + 2] += CLIMB_NOISE**2 * STEP_S
    if step.stays_level:
        update(f, -predict(f), HEIGHT_NOISE**2 / STEP_S, math.inf)
