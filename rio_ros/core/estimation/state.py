"""The filter's states. `f` is one filter: a record with `FIELDS`, in a world frame whose z is up.

Attitude errors are rotation vectors in the world frame. The velocity's error is what remains after that rotation, as in
an invariant filter, so that no measurement made on the body can appear to show the heading.
"""

from typing import Any

from rio_ros.core.compiled import kernel
from rio_ros.core.vectors import (
    UP,
    Vector,
    from_rotation_vector,
    inverse,
    multiply,
    quaternion,
    rotate,
    store,
    subtract,
    vector,
)

type Record = Any  # of a structured array, with its fields as attributes

POSITION = 0  # (3,) m
VELOCITY = 3  # (3,) m/s
ATTITUDE = 6  # (3,) rad; the mean is `f.attitude`
YAW = ATTITUDE + 2
GYRO_BIAS = 9  # (3,) rad/s
ACCEL_BIAS = 12  # (3,) m/s²
GYRO_SCALE = 15  # the relative error of turns about the vertical
HEIGHT_ABOVE_FLOOR = 16  # m
MOUNTING = 17  # (2,) rad about a vehicle's y and z; the mean is `f.mounting`
LEVER_ARM = 19  # (3,) m, body frame: to the IMU from the point that does not slip
NETWORK_ERROR = 22  # (3,) in units of the network's own sigma; it fades
NETWORK_SCALE = 25  # the log of the true speed over the network's
SIDE_SLIP = 26  # m/s
GRID_YAW = 27  # rad, of the dominant directions
DRIVER_DRIFT = 28  # rad/s
TEACHER_POSITION = 29  # (2,) m, of its latest pose
TEACHER_YAW = 31  # rad, from its world to ours
TEACHER_DELAY = 32  # s
TEACHER_TURN_SCALE = 33  # the share of each turn that it misses, as skidding wheels do
WHEEL_SCALE = 34  # the log of the wheels' speed over the true one
HEIGHT_OFFSET = 35  # m, our height where the barometer's is zero
NORTH = 36  # rad, the yaw of magnetic north in our world
NORTH_ERROR = 37  # rad, of the local field; it fades
STATES = 38

FIELDS = [
    ("covariance", "f8", (STATES, STATES)),
    ("nominal", "f8", STATES),
    ("attitude", "f8", 4),  # xyzw, body to world
    ("mounting", "f8", 4),  # xyzw, vehicle to body
    ("angular_velocity", "f8", 3),  # rad/s, body frame: the latest step's mean
    ("middle_attitude", "f8", 4),  # halfway through that step
    ("acceleration", "f8", 3),  # m/s², its mean without gravity
    ("velocity_lead", "f8", 3),  # m/s, by which its last velocity exceeds its mean one
    ("yaw_corrections", "f8"),  # rad, summed
    ("log_likelihood", "f8"),
    ("speed_doubt", "f8"),  # the share of the speed by which it may be wrong, beyond the covariance
    ("at_rest", "?"),
    ("aided_s", "f8"),  # for how much longer another sensor's latest word on the speed counts
    ("height_aided_s", "f8"),  # and on the height
    ("aligning_s", "f8"),  # for how much longer corrections of the yaw show a new frame rather than a drift
    ("unreliable", "?"),  # the platform's assumptions do not hold in this step
    ("jacobian", "f8", STATES),  # working space of an update
    ("gain", "f8", STATES),
    ("correction", "f8", STATES),
]


@kernel
def mean_velocity(f: Record) -> Vector:
    """Over the latest step."""
    return subtract(vector(f.nominal, VELOCITY), vector(f.velocity_lead, 0))


@kernel
def up_in_body(f: Record) -> Vector:
    return rotate(inverse(quaternion(f.attitude)), UP)


@kernel
def inject(f: Record) -> None:
    """Moves the mean by `f.correction`."""
    error = f.correction
    turn = from_rotation_vector(vector(error, ATTITUDE))
    store(f.nominal, VELOCITY, rotate(turn, vector(f.nominal, VELOCITY)))
    store(f.velocity_lead, 0, rotate(turn, vector(f.velocity_lead, 0)))
    store(f.attitude, 0, multiply(turn, quaternion(f.attitude)))
    store(f.middle_attitude, 0, multiply(turn, quaternion(f.middle_attitude)))
    remounting = from_rotation_vector((0.0, error[MOUNTING], error[MOUNTING + 1]))
    store(f.mounting, 0, multiply(quaternion(f.mounting), remounting))
    f.yaw_corrections += error[YAW]
    for index in range(STATES):
        f.nominal[index] += error[index]


@kernel
def forget(f: Record, state: int, mean: float, sigma: float) -> None:
    """Makes one state independent of the others."""
    for other in range(STATES):
        f.covariance[state, other] = f.covariance[other, state] = 0.0
    f.nominal[state], f.covariance[state, state] = mean, sigma * sigma


@kernel
def widen(f: Record, start: int, by: Vector) -> None:
    """Adds an independent error of one sigma `by` to three states."""
    for row in range(3):
        for column in range(3):
            f.covariance[start + row, start + column] += by[row] * by[column]


@kernel
def add_state(f: Record, target: int, source: int, factor: float) -> None:
    """The covariance after the error of `target` gains `factor` times that of `source`."""
    covariance = f.covariance
    for other in range(STATES):
        covariance[target, other] += factor * covariance[source, other]
    for other in range(STATES):
        covariance[other, target] += factor * covariance[other, source]


@kernel
def fade(f: Record, state: int, keep: float, sigma: float) -> None:
    """One step of a first-order Gauss-Markov process that settles at `sigma`."""
    f.nominal[state] *= keep
    for other in range(STATES):
        f.covariance[state, other] *= keep
        f.covariance[other, state] *= keep
    f.covariance[state, state] += (1 - keep * keep) * sigma * sigma
