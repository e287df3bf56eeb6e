"""The filter's estimate as an odometry: a pose that is the integral of the twist, and so never jumps.

What the filter corrects in hindsight is owed to the published pose, and paid gently while the body moves.
"""

import math

from rio_ros.core.arrays import DEGREE, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.records import layout
from rio_ros.core.estimation.state import ATTITUDE, GYRO_BIAS, POSITION, VELOCITY, Record, mean_velocity, up_in_body
from rio_ros.core.vectors import (
    add,
    from_rotation_vector,
    multiply,
    norm,
    quaternion,
    scaled,
    store,
    subtract,
    vector,
    wrapped,
    yaw_between,
    yawed,
)

OUTPUT = layout(
    [
        ("best", "i8"),  # the filter that is published
        ("frame_yaw", "f8"),  # rad, from that filter's world to the odom frame
        ("position", "f8", 3),  # m, as published
        ("owed", "f8", 3),  # m, odom frame
        ("owed_yaw", "f8"),  # rad
        ("doubted_m", "f8"),  # one sigma of the position, from the doubt about a vehicle's speed
        ("followed_position", "f8", 3),  # the filter's, at the step before
        ("followed_corrections", "f8"),
    ]
)

AIDED_CATCH_UP = 0.1  # of the speed, while another odometry leads
FASTEST_CLIMB, FASTEST_LIFT = 0.1, 10.0  # m/s
HEIGHT_SLACK, LIFT_CATCH_UP_S = 0.2, 0.3  # m and s
FASTEST_YAW_CATCH_UP = 3 * DEGREE  # rad/s
NOTABLE_YAW = 20 * DEGREE  # more than this is a new mounting, and is made up faster
ALIGNING_S = 5.0  # of a vehicle's first motion
GYRO_NOISE = 0.003  # rad/s, in one step's mean
CATCH_UP_S = 2.0
YAW_CATCH_UP_S = 4.0
LASTING_SHARE = 0.3  # of the doubt about a vehicle's speed that keeps its sign
ACROSS_SHARE = 0.5  # of it that is about the direction


@kernel
def follow(out: Record, f: Record) -> None:
    store(out.followed_position, 0, vector(f.nominal, POSITION))
    out.followed_corrections = f.yaw_corrections


@kernel
def hand_over(out: Record, old: Record, new: Record) -> None:
    """Another guess at the mounting has won. Early on the track turns, and later the orientation does."""
    turn = yaw_between(quaternion(old.attitude), quaternion(new.attitude))
    if new.moving_s > ALIGNING_S and not new.at_rest:
        ours, theirs = mean_velocity(old), mean_velocity(new)
        swerve = math.atan2(ours[1], ours[0]) - math.atan2(theirs[1], theirs[0])
        out.owed_yaw, turn = wrapped(out.owed_yaw + swerve - turn, math.tau), swerve
    out.frame_yaw += turn


@kernel
def publish(out: Record, f: Record, step: Record, platform: Record, state: Record) -> None:
    """`out` has followed `f` up to the step before."""
    corrected = f.yaw_corrections - out.followed_corrections
    if f.aligning_s > 0:
        out.frame_yaw -= corrected
    else:
        out.owed_yaw += corrected
    waits = f.at_rest or (platform.no_slip and f.moving_s == 0)
    velocity = (0.0, 0.0, 0.0) if waits else yawed(mean_velocity(f), out.frame_yaw)
    moved = yawed(subtract(vector(f.nominal, POSITION), vector(out.followed_position, 0)), out.frame_yaw)
    owed, yaw_rate = add(vector(out.owed, 0), subtract(moved, scaled(velocity, STEP_S))), 0.0
    if not f.at_rest:
        fastest = max(platform.catch_up, AIDED_CATCH_UP * (f.aided_s > 0)) * norm(velocity)
        paid = scaled(owed, min(1 / CATCH_UP_S, fastest / (math.hypot(owed[0], owed[1]) + 1e-12)))
        fastest = max(fastest, FASTEST_CLIMB)
        paid = paid[0], paid[1], min(max(owed[2] / CATCH_UP_S, -fastest), fastest)
        velocity, owed = add(velocity, paid), subtract(owed, scaled(paid, STEP_S))
        fastest = FASTEST_YAW_CATCH_UP * max(1.0, abs(out.owed_yaw) / NOTABLE_YAW) ** 2
        yaw_rate = min(max(out.owed_yaw / YAW_CATCH_UP_S, -fastest), fastest)
        out.owed_yaw -= yaw_rate * STEP_S
    slack = HEIGHT_SLACK * f.at_rest
    if f.height_aided_s > 0 and abs(owed[2]) > slack:  # a lift moves even a body at rest
        climb = min(max((owed[2] - math.copysign(slack, owed[2])) / LIFT_CATCH_UP_S, -FASTEST_LIFT), FASTEST_LIFT)
        velocity, owed = add(velocity, (0.0, 0.0, climb)), subtract(owed, (0.0, 0.0, climb * STEP_S))
    store(out.owed, 0, owed)
    store(out.position, 0, add(vector(out.position, 0), scaled(velocity, STEP_S)))

    heading = from_rotation_vector((0.0, 0.0, out.frame_yaw - out.owed_yaw))
    store(state.position, 0, vector(out.position, 0))
    store(state.velocity, 0, velocity)
    store(state.orientation, 0, multiply(heading, quaternion(f.attitude)))
    store(state.angular_velocity, 0, add(vector(f.angular_velocity, 0), scaled(up_in_body(f), yaw_rate)))
    store(state.gyro_bias, 0, vector(f.nominal, GYRO_BIAS))
    state.at_rest, state.aided, state.unfamiliar = f.at_rest, f.aided_s > 0, f.unreliable and f.aided_s <= 0
    _publish_covariance(out, f, step, platform, state)


