"""Whether the gyro's bias about the vertical is far larger than usual, as an uncalibrated sensor's is.

A large bias about level axes hints at it, and widens the filter's prior. So does a walk whose every straight stretch
seems to curve alike. That may be a real curve too, so it only widens the published covariance.
"""

import math

from rio_ros.core.arrays import DEGREE, STEP_RATE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import GYRO_BIAS, Record, mean_velocity, up_in_body, widen
from rio_ros.core.vectors import UP, add, cross, dot, norm, scaled, store, vector

CANDIDATES = 21
SPACING = 0.4 * DEGREE  # rad/s between them
LARGE_SIGMA = 2 * DEGREE
HINT_STEPS = 10 * STEP_RATE  # by when gravity has shown the level bias

MEMORY = [
    ("bias_hint", "f8"),  # rad/s, the size of the level bias
    ("bias_evidence", "f8", CANDIDATES),  # log-likelihoods
    ("bias_doubt", "f8"),  # rad/s, one sigma beyond what the filter allows for
    ("bias_exposure_s", "f8"),  # rad of yaw for each rad/s of it
    ("bias_lever", "f8", 3),  # m of position for each rad/s of it
]
USUAL_LEVEL_BIAS = 0.7 * DEGREE  # rad/s
HINT_SHARE = 0.2  # of the level bias that is expected about the vertical
RATE_NOISE = 1 * DEGREE  # rad/s, of a straight stretch's course
STRETCH_WEIGHT = 1.5
CURVE_LIKELIHOOD = 0.5  # beside 1 for a straight stretch
LARGE_SHARE = 0.05  # of all gyros


@kernel
def apply(f: Record, step: Record, platform: Record) -> None:
    if f.bias_measured_s > 0 or f.aided_s > 0:
        f.bias_doubt, f.bias_exposure_s = 0.0, 0.0
        store(f.bias_lever, 0, (0.0, 0.0, 0.0))
        return
    f.bias_exposure_s += STEP_S
    store(
        f.bias_lever, 0, add(vector(f.bias_lever, 0), scaled(cross(UP, mean_velocity(f)), f.bias_exposure_s * STEP_S))
    )
    if f.steps == HINT_STEPS:
        level = norm(cross(vector(f.nominal, GYRO_BIAS), up_in_body(f)))
        f.bias_hint = max(level - USUAL_LEVEL_BIAS, 0.0)
        widen(f, GYRO_BIAS, scaled(up_in_body(f), HINT_SHARE * f.bias_hint))


@kernel
def observe(f: Record, course_rate: float, platform: Record) -> None:
    """A stretch with no corner, whose course turned at `course_rate` rad/s."""
    if f.bias_measured_s > 0:
        return
    known, noise = dot(vector(f.nominal, GYRO_BIAS), up_in_body(f)), RATE_NOISE
    best, total, squares = -math.inf, 0.0, 0.0
    for index in range(CANDIDATES):
        bias = SPACING * (index - CANDIDATES // 2)
        straight = math.exp(-0.5 * ((course_rate + known - bias) / noise) ** 2)
        f.bias_evidence[index] += STRETCH_WEIGHT * math.log(CURVE_LIKELIHOOD + straight)
        best = max(best, f.bias_evidence[index])
    for index in range(CANDIDATES):
        bias = SPACING * (index - CANDIDATES // 2)
        likelihood = math.exp(f.bias_evidence[index] - best)
        large = likelihood * LARGE_SHARE * math.exp(-0.5 * (bias / LARGE_SIGMA) ** 2) / LARGE_SIGMA
        total += large + likelihood * math.exp(-0.5 * (bias / platform.gyro_bias_sigma) ** 2) / platform.gyro_bias_sigma
        squares += large * max((bias - known) ** 2 - (2 * platform.gyro_bias_sigma) ** 2, 0.0)
    f.bias_doubt = math.sqrt(squares / total)
