"""The second estimate, in the map frame. Its body is the odom frame, so its attitude is the yaw between the two.

Its velocity is the odometry's, times a scale, plus an error that fades.
"""

import math

import numpy as np

from rio_ros.core.arrays import GRAVITY, STEP_S, Array
from rio_ros.core.compiled import compiled, kernel
from rio_ros.core.estimation import state
from rio_ros.core.estimation.measurements import fix
from rio_ros.core.estimation.propagation import propagate
from rio_ros.core.estimation.records import STEP, layout
from rio_ros.core.estimation.state import NETWORK_SCALE, POSITION, VELOCITY, YAW, Record, add_state, fade
from rio_ros.core.estimation.update import clear_jacobian, update
from rio_ros.core.preprocessing.increments import MEAN_VELOCITY_CHANGE, VELOCITY_CHANGE
from rio_ros.core.vectors import add, multiply, quaternion, rotate, scaled, store, subtract, vector

MAP_FILTER = layout(
    [
        *state.FIELDS,
        ("odom_velocity", "f8", 3),  # m/s, odom frame, with the scale applied
        ("missed_speed", "f8"),  # m/s by which fixes have shown the odometry to be wrong, beyond its covariance
        ("oriented", "?"),  # until then the yaw is a guess, which no update changes
        ("guessed_way", "f8", 3),  # m along that guess since the latest fix
    ]
)
FIX = layout(fix.FIELDS)
COASTING = np.zeros(1, STEP)  # the step of a level body that neither turns nor accelerates
COASTING["increments"][0, [VELOCITY_CHANGE + 2, MEAN_VELOCITY_CHANGE + 2]] = GRAVITY * STEP_S, GRAVITY * STEP_S / 2

# For how long a velocity's error lasts in s, and how fast the direction of travel strays in rad²/s.
WALKING, DRIVING = (1.0, 1e-3), (10.0, 1e-4)
SCALE_SIGMA, SCALE_MEMORY_S = 0.15, 200.0
SCALE_NOISE = 0.03  # per s, of the velocity's variance relative to the speed
FIX_MEMORY_S = 30.0
UNFAMILIAR_FACTOR = 5.0  # on the velocity's variance, as such errors last longer
MISSED_MEMORY_S = 60.0
LARGEST_SCALE = math.log(4)


def run(filters: Array, odom: Array) -> Array:
    """The `odom` states in the map frame. The filter is at the first of them, and moves on to the last."""
    in_map = np.frombuffer(bytearray(odom.tobytes()), odom.dtype)  # far quicker than a structured copy
    _run(filters, COASTING, odom, odom["platform"] == "vehicle", in_map)
    return in_map


@compiled
def _run(filters: Array, coasting: Array, odom: Array, driving: Array, in_map: Array) -> None:
    f = filters[0]
    for row in range(len(odom)):
        if row:
            _follow(f, odom[row - 1], odom[row], DRIVING if driving[row] else WALKING)
            propagate(f, coasting[0])
        _publish(f, in_map[row])


@compiled
def correct(filters: Array, fixes: Array, yaw_innovation: float, yaw_variance: float) -> float:
    """Returns the normalised innovation squared. A fix without a yaw has an infinite `yaw_variance`."""
    f, nis = filters[0], 0.0
    if yaw_variance < math.inf:
        clear_jacobian(f)
        f.jacobian[YAW] = 1.0
        nis = update(f, yaw_innovation, yaw_variance, math.inf)
    for axis in range(2):
        f.covariance[POSITION + axis, POSITION + axis] += _guess_variance(f)
    store(f.guessed_way, 0, (0.0, 0.0, 0.0))
    nis += fix.apply(f, fixes[0])
    f.nominal[NETWORK_SCALE] = min(max(f.nominal[NETWORK_SCALE], -LARGEST_SCALE), LARGEST_SCALE)
    return nis


