"""What the filter believes at the start, after a gap and while a sensor is broken."""

import math

from rio_ros.core.arrays import DEGREE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.measurements import driver_heading
from rio_ros.core.estimation.state import (
    ACCEL_BIAS,
    ATTITUDE,
    DRIVER_DRIFT,
    GYRO_BIAS,
    GYRO_SCALE,
    LEVER_ARM,
    MOUNTING,
    NETWORK_ERROR,
    NETWORK_SCALE,
    POSITION,
    TEACHER_DELAY,
    TEACHER_TURN_SCALE,
    VELOCITY,
    YAW,
    Record,
    forget,
    up_in_body,
    widen,
)
from rio_ros.core.vectors import (
    from_rotation_vector,
    inverse,
    multiply,
    norm,
    quaternion,
    rotate,
    scaled,
    store,
    unit,
    vector,
    yaw_between,
)

POSITION_SIGMA = 0.1  # m
YAW_SIGMA = 0.5 * DEGREE
SPEED_SIGMA = 2.0  # m/s
GRAVITY_SIGMA = 0.3  # m/s² by which an error of scale misreads gravity
TEACHER_DELAY_SIGMA = 0.1  # s
KNOWN_MOUNTING_SIGMA = 3 * DEGREE
UNSEEN_SPEED, UNSEEN_CLIMB, UNSEEN_TURN = 1.0, 0.2, 0.3  # m/s, m/s and rad/s in a gap, one sigma
UNSEEN_ACCEL = 2.0  # m/s²
LONGEST_GAP_S = 100.0  # a longer one is more likely a leap of the clock
SHORTEST_GAP_S = 0.25  # a shorter one means that the samples are now read differently
TEACHER_TURN_SIGMA = 0.025
MOUNTING_PITCH_SIGMA = 3 * DEGREE
MOUNTING_YAW_SIGMA = 10 * DEGREE  # about each guess
TILT_SIGMA = 3 * DEGREE
ACCEL_BIAS_SIGMA = 0.15  # m/s²


@kernel
def initialise(f: Record, step: Record, platform: Record) -> None:
    """For a filter that is all zeros, but for a mounting that is known."""
    store(f.attitude, 0, quaternion(step.level))
    if not f.mounted:
        f.mounting[3] = 1.0
    for axis in range(3):
        forget(f, POSITION + axis, 0.0, POSITION_SIGMA)
        forget(f, VELOCITY + axis, 0.0, SPEED_SIGMA)
        forget(f, NETWORK_ERROR + axis, 0.0, 1.0)
        forget(f, LEVER_ARM + axis, f.nominal[LEVER_ARM + axis], platform.lever_sigma)
    forget(f, YAW, 0.0, YAW_SIGMA)
    forget(f, NETWORK_SCALE, 0.0, platform.scale_sigma)
    forget(f, TEACHER_DELAY, 0.0, TEACHER_DELAY_SIGMA)
    forget(f, TEACHER_TURN_SCALE, 0.0, TEACHER_TURN_SIGMA)
    _forget_sensor(f, platform)
    _level(f, step, platform)


@kernel
def bridge(f: Record, step: Record, platform: Record) -> None:
    """The body has moved and turned unseen. The pose stays where it was, and its covariance grows."""
    unseen_s, speed = min(step.gap_s, LONGEST_GAP_S), norm(vector(f.nominal, VELOCITY))
    for axis in range(3):
        unseen_speed = math.hypot(UNSEEN_SPEED, speed) if axis < 2 else UNSEEN_CLIMB
        f.covariance[POSITION + axis, POSITION + axis] += (unseen_speed * unseen_s) ** 2
        f.covariance[VELOCITY + axis, VELOCITY + axis] += min(UNSEEN_ACCEL * unseen_s, SPEED_SIGMA + speed) ** 2
    f.covariance[YAW, YAW] += min(UNSEEN_TURN * unseen_s, math.pi) ** 2
    _level(f, step, platform)
    if step.gap_s < SHORTEST_GAP_S:
        _forget_sensor(f, platform)
    f.teacher_rejected_s = math.inf


