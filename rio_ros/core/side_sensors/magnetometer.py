"""From the magnetic field to the direction of north in the heading-agnostic frame.

A reading is the Earth's field, which is fixed in the world, plus the hard iron, which turns with the body. A small
linear Kalman filter tells them apart as the body turns. A field that the two do not explain is disturbed.
"""

import math

import numpy as np

from rio_ros.core.arrays import DEGREE, STEP_S, Array
from rio_ros.core.compiled import compiled, kernel
from rio_ros.core.estimation.history import KEPT_STEPS
from rio_ros.core.estimation.state import Record
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Notice
from rio_ros.core.side_sensors.schedule import record
from rio_ros.core.side_sensors.sensor import OWN_TROUBLE, Sensor
from rio_ros.core.vectors import (
    UP,
    Quaternion,
    Vector,
    add,
    cross,
    dot,
    from_rotation_vector,
    inverse,
    multiply,
    norm,
    quaternion,
    rotate,
    scaled,
    store,
    subtract,
    to_rotation_vector,
    unit,
    vector,
)

DISTURBED = OWN_TROUBLE
FIELD, HARD_IRON, STATES = 0, 3, 6  # in µT: in the heading-agnostic frame, and in the body's
FIELD_SIGMA, HARD_IRON_SIGMA = 50.0, 100.0
HARD_IRON_WALK, FIELD_WALK = 0.02, 0.05  # µT/√s
YAW_WALK = 1 * DEGREE  # rad/√s, of that frame
NOISE, NOISE_MEMORY_S = 1.5, 0.5  # µT and s
LAG_S = 0.03  # by which its stamps may differ from the IMU's
OUTLIER = 3.0  # sigmas
PAUSE_S = 2.0  # after an outlier
LOST_S = 20.0  # of outliers, after which it is the estimate that is wrong
UNSTEADY = 1.4  # µT RMS of the field's strength; the open air gives less, and buildings more
ALARM_S, ALL_CLEAR_S = 3.0, 60.0  # the memories with which that rises and falls
PROBATION_S = 15.0
LARGEST_DOUBT = 10 * DEGREE  # that the hard iron may leave
WEAKEST = 5.0  # µT: the level field is stronger than this outside the polar regions

COMPASS = record(
    [
        ("nominal", "f8", STATES),
        ("covariance", "f8", (STATES, STATES)),
        ("gain", "f8", STATES),
        ("attitudes", "f8", (KEPT_STEPS, 4)),  # a ring
        ("steps", "i8"),
        ("excess", "f8"),  # µT of strength over the expected, in the last second
        ("sound_s", "f8"),  # for which the field has been strong, steady and told apart from the hard iron
        ("unrest", "f8"),  # µT², the recent mean square of that
        ("clean_s", "f8"),  # since the latest outlier
        ("lost_s", "f8"),  # by which outliers have outlasted the rest
        ("started", "?"),
    ]
)


class Magnetometer(Sensor):
    name, width = "magnetometer", 3
    sizes = (3e-6, 3e-3)  # T
    other_units = {"µT": 1e-6, "gauss": 1e-4, "nT": 1e-9}  # noqa: RUF012
    least_scatter, wild_scatter = 0.3e-6, 60e-6
    events = {  # noqa: RUF012
        DISTURBED: Notice("disturbed", "The magnetic field is disturbed, as near steel, and is ignored meanwhile.")
    }

    def restart(self, *, new_track: bool) -> None:
        super().restart(new_track=new_track)
        if new_track:
            self._compass = np.zeros(1, COMPASS)
        compass = self._compass[0]
        compass.steps = 0
        _forget(compass, FIELD, FIELD_SIGMA)  # the frame has a new yaw

    def _fill(self, due: Array, steps: Steps, rows: Array) -> None:
        north = np.zeros((len(due), 2))
        follow(self._compass, due, np.ascontiguousarray(steps.orientation), north)
        rows["north"], rows["north_sigma"] = north.T


@compiled
def follow(compasses: Array, due: Array, attitudes: Array, north: Array) -> None:
    """Fills `north` with its angle and sigma where it shows, and marks the disturbed steps in `due`."""
    compass = compasses[0]
    for row in range(len(due)):
        step = due[row]
        store(compass.attitudes[compass.steps % KEPT_STEPS], 0, quaternion(attitudes[row]))
        compass.steps += 1
        if step.taken and step.age_s / STEP_S + 2 < compass.steps:
            north[row, 0], north[row, 1] = _measure(compass, step)
        if not step.trouble and (compass.clean_s < 0 or compass.unrest > UNSTEADY**2):
            step.trouble = DISTURBED


