"""A foot's sole stands still once in every stride (a zero-velocity update)."""

import math

from rio_ros.core.arrays import STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.measurements import contact
from rio_ros.core.estimation.state import VELOCITY, Record, mean_velocity, widen
from rio_ros.core.estimation.update import predicted_variance, update
from rio_ros.core.preprocessing.increments import ACCEL_SCATTER, GYRO_SCATTER
from rio_ros.core.vectors import norm, scaled, unit, vector

MEMORY = [("swing_s", "f8"), ("hardest_swing", "f8")]  # since the latest stance; m/s², lately

SWING_MEMORY_S = 1.5
LONGEST_SWING_S = 2.0


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    turning = math.hypot(norm(vector(f.angular_velocity, 0)), step.increments[GYRO_SCATTER])
    pushing = math.hypot(norm(vector(f.acceleration, 0)), step.increments[ACCEL_SCATTER])
    unrest = math.hypot(platform.TURN_WEIGHT * turning, pushing)
    f.hardest_swing = max(unrest, f.hardest_swing * (1 - STEP_S / SWING_MEMORY_S))
    f.swing_s += STEP_S
    f.unreliable |= f.swing_s > LONGEST_SWING_S
    # A runner's stance is shorter and rougher than a walker's, but as much calmer than the swing.
    if f.at_rest or unrest > platform.STANCE_UNREST + platform.STANCE_SHARE * f.hardest_swing:
        f.swing_s *= not f.at_rest
        return
    noise = platform.STANCE_NOISE**2 + (platform.STANCE_SLOPE * unrest) ** 2
    if f.swing_s > LONGEST_SWING_S:
        for axis in range(3):
            widen(f, VELOCITY, scaled(unit(axis), norm(mean_velocity(f))))
    nis = 0.0
    for axis in range(3):
        speed = contact.predict(f, axis)
        nis += speed**2 / (predicted_variance(f) + noise + platform.STANCE_SLACK**2)
    if nis < platform.STANCE_GATE:
        f.swing_s = 0.0
        for axis in range(3):
            update(f, -contact.predict(f, axis), noise, math.inf)
