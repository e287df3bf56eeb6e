"""People mostly walk straight, and along directions at right angles to those before (the Manhattan world).

Each straight stretch counts as far as it is likely to be such a one, as in probabilistic data association.
"""

import math

from rio_ros.core.arrays import DEGREE, STEP_RATE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.measurements import large_bias
from rio_ros.core.estimation.state import (
    GRID_YAW,
    GYRO_BIAS,
    YAW,
    Record,
    add_state,
    forget,
    mean_velocity,
    up_in_body,
)
from rio_ros.core.estimation.update import clear_jacobian, correct, predicted_variance
from rio_ros.core.vectors import add, dot, scaled, store, vector, wrapped, yawed

MEMORY = [
    ("stretch", "f8", 3),  # m walked in this stretch, in the frame before any corrections of the yaw
    ("stretch_steps", "i8"),
    ("stretch_bounce", "f8"),  # (m/s²)², summed
    ("previous_course", "f8"),  # rad, in that frame; NaN unless on foot
    ("on_grid", "f8"),  # the share of recent straight stretches that fitted; 0 before the first
    ("course_rate", "f8"),  # rad/s on recent straight stretches, as it would be without this measurement
    ("course_rate_weight", "f8"),
    ("straightened", "f8"),  # rad/s that this measurement has added to the bias
]

STRETCH_STEPS = 2 * STEP_RATE
STRETCH_S = STRETCH_STEPS * STEP_S
GAIT_BOUNCE = 0.6  # m/s² RMS; wheels and rotors give less
SLOWEST = 0.3  # m/s
QUARTER = math.pi / 2
CORNER = 15 * DEGREE  # from one stretch to the next
COURSE_NOISE = 3 * DEGREE
TURN_SHARE = 0.5  # of the turn since the stretch before, which adds to that
RATE_SHARE = 0.33  # of the way to each new course rate
LOST_SHARE = 0.15  # with fewer stretches on the grid, it is laid anew
FIRST_SHARE = 0.5
GRID_WALK = 0.1 * DEGREE  # rad/√s
SHARE_STEP = 0.1  # of the way to each new fit
MOST_SHARE = 0.8
CURVE = 1.7 * DEGREE  # rad/s


@kernel
def predict(f: Record, course: float) -> float:
    """The angle from the grid to a course that was walked half a stretch ago."""
    clear_jacobian(f)
    f.jacobian[YAW], f.jacobian[GRID_YAW] = 1.0, -1.0
    store(f.jacobian, GYRO_BIAS, scaled(up_in_body(f), STRETCH_S / 2))
    return wrapped(course + f.yaw_corrections - f.nominal[GRID_YAW], QUARTER)


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    store(f.stretch, 0, add(vector(f.stretch, 0), yawed(scaled(mean_velocity(f), STEP_S), -f.yaw_corrections)))
    f.stretch_bounce += f.acceleration[2] ** 2
    f.stretch_steps = (f.stretch_steps + 1) % STRETCH_STEPS
    if f.stretch_steps:
        return
    on_foot = f.stretch_bounce > GAIT_BOUNCE**2 * STRETCH_STEPS and not step.unfamiliar
    walked = on_foot and math.hypot(f.stretch[0], f.stretch[1]) > SLOWEST * STRETCH_S
    course = math.atan2(f.stretch[1], f.stretch[0]) if walked else math.nan
    turn, f.previous_course, f.stretch_bounce = wrapped(course - f.previous_course, math.tau), course, 0.0
    store(f.stretch, 0, (0.0, 0.0, 0.0))
    if abs(turn) < CORNER and f.aided_s <= 0:
        large_bias.observe(f, turn / STRETCH_S, platform)
        _measure(f, course, turn, platform)


@kernel
def _measure(f: Record, course: float, turn: float, platform: Record) -> None:
    noise = COURSE_NOISE**2 + (TURN_SHARE * turn) ** 2
    f.course_rate_weight += RATE_SHARE * (1 - f.course_rate_weight)
    f.course_rate += (turn / STRETCH_S + f.straightened - f.course_rate) * RATE_SHARE / f.course_rate_weight
    if f.on_grid < LOST_SHARE:
        forget(f, GRID_YAW, course + f.yaw_corrections, math.sqrt(noise))
        add_state(f, GRID_YAW, YAW, 1.0)
        f.on_grid = FIRST_SHARE
        return
    f.covariance[GRID_YAW, GRID_YAW] += GRID_WALK**2 * STRETCH_S
    innovation = -predict(f, course)
    variance = predicted_variance(f) + noise
    density = f.on_grid * math.exp(-0.5 * innovation**2 / variance) / math.sqrt(math.tau * variance)
    fits = density / (density + (1 - f.on_grid) / QUARTER)
    f.on_grid = min(f.on_grid + (fits - f.on_grid) * SHARE_STEP, MOST_SHARE)
    # A steady turn that is faster than any likely bias is a real curve.
    curve = math.hypot(CURVE, f.bias_hint)
    fits *= max(1 - (f.course_rate / curve) ** 2, 0.0) * f.course_rate_weight
    narrowing = fits / variance * (1 - (1 - fits) * innovation**2 / variance)
    correct(f, fits * innovation / variance, narrowing)
    f.straightened += dot(vector(f.correction, GYRO_BIAS), up_in_body(f))