@kernel
def _follow(f: Record, before: Record, now: Record, noise: tuple[float, float]) -> None:
    """Sets the velocity of the step between two odom states, and adds that step's noise."""
    (memory_s, yaw_noise), turn, scale = noise, quaternion(f.attitude), math.exp(f.nominal[NETWORK_SCALE])
    x, y, z = scaled(subtract(vector(now.position, 0), vector(before.position, 0)), 1 / STEP_S)
    store(f.nominal, VELOCITY, subtract(vector(f.nominal, VELOCITY), rotate(turn, vector(f.odom_velocity, 0))))
    f.missed_speed *= 1 - STEP_S / MISSED_MEMORY_S
    factor, spread = UNFAMILIAR_FACTOR if now.unfamiliar else 1.0, now.velocity_covariance
    level = (spread[0, 0] + spread[1, 1]) / 2
    for axis in range(3):
        variance = factor * level + f.missed_speed**2 if axis < 2 else spread[2, 2]
        fade(f, VELOCITY + axis, 1 - STEP_S / memory_s, math.sqrt(variance))
        fade(f, fix.FIX_ERROR + axis, 1 - STEP_S / FIX_MEMORY_S, 1.0)
    store(f.odom_velocity, 0, (scale * x, scale * y, z))
    velocity = rotate(turn, vector(f.odom_velocity, 0))
    store(f.nominal, VELOCITY, add(vector(f.nominal, VELOCITY), velocity))

    for axis in range(3):  # what the odometry knows that it has missed: in height always, and all round in a gap
        if axis == 2 or now.time - before.time > 2 * STEP_S:
            grown = now.position_covariance[axis, axis] - before.position_covariance[axis, axis]
            f.covariance[POSITION + axis, POSITION + axis] += max(grown, 0.0)
    if not f.oriented:
        store(f.guessed_way, 0, add(vector(f.guessed_way, 0), scaled(velocity, STEP_S)))
    elif not now.at_rest:
        drift = max(now.orientation_variance[2] - before.orientation_variance[2], 0.0)
        f.covariance[YAW, YAW] += drift + yaw_noise * STEP_S
        fade(f, NETWORK_SCALE, 1 - STEP_S / SCALE_MEMORY_S, SCALE_SIGMA)
        f.covariance[NETWORK_SCALE, NETWORK_SCALE] += SCALE_NOISE * STEP_S * level / (x * x + y * y + 1.0)
        for axis in range(2):
            add_state(f, POSITION + axis, NETWORK_SCALE, velocity[axis] * STEP_S)


@kernel
def _guess_variance(f: Record) -> float:
    """On each level axis, of a way that could have gone in any direction."""
    return float(f.guessed_way[0] ** 2 + f.guessed_way[1] ** 2)


@kernel
def _publish(f: Record, state: Record) -> None:
    """Turns an odom state into the map's."""
    turn, scale = quaternion(f.attitude), math.exp(f.nominal[NETWORK_SCALE])
    x, y, z = vector(state.velocity, 0)
    unseen = rotate(turn, subtract((scale * x, scale * y, z), vector(f.odom_velocity, 0)))
    store(state.position, 0, vector(f.nominal, POSITION))
    store(state.velocity, 0, add(vector(f.nominal, VELOCITY), unseen))
    store(state.orientation, 0, multiply(turn, quaternion(state.orientation)))
    for block in (state.velocity_covariance, state.orientation_covariance):
        for row in range(3):
            store(block[row], 0, rotate(turn, vector(block[row], 0)))
        for column in range(3):
            store(block[:, column], 0, rotate(turn, vector(block[:, column], 0)))
    bounded = min(1.0, math.pi / math.sqrt(3 * f.covariance[YAW, YAW]))  # a uniform angle
    for row in range(3):
        store(state.position_covariance[row], 0, vector(f.covariance[POSITION + row], POSITION))
        state.position_covariance[row, row] += _guess_variance(f) * (row < 2)
        store(state.position_orientation_covariance[row], 0, (0.0, 0.0, bounded * f.covariance[POSITION + row, YAW]))
        state.orientation_covariance[row, 2] = state.orientation_covariance[2, row] = 0.0
    state.orientation_covariance[2, 2] = bounded**2 * f.covariance[YAW, YAW] if f.oriented else math.pi**2 / 3
    for axis in range(3):
        state.orientation_variance[axis] = state.orientation_covariance[axis, axis]