@kernel
def _publish_covariance(out: Record, f: Record, step: Record, platform: Record, state: Record) -> None:
    position, orientation = state.position_covariance, state.orientation_covariance
    _turned(f, POSITION, POSITION, out.frame_yaw, position)
    _turned(f, ATTITUDE, ATTITUDE, out.frame_yaw, orientation)
    _turned(f, POSITION, ATTITUDE, out.frame_yaw, state.position_orientation_covariance)
    _turned(f, VELOCITY, VELOCITY, out.frame_yaw, state.velocity_covariance)
    drift = yawed(scaled(vector(f.bias_lever, 0), f.bias_doubt), out.frame_yaw)
    turn = f.bias_doubt * f.bias_exposure_s
    # Once the heading could be anything, the way strays no further.
    drift = scaled(drift, 1 / max(1.0, turn / 2))
    orientation[2, 2] += turn * turn
    for row in range(2):
        state.position_orientation_covariance[row, 2] += drift[row] * turn
        for column in range(2):
            position[row, column] += drift[row] * drift[column]
    if not f.at_rest:
        level = yawed((mean_velocity(f)[0], mean_velocity(f)[1], 0.0), out.frame_yaw)
        along = scaled(level, f.speed_doubt / (norm(level) + 1e-9))
        paid = subtract(vector(state.velocity, 0), yawed(mean_velocity(f), out.frame_yaw))
        out.doubted_m += LASTING_SHARE * f.speed_doubt * STEP_S
        for row in range(3):
            state.velocity_covariance[row, row] += (ACROSS_SHARE * f.speed_doubt) ** 2 * (row < 2)
            for column in range(3):
                state.velocity_covariance[row, column] += along[row] * along[column] + paid[row] * paid[column]
    for row in range(2):
        position[row, row] += out.doubted_m**2
    # A heading that is far off also shortens the way, which a linear model leaves out.
    shortening = (position[0, 0] + position[1, 1]) * min(orientation[2, 2] / 4, 0.5)
    orientation[2, 2] += out.owed_yaw**2
    bounded = min(1.0, math.pi / math.sqrt(3 * orientation[2, 2]))  # a uniform angle
    for row in range(3):
        position[row, row] += shortening * (row < 2)
        for column in range(3):
            position[row, column] += out.owed[row] * out.owed[column]
    for row in range(3):
        orientation[row, 2] *= bounded
        orientation[2, row] *= bounded
        state.position_orientation_covariance[row, 2] *= bounded
    bias = 0.0
    for axis in range(3):
        state.orientation_variance[axis] = orientation[axis, axis]
        bias = max(bias, f.covariance[GYRO_BIAS + axis, GYRO_BIAS + axis])
    state.angular_velocity_variance = GYRO_NOISE**2 + bias + step.gyro_broken


@kernel
def _turned(f: Record, rows: int, columns: int, yaw: float, block: Record) -> None:
    """A 3 × 3 block of the covariance, in a frame that is turned by `yaw`."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    for row in range(3):
        x, y, z = vector(f.covariance[rows + row], columns)
        block[row, 0], block[row, 1], block[row, 2] = cos * x - sin * y, sin * x + cos * y, z
    for column in range(3):
        x, y = block[0, column], block[1, column]
        block[0, column], block[1, column] = cos * x - sin * y, sin * x + cos * y