@kernel
def _measure(compass: Record, step: Record) -> tuple[float, float]:
    attitude, rate = _attitude_then(compass, step.age_s)
    reading, span_s = scaled(vector(step.value), 1e6), min(step.span_s, 1.0)
    if not compass.started or compass.lost_s > LOST_S:
        _forget(compass, FIELD, FIELD_SIGMA)
        _forget(compass, HARD_IRON, max(HARD_IRON_SIGMA, norm(reading)))
        compass.started, compass.lost_s = True, 0.0
    _drift(compass, step.span_s)
    field = rotate(attitude, subtract(reading, vector(compass.nominal, HARD_IRON)))
    noise = NOISE**2 + (LAG_S * rate * norm(vector(compass.nominal, FIELD))) ** 2
    if _is_outlier(compass, attitude, field, noise, span_s):
        return 0.0, 0.0
    for axis in range(3):
        _update(compass, attitude, reading, axis, noise * max(NOISE_MEMORY_S / span_s, 1.0))

    level = math.hypot(compass.nominal[FIELD], compass.nominal[FIELD + 1])
    doubt = _doubt_across(compass, attitude) / level**2
    sound = level > WEAKEST and doubt < (LARGEST_DOUBT * level) ** 2 and compass.unrest < UNSTEADY**2
    compass.sound_s = compass.sound_s + span_s if sound else 0.0
    if compass.sound_s < PROBATION_S:
        return 0.0, 0.0
    return math.atan2(field[1], field[0]), math.sqrt(doubt + compass.unrest + NOISE**2) / level


@kernel
def _is_outlier(compass: Record, attitude: Quaternion, field: Vector, noise: float, span_s: float) -> bool:
    """The other readings show how steady the field's strength is, which errors of tilt and timing do not change."""
    miss, variance = subtract(field, vector(compass.nominal, FIELD)), 0.0
    for axis in range(3):
        variance += _predicted_variance(compass, attitude, axis) + noise
    outlier = dot(miss, miss) > OUTLIER**2 * variance
    compass.lost_s = max(compass.lost_s + (span_s if outlier else -span_s), 0.0)
    compass.clean_s = -PAUSE_S if outlier else compass.clean_s + span_s
    if compass.clean_s < 0:
        return True
    excess = (norm(field) - norm(vector(compass.nominal, FIELD))) * math.sqrt(3 * noise / variance)
    compass.excess += span_s * (excess - compass.excess)
    rise = compass.excess**2 - compass.unrest
    compass.unrest += span_s / (ALARM_S if rise > 0 else ALL_CLEAR_S) * rise
    return False


@kernel
def _doubt_across(compass: Record, attitude: Quaternion) -> float:
    """The hard iron's variance across the level field, times the square of that field."""
    across = rotate(inverse(attitude), cross(UP, vector(compass.nominal, FIELD)))
    doubt = 0.0
    for axis in range(3):
        doubt += across[axis] * dot(vector(compass.covariance[HARD_IRON + axis], HARD_IRON), across)
    return doubt


@kernel
def _attitude_then(compass: Record, age_s: float) -> tuple[Quaternion, float]:
    """With the rate of turn in rad/s."""
    back = int(age_s / STEP_S)
    later = quaternion(compass.attitudes[(compass.steps - 1 - back) % KEPT_STEPS])
    earlier = quaternion(compass.attitudes[(compass.steps - 2 - back) % KEPT_STEPS])
    turn = to_rotation_vector(multiply(inverse(later), earlier))
    return multiply(later, from_rotation_vector(scaled(turn, age_s / STEP_S - back))), norm(turn) / STEP_S


@kernel
def _forget(compass: Record, start: int, sigma: float) -> None:
    for state in range(start, start + 3):
        for other in range(STATES):
            compass.covariance[state, other] = compass.covariance[other, state] = 0.0
        compass.nominal[state], compass.covariance[state, state] = 0.0, sigma**2


@kernel
def _drift(compass: Record, span_s: float) -> None:
    """The frame's yaw drifts with the gyro, which turns the field in it."""
    swing = scaled(cross(UP, vector(compass.nominal, FIELD)), YAW_WALK)
    for row in range(3):
        compass.covariance[FIELD + row, FIELD + row] += FIELD_WALK**2 * span_s
        compass.covariance[HARD_IRON + row, HARD_IRON + row] += HARD_IRON_WALK**2 * span_s
        for column in range(3):
            compass.covariance[FIELD + row, FIELD + column] += swing[row] * swing[column] * span_s


@kernel
def _predicted_variance(compass: Record, attitude: Quaternion, axis: int) -> float:
    """Of a reading along one of the frame's axes. It leaves P Hᵀ in `compass.gain`."""
    in_body = rotate(inverse(attitude), unit(axis))
    for state in range(STATES):
        row = compass.covariance[state]
        compass.gain[state] = row[FIELD + axis] + dot(vector(row, HARD_IRON), in_body)
    return float(compass.gain[FIELD + axis] + dot(vector(compass.gain, HARD_IRON), in_body))


@kernel
def _update(compass: Record, attitude: Quaternion, reading: Vector, axis: int, noise: float) -> None:
    expected = add(vector(compass.nominal, FIELD), rotate(attitude, vector(compass.nominal, HARD_IRON)))
    innovation = rotate(attitude, reading)[axis] - expected[axis]
    variance = _predicted_variance(compass, attitude, axis) + noise
    for row in range(STATES):
        compass.nominal[row] += compass.gain[row] * innovation / variance
        for column in range(STATES):
            compass.covariance[row, column] -= compass.gain[row] * compass.gain[column] / variance
