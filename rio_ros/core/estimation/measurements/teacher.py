"""Another odometry's level motion. Its world is tied to ours wherever it starts or recovers, so nothing jumps."""

import math

from rio_ros.core.arrays import DEGREE, STEP_S, Array
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.history import KEPT_STEPS, earlier, predict_earlier
from rio_ros.core.estimation.initialisation import restart_vehicle
from rio_ros.core.estimation.measurements.no_slip import SEARCH_S
from rio_ros.core.estimation.state import (
    GYRO_BIAS,
    POSITION,
    STATES,
    TEACHER_DELAY,
    TEACHER_POSITION,
    TEACHER_TURN_SCALE,
    TEACHER_YAW,
    VELOCITY,
    YAW,
    Record,
    add_state,
    forget,
    up_in_body,
    widen,
)
from rio_ros.core.estimation.update import predicted_variance, update
from rio_ros.core.vectors import dot, norm, scaled, store, subtract, unit, vector, yawed

NO_POSE, CONTINUES, JUMPED, STARTS = range(4)  # a jump keeps its world's yaw, and a start may not
INPUTS = [
    ("teacher_pose", "i8"),
    ("teacher_move", "f8", 3),  # m in its world since the pose before; z is zero
    ("teacher_span_s", "f8"),  # since that pose
    ("teacher_age_s", "f8"),
]
MEMORY = [
    ("teacher_aligned", "?"),
    ("teacher_moved", "f8", 3),  # m in its world while it is not yet aligned
    ("teacher_moved_s", "f8"),
    ("moved_from", "f8", 3),  # our own position when that began
    ("teacher_noise", "f8"),  # m², of one pose on each axis
    ("teacher_miss", "f8", 2),  # m, at its latest pose
    ("teacher_rejected_s", "f8"),
]

ALIGN_AFTER_M, ALIGN_AFTER_S = 0.5, 1.0
ALIGNING_S = 5.0
OLDEST_S = (KEPT_STEPS - 1) * STEP_S
TIMEOUT_S = 2.5
LONGEST_REJECTION_S = 3.0
ALIGN_SIGMA = 20 * DEGREE
BIAS_SIGMA = 1 * DEGREE  # rad/s; a teacher can show a larger bias than the IMU alone
FIRST_NOISE = 0.1  # m
FIRST_NOISE_S = 0.05  # of travel, which adds to that
YAW_WALK = 0.03 * DEGREE  # rad/√s
DRIFT = 0.04  # √s, times the speed
BACKWARD_NOISE = 0.05  # m/s/√s, of integrating back to the time of a pose
DIFFERENCE_VARIANCE = 2.0  # of two poses, in units of the noise of one
NOISE_SHARE = 0.1  # by which the log of the noise follows each pose
LEAST_NOISE = 0.03  # m
GATE = 25.0  # NIS
WILD_NIS = 100.0  # such a pose is not used
HUBER = 2.0  # sigmas


@kernel
def predict(f: Record, steps: Array, axis: int) -> float:
    """Our position at the time of the teacher's pose less that pose, which should be zero."""
    age_s = steps[len(steps) - 1].teacher_age_s
    speed = earlier(f, steps, age_s)[1][axis]
    position = predict_earlier(f, steps, age_s, unit(axis))
    f.jacobian[TEACHER_POSITION + axis], f.jacobian[TEACHER_DELAY] = -1.0, -speed
    return position - speed * f.nominal[TEACHER_DELAY] - f.nominal[TEACHER_POSITION + axis]


@kernel
def apply(f: Record, steps: Array, platform: Record) -> None:
    step = steps[len(steps) - 1]
    if f.teacher_aligned:
        turn = STEP_S * dot(vector(f.angular_velocity, 0), up_in_body(f))
        f.nominal[TEACHER_YAW] += turn * f.nominal[TEACHER_TURN_SCALE]
        add_state(f, TEACHER_YAW, TEACHER_TURN_SCALE, turn)
    if step.teacher_pose == NO_POSE:
        return
    if step.teacher_pose == JUMPED and f.teacher_aligned:
        _anchor(f, steps)
    elif step.teacher_pose != CONTINUES or f.teacher_rejected_s > LONGEST_REJECTION_S:
        f.teacher_aligned, f.teacher_moved_s, f.teacher_rejected_s = False, 0.0, 0.0
        store(f.teacher_moved, 0, (0.0, 0.0, 0.0))
        store(f.moved_from, 0, earlier(f, steps, step.teacher_age_s)[0])
    elif f.teacher_aligned:
        _follow(f, steps, platform)
    else:
        f.teacher_moved_s += step.teacher_span_s
        for axis in range(2):
            f.teacher_moved[axis] += step.teacher_move[axis]
        if norm(vector(f.teacher_moved, 0)) > ALIGN_AFTER_M and f.teacher_moved_s > ALIGN_AFTER_S:
            _align(f, steps, platform)


