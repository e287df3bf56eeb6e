"""The gyro's bias, from what it reads while the body lies still or is held still."""

import math

from rio_ros.core.arrays import DEGREE, STEP_RATE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import GYRO_BIAS, Record, mean_velocity, up_in_body, widen
from rio_ros.core.estimation.update import clear_jacobian, predicted_variance, update
from rio_ros.core.preprocessing.increments import TURN
from rio_ros.core.vectors import add, dot, norm, scaled, store, subtract, unit, vector

MEMORY = [
    ("still_steps", "i8"),
    ("still_sum", "f8", 3),  # rad/s, of the raw readings
    ("still_squares", "f8"),
    ("still_products", "f8"),  # of each reading with the one before
    ("still_latest", "f8", 3),
    ("held_by_hand", "?"),
    ("bias_measured_s", "f8"),  # spent lying still
    ("quiet_turn_s", "f8"),
    ("pan_allowed_for", "?"),
]

BLOCK_STEPS = STEP_RATE
REST_NOISE = 0.02 * DEGREE  # rad/s over one block, on a table
PAUSE_RATE, PAUSE_SPEED = 5 * DEGREE, 0.1  # rad/s and m/s, of a device held by someone standing
SLOWEST_TURN = 0.3 * DEGREE  # a quiet IMU that reads so far from a known bias is turning
LONGEST_TURN_S = 30.0  # if that goes on for longer, the known bias was wrong
LONGEST_PAN_S = 10.0
PAUSE_NOISE = 0.5 * DEGREE  # rad/s; even a steady pause may be a slow turn


@kernel
def predict(f: Record, axis: int) -> float:
    clear_jacobian(f)
    f.jacobian[GYRO_BIAS + axis] = 1.0
    return f.nominal[GYRO_BIAS + axis]


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    paused = platform.handheld and norm(vector(f.angular_velocity, 0)) < PAUSE_RATE
    if not (f.at_rest or (paused and math.hypot(mean_velocity(f)[0], mean_velocity(f)[1]) < PAUSE_SPEED)):
        f.still_steps, f.quiet_turn_s = 0, 0.0
        if platform.handheld and 0 < f.bias_measured_s < LONGEST_PAN_S and not f.pan_allowed_for:
            _allow_for_a_pan(f)
        return
    reading = scaled(vector(step.increments, TURN), 1 / STEP_S)
    if f.still_steps == 0:
        store(f.still_sum, 0, (0.0, 0.0, 0.0))
        store(f.still_latest, 0, reading)
        f.still_squares, f.still_products, f.held_by_hand = 0.0, 0.0, False
    store(f.still_sum, 0, add(vector(f.still_sum, 0), reading))
    f.still_squares += dot(reading, reading)
    f.still_products += dot(reading, vector(f.still_latest, 0))
    store(f.still_latest, 0, reading)
    f.held_by_hand |= not f.at_rest
    f.still_steps = (f.still_steps + 1) % BLOCK_STEPS
    if f.still_steps == 0:
        _measure(f, platform)


@kernel
def _measure(f: Record, platform: Record) -> None:
    mean = scaled(vector(f.still_sum, 0), 1 / BLOCK_STEPS)
    # Vibration averages out within a block. Sway, which lasts from step to step, does not.
    scatter, sway = f.still_squares / BLOCK_STEPS - dot(mean, mean), f.still_products / BLOCK_STEPS - dot(mean, mean)
    noise = REST_NOISE**2 + abs(scatter) / BLOCK_STEPS / 3 + max(sway, 0.0)
    noise += f.held_by_hand * PAUSE_NOISE**2
    surprise, firm = subtract(mean, vector(f.nominal, GYRO_BIAS)), noise < SLOWEST_TURN**2
    clear_jacobian(f)
    store(f.jacobian, GYRO_BIAS, scaled(surprise, 1 / (norm(surprise) + 1e-12)))
    if norm(surprise) > SLOWEST_TURN + 3 * math.sqrt(predicted_variance(f) + noise):
        f.quiet_turn_s += firm * BLOCK_STEPS * STEP_S
        if not firm or (f.bias_measured_s > 0 and f.quiet_turn_s < LONGEST_TURN_S):
            return
        for axis in range(3):
            widen(f, GYRO_BIAS, scaled(unit(axis), norm(surprise)))
    f.bias_measured_s, f.quiet_turn_s = f.bias_measured_s + firm * BLOCK_STEPS * STEP_S, 0.0
    for axis in range(3):
        update(f, mean[axis] - predict(f, axis), noise, math.inf)


@kernel
def _allow_for_a_pan(f: Record) -> None:
    """A short rest that shows a bias about the vertical alone may have been a slow, steady pan."""
    bias, up = vector(f.nominal, GYRO_BIAS), up_in_body(f)
    if abs(dot(bias, up)) > max(0.9 * norm(bias), SLOWEST_TURN):
        widen(f, GYRO_BIAS, scaled(up, 0.7 * dot(bias, up)))
    f.pan_allowed_for = True