@kernel
def coast(f: Record, step: Record, platform: Record) -> None:
    """A broken sensor's step is like a short gap whose errors last."""
    if step.gyro_broken:
        f.covariance[YAW, YAW] = max(f.covariance[YAW, YAW], 1.0) + UNSEEN_TURN**2 * STEP_S  # it is noticed late
    speed = math.hypot(UNSEEN_SPEED, f.top_speed)
    missed = f.missed_m + speed * STEP_S
    for axis in range(3):
        forget(f, VELOCITY + axis, f.nominal[VELOCITY + axis], speed)
        f.covariance[POSITION + axis, POSITION + axis] += (missed**2 - f.missed_m**2) * (
            1 if axis < 2 else UNSEEN_CLIMB**2
        )
    f.missed_m, f.unreliable = missed, True
    _level(f, step, platform)


@kernel
def restart_vehicle(f: Record, step: Record, platform: Record, speed: float, sigma: float) -> None:
    """Forgets all that the wheels' constraint has taught but the mounting, and drives forwards at `speed`."""
    _level(f, step, platform)
    if f.bias_measured_s == 0:
        _forget_sensor(f, platform)
    forward = rotate(multiply(quaternion(f.attitude), quaternion(f.mounting)), unit(0))
    for axis in range(3):
        forget(f, VELOCITY + axis, speed * forward[axis], sigma)
        forget(f, LEVER_ARM + axis, f.nominal[LEVER_ARM + axis] * f.mounted, platform.lever_sigma)
    doubt_mounting(f, platform)
    f.cruising_speed = speed


@kernel
def doubt_mounting(f: Record, platform: Record) -> None:
    forget(f, MOUNTING, 0.0, KNOWN_MOUNTING_SIGMA if f.mounted else MOUNTING_PITCH_SIGMA)
    forget(f, MOUNTING + 1, 0.0, KNOWN_MOUNTING_SIGMA if f.mounted else MOUNTING_YAW_SIGMA)
    f.log_likelihood, f.usual_velocity, f.moving_s, f.manoeuvred, f.implausible_s = 0.0, 1e-3, STEP_S, 0.0, 0.0


@kernel
def _level(f: Record, step: Record, platform: Record) -> None:
    """Takes the attitude filter's tilt, and forgets whatever needs an unbroken heading."""
    level = quaternion(step.level)
    yaw = from_rotation_vector((0.0, 0.0, yaw_between(quaternion(f.attitude), level)))
    store(f.attitude, 0, multiply(yaw, level))
    store(f.middle_attitude, 0, quaternion(f.attitude))
    for axis in range(2):
        forget(f, ATTITUDE + axis, 0.0, TILT_SIGMA)
    f.previous_course, f.driver_offset, f.on_grid, f.still_steps = math.nan, math.nan, 0.0, 0


@kernel
def _forget_sensor(f: Record, platform: Record) -> None:
    for axis in range(3):
        forget(f, GYRO_BIAS + axis, 0.0, 0.0)
        forget(f, ACCEL_BIAS + axis, 0.0, ACCEL_BIAS_SIGMA)
    # Gravity soon shows the bias about level axes, so a wide prior costs nothing there.
    widen(f, GYRO_BIAS, scaled(up_in_body(f), platform.gyro_bias_sigma))
    for axis in range(2):
        widen(f, GYRO_BIAS, scaled(rotate(inverse(quaternion(f.attitude)), unit(axis)), platform.level_bias_sigma))
    forget(f, GYRO_SCALE, 0.0, platform.gyro_scale_sigma)
    widen(f, ACCEL_BIAS, scaled(up_in_body(f), GRAVITY_SIGMA))
    forget(f, DRIVER_DRIFT, 0.0, driver_heading.DRIFT_SIGMA)
    f.bias_measured_s, f.driver_scatter = 0.0, driver_heading.FIRST_SCATTER