@kernel
def _align(f: Record, steps: Array, platform: Record) -> None:
    """From here on the teacher's world defines the heading, so the doubt about the angle between them is ours."""
    step = steps[len(steps) - 1]
    ours = subtract(earlier(f, steps, step.teacher_age_s)[0], vector(f.moved_from, 0))
    theirs, speed = vector(f.teacher_moved, 0), norm(vector(step.teacher_move, 0)) / step.teacher_span_s
    if f.at_rest:  # either it jitters in place, or our rest is false
        f.rest_vetoed_s = TIMEOUT_S * (speed * f.teacher_moved_s < 2 * norm(theirs))
        f.teacher_rejected_s = math.inf
        return
    forget(f, TEACHER_YAW, math.atan2(ours[1], ours[0]) - math.atan2(theirs[1], theirs[0]), 0.0)
    f.covariance[YAW, YAW] += ALIGN_SIGMA**2
    if f.bias_measured_s == 0:
        widen(f, GYRO_BIAS, scaled(up_in_body(f), BIAS_SIGMA))
    if platform.no_slip and not ((f.has_rested or f.moving_s > SEARCH_S) and 0.5 < norm(ours) / norm(theirs) < 2):
        # What the filter made of a wrong speed is worthless.
        restart_vehicle(f, step, platform, speed, speed / 3)
        ours = vector(f.nominal, VELOCITY)
        f.nominal[TEACHER_YAW] = math.atan2(ours[1], ours[0]) - math.atan2(step.teacher_move[1], step.teacher_move[0])

    f.teacher_noise = (FIRST_NOISE + FIRST_NOISE_S * speed) ** 2
    for axis in range(2):
        for other in range(POSITION + 2, STATES):  # nothing that the teacher shows moves the track so far
            f.covariance[POSITION + axis, other] = f.covariance[other, POSITION + axis] = 0.0
    _anchor(f, steps)
    f.teacher_aligned, f.aided_s, f.aligning_s = True, TIMEOUT_S, ALIGNING_S


@kernel
def _anchor(f: Record, steps: Array) -> None:
    """The teacher's pose is wherever we were at its time."""
    f.teacher_miss[0] = f.teacher_miss[1] = 0.0
    for axis in range(2):
        forget(f, TEACHER_POSITION + axis, 0.0, math.sqrt(f.teacher_noise))
        f.nominal[TEACHER_POSITION + axis] = predict(f, steps, axis)
        for state in range(STATES):
            if f.jacobian[state] != 0 and state != TEACHER_POSITION + axis:
                add_state(f, TEACHER_POSITION + axis, state, f.jacobian[state])


@kernel
def _follow(f: Record, steps: Array, platform: Record) -> None:
    step = steps[len(steps) - 1]
    move = yawed(vector(step.teacher_move, 0), f.nominal[TEACHER_YAW])
    f.covariance[TEACHER_YAW, TEACHER_YAW] += YAW_WALK**2 * step.teacher_span_s
    for axis in range(2):
        f.nominal[TEACHER_POSITION + axis] += move[axis]
        add_state(f, TEACHER_POSITION + axis, TEACHER_YAW, move[0] if axis else -move[1])
        drift = DRIFT**2 * dot(move, move) / step.teacher_span_s
        f.covariance[TEACHER_POSITION + axis, TEACHER_POSITION + axis] += drift

    noise = f.teacher_noise + BACKWARD_NOISE**2 * step.teacher_age_s**3 / 3
    nis = excess = 0.0
    for axis in range(2):
        miss = predict(f, steps, axis)
        nis += miss**2 / (predicted_variance(f) + noise)
        # The teacher's noise changes from pose to pose. A miss that lasts is ours, and must not pass for noise.
        excess += min((miss - f.teacher_miss[axis]) ** 2 / (DIFFERENCE_VARIANCE * noise), 9.0) / 2 - 0.5
    f.teacher_noise = max(f.teacher_noise * math.exp(NOISE_SHARE * excess), LEAST_NOISE**2)
    if f.at_rest and nis > GATE / 2:
        f.rest_vetoed_s = TIMEOUT_S
    f.teacher_rejected_s = f.teacher_rejected_s + step.teacher_span_s if nis > GATE else 0.0
    f.aided_s = TIMEOUT_S
    for axis in range(2):
        if nis < WILD_NIS:
            update(f, -predict(f, steps, axis), noise, HUBER)
    for axis in range(2):
        f.teacher_miss[axis] = predict(f, steps, axis)
