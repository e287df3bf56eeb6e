"""The filter's mathematics: Jacobians against finite differences, and consistency under known noise."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from ideal_steps import Motion, leg, new_estimator, rest, steps_of
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import STEP_S
from rio_ros.core.estimation import platforms, propagation, state, update
from rio_ros.core.estimation.measurements import (
    contact,
    dominant_directions,
    gravity,
    learned_speed,
    level_floor,
    network_velocity,
    no_slip,
    teacher,
    zero_rate,
)
from rio_ros.core.estimation.measurements import rest as zero_velocity
from rio_ros.core.estimation.state import ATTITUDE, GYRO_BIAS, NETWORK_ERROR, STATES, VELOCITY

NUDGE = 1e-6


def busy():
    """A filter in mid-turn with no state at zero, and the steps behind it. Kernels run as plain Python here."""
    random, motion, estimator = np.random.default_rng(0), Motion([leg(2, 6, turn=6, roll=30)]), new_estimator()
    rows = motion.rows
    estimator.push(rows)
    f = np.array([estimator.filter])[0]
    f.nominal[GYRO_BIAS:] = random.normal(0, 0.01, STATES - GYRO_BIAS)
    f.nominal[state.LEVER_ARM : state.LEVER_ARM + 3] = 0.3, -0.2, 0.5
    f.mounting, f.aided_s = Rotation.from_rotvec([0.1, 0.2, 0.4]).as_quat(), 1.0
    rows["teacher_age_s"], rows["speed"], rows["speed_sigma"] = 1.0, np.linalg.norm(f.nominal[3:6]) * 0.9, 0.3
    return f, rows


def nudged(f, index):
    moved = np.array([copy.deepcopy(f)])[0]
    moved.correction = NUDGE * np.eye(STATES)[index]
    state.inject(moved)
    moved.angular_velocity = moved.angular_velocity - moved.correction[GYRO_BIAS : GYRO_BIAS + 3]
    return moved


ALL_STATES = range(STATES)
# Errors of attitude turn the velocity with them, so those that are measured against the body leave attitude out.
BUT_ATTITUDE = [index for index in ALL_STATES if not ATTITUDE <= index < ATTITUDE + 3]
BUT_GYRO = [index for index in ALL_STATES if index != state.GYRO_SCALE and not GYRO_BIAS <= index < GYRO_BIAS + 3]
MEASUREMENTS = {
    "network": (lambda f, rows: network_velocity.predict(f, rows[-1], 1), BUT_ATTITUDE, 1e-4),
    "rest": (lambda f, rows: zero_velocity.predict(f, 0), BUT_ATTITUDE, 1e-4),
    "zero rate": (lambda f, rows: zero_rate.predict(f, 2), ALL_STATES, 1e-4),
    "floor": (lambda f, rows: level_floor.predict(f), ALL_STATES, 1e-4),
    "gravity x": (lambda f, rows: gravity.predict(f, rows[-1], 0), ALL_STATES, 0.01),
    "gravity y": (lambda f, rows: gravity.predict(f, rows[-1], 1), ALL_STATES, 0.01),
    "directions": (lambda f, rows: dominant_directions.predict(f, 0.2), BUT_GYRO, 1e-4),
    "contact": (lambda f, rows: contact.predict(f, 0), ALL_STATES, 1e-4),
    "sideways": (lambda f, rows: no_slip.predict(f, 1), ALL_STATES, 1e-4),
    "upward": (lambda f, rows: no_slip.predict(f, 2), ALL_STATES, 1e-4),
    "speed": (lambda f, rows: learned_speed.predict(f, rows[-1], 1.0)[0], ALL_STATES, 0.1),
    "teacher x": (lambda f, rows: teacher.predict(f, rows, 0), BUT_GYRO, 0.1),
    "teacher y": (lambda f, rows: teacher.predict(f, rows, 1), BUT_GYRO, 0.1),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_jacobian_matches_finite_differences(name):
    (predict, indices, tolerance), (f, rows) = MEASUREMENTS[name], busy()
    value = predict(f, rows)
    jacobian = f.jacobian[indices].copy()
    differences = [(predict(nudged(f, index), rows) - value) / NUDGE for index in indices]
    assert np.abs(jacobian).max() >= 0.5
    np.testing.assert_allclose(differences, jacobian, atol=tolerance, rtol=tolerance / 2)


def error_between(moved, f):
    error = moved.nominal - f.nominal
    turn = Rotation.from_quat(moved.attitude) * Rotation.from_quat(f.attitude).inv()
    error[ATTITUDE : ATTITUDE + 3] = turn.as_rotvec()
    error[VELOCITY : VELOCITY + 3] = moved.nominal[3:6] - turn.apply(f.nominal[3:6].copy())
    return error


def test_the_transition_matches_finite_differences():
    f, rows = busy()
    moved = [nudged(f, index) for index in ALL_STATES]
    for each in (f, *moved):
        propagation.propagate(each, rows[-1])
    f.covariance = np.eye(STATES)
    propagation.transition(f, rows[-1])
    differences = np.transpose([error_between(each, f) / NUDGE for each in moved])
    assert np.abs(f.covariance - np.eye(STATES)).max() > 0.4
    np.testing.assert_allclose(differences, f.covariance, atol=2e-3, rtol=0.02)


def winding(random, count):
    """Attitudes and velocities of a vehicle that speeds up from rest and weaves."""
    time = STEP_S * np.arange(count + 1)
    moving = np.clip((time - 3) / 4, 0, 1) ** 2
    course = np.cumsum(moving * 0.3 * np.sin(time / 2.5 + random.uniform(0, 6))) * STEP_S
    speed = moving * (5 + np.sin(time / 3))
    return Rotation.from_euler("z", course[:, None]), np.stack(
        [speed * np.cos(course), speed * np.sin(course), 0 * time], 1
    )


def corrupted(random, platform, count):
    """Steps with just the errors that the filter expects, and the true positions and mean velocities."""
    rows = steps_of(*winding(random, count))
    true = rows["velocity"].copy()
    sigma, keep = 0.2, 1 - STEP_S / network_velocity.ERROR_MEMORY_S
    fading = [random.normal(size=3)]
    for _ in range(count - 1):
        fading.append(keep * fading[-1] + np.sqrt(1 - keep**2) * random.normal(size=3))
    white = network_velocity.WHITE_SHARE * random.normal(size=(count, 3))
    rows["velocity"] = true + sigma * (network_velocity.FADING_SHARE * np.array(fading) + white)
    rows["velocity_variance"] = sigma**2
    bias = [0, 0, random.normal(0, platform.gyro_bias_sigma)]
    rows["increments"][:, :3] += STEP_S * np.array(bias) + random.normal(
        0, platform.gyro_noise * STEP_S**0.5, (count, 3)
    )
    noise = random.normal(0, platform.accel_noise * STEP_S**0.5, (count, 3)) + STEP_S * random.normal(0, 0.15, 3)
    rows["increments"][:, 3:9] += np.hstack([noise, noise / 2])
    return rows, STEP_S * true.cumsum(axis=0), true


QUIET = replace(platforms.RIGID, accel_noise=0.1, network_noise=0.0, turn_noise=0.0, scale_sigma=1e-6, catch_up=10.0)


def test_errors_are_as_large_as_the_covariance_says():
    """The mean normalised estimation error squared (NEES) of a consistent filter is 1 for each dimension."""
    random, position, heading = np.random.default_rng(1), [], []
    for _ in range(60):
        rows, true, _ = corrupted(random, QUIET, 900)
        last = new_estimator(QUIET).push(rows)[-1]
        miss = (last["position"] - true[-1])[:2]
        position.append(miss @ np.linalg.solve(last["position_covariance"][:2, :2], miss) / 2)
        turn = Rotation.from_quat(last["orientation"]) * Rotation.from_quat(rows["level"][-1]).inv()
        heading.append(turn.as_rotvec()[2] ** 2 / last["orientation_variance"][2])
    assert 0.65 < np.mean(position) < 1.4
    assert 0.55 < np.mean(heading) < 1.5


def test_innovations_are_as_large_as_the_covariance_says():
    """The same holds for the normalised innovation squared (NIS)."""
    random, surprises, estimator = np.random.default_rng(2), [], new_estimator(QUIET)
    rows, platform = corrupted(random, QUIET, 6000)[0], QUIET.record()[0]
    for start in range(0, len(rows) - 20, 20):
        estimator.push(rows[start : start + 20])
        f, step = np.array([estimator.filter])[0], rows[start + 20]
        propagation.propagate(f, step)
        propagation.add_process_noise(f, step, platform)
        for axis in range(3):
            state.fade(f, NETWORK_ERROR + axis, 1 - STEP_S / network_velocity.ERROR_MEMORY_S, 1.0)
        noise = network_velocity.WHITE_SHARE**2 * step.velocity_variance[0]
        surprises.append(network_velocity.predict(f, step, 0) ** 2 / (update.predicted_variance(f) + noise))
    assert 0.75 < np.mean(surprises) < 1.25


def test_the_pose_is_the_integral_of_the_twist_also_at_rest_after_a_new_bias():
    states = Motion([leg(60, turn=200), rest(40), leg(30)], bias=(0, 0, 0.3)).follow()
    attitude = Rotation.from_quat(states["orientation"])
    turned = (attitude[1:] * attitude[:-1].inv()).as_rotvec()[:, 2].cumsum()
    told = STEP_S * attitude.apply(states["angular_velocity"])[1:, 2].cumsum()
    assert np.degrees(np.abs(turned - told).max()) < 0.1
    assert np.degrees(np.ptp(turned[1300:1990])) < 0.1
