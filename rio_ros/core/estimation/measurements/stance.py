"""A foot's sole stands still once in every stride (a zero-velocity update)."""

import math

from rio_ros.core.arrays import STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.measurements import contact
from rio_ros.core.estimation.state import ATTITUDE, VELOCITY, Record, mean_velocity, widen
from rio_ros.core.estimation.update import predicted_variance, update
from rio_ros.core.preprocessing.increments import ACCEL_SCATTER, GYRO_SCATTER
from rio_ros.core.vectors import norm, scaled, unit, vector

MEMORY = [
    ("swing_s", "f8"),  # since the latest stance
    ("hardest_swing", "f8"),  # m/s², lately
    ("fastest_turn", "f8"),  # rad/s, lately
]

SWING_MEMORY_S = 1.5
LONGEST_SWING_S = 2.0
STRIDING, ANKLE_RATE = 2.0, 0.5  # m/s² and rad/s: what bounces so with less turning is no foot
TURN_WEIGHT = 3.0  # m/s² of unrest for each rad/s
STANCE_UNREST = 0.5  # m/s²
STANCE_SHARE = 0.22  # of the hardest swing, which adds to that
STANCE_NOISE = 0.06  # m/s
STANCE_SLOPE = 0.003  # m/s more for each m/s² of unrest
LONGEST_STRIDE_S = 1.2
LOST_TILT = 0.1  # rad
STANCE_SLACK = 1.0  # m/s that a stance may be from our velocity, beyond the covariance
STANCE_GATE = 16.0  # NIS


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    turning = math.hypot(norm(vector(f.angular_velocity, 0)), step.increments[GYRO_SCATTER])
    pushing = math.hypot(norm(vector(f.acceleration, 0)), step.increments[ACCEL_SCATTER])
    unrest = math.hypot(TURN_WEIGHT * turning, pushing)
    f.hardest_swing = max(unrest, f.hardest_swing * (1 - STEP_S / SWING_MEMORY_S))
    f.fastest_turn = max(turning, f.fastest_turn * (1 - STEP_S / SWING_MEMORY_S))
    carried = f.hardest_swing > STRIDING and f.fastest_turn < ANKLE_RATE
    f.swing_s += STEP_S
    f.unreliable |= f.swing_s > LONGEST_SWING_S
    # A runner's stance is shorter and rougher than a walker's, but as much calmer than the swing.
    if f.at_rest or carried or unrest > STANCE_UNREST + STANCE_SHARE * f.hardest_swing:
        f.swing_s *= not f.at_rest
        return
    noise = STANCE_NOISE**2 + (STANCE_SLOPE * unrest) ** 2
    if f.swing_s > LONGEST_STRIDE_S:  # a stance was missed, so the estimate has gone wrong
        for axis in range(3):
            widen(f, VELOCITY, scaled(unit(axis), norm(mean_velocity(f))))
        for axis in range(2):
            widen(f, ATTITUDE, scaled(unit(axis), LOST_TILT))
    nis = 0.0
    for axis in range(3):
        speed = contact.predict(f, axis)
        nis += speed**2 / (predicted_variance(f) + noise + STANCE_SLACK**2)
    if nis < STANCE_GATE:
        f.swing_s = 0.0
        for axis in range(3):
            update(f, -contact.predict(f, axis), noise, math.inf)
