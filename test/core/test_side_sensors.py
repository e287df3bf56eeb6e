"""Wheels, barometer and magnetometer, through the whole odometer."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from test_filter import ALL_STATES, BUT_GYRO, NUDGE, busy, nudged

from rio_ros import Odometer, RioError
from rio_ros.core.estimation.measurements import height, magnetic_heading, wheel_speed
from rio_ros.core.odometer import replay
from rio_ros.core.simulation import eased, sense, simulate_drive, simulate_walk

DRIVE, PLACES, ATTITUDES = simulate_drive(rate=100)
TIME = DRIVE.time[::10]  # of each sensor
SPEED = Rotation.from_quat(ATTITUDES).inv().apply(np.gradient(PLACES, DRIVE.time, axis=0))[::10, 0].round(3)
EARTH, HARD_IRON = np.array([0, 20e-6, -44e-6]), np.array([30e-6, -45e-6, 10e-6])


def noise(sigma, *shape):
    return np.random.default_rng(0).normal(0, sigma, shape)


def pressure(heights):
    return 101_000 * np.exp(-heights / 8581) + noise(1.5, len(heights))


def field(attitudes, earth=EARTH):
    return Rotation.from_quat(attitudes).inv().apply(earth) + HARD_IRON + noise(0.3e-6, len(attitudes), 3)


SOUND = {"wheels": SPEED, "barometer": pressure(0 * TIME), "magnetometer": field(ATTITUDES[::10])}


def follow(sensor, values, samples=DRIVE, time=TIME, model="vehicle"):
    odometer = Odometer(model, adaptation="off")
    if sensor:
        odometer.observe(sensor, time, values)
    return replay(odometer, samples), odometer.report.notices


def between(start_s, end_s, time=TIME):
    return (time >= start_s) & (time < end_s)


def distance(positions):
    return np.linalg.norm(np.diff(positions[:, :2], axis=0), axis=1).sum()


def distance_error(states, places=PLACES):
    return distance(states["position"][::20]) / distance(places[::100]) - 1


@pytest.mark.parametrize(
    ("predict", "indices", "tolerance"),
    [
        (lambda f, rows: wheel_speed.predict(f, rows)[0], BUT_GYRO, 0.1),
        (lambda f, rows: height.predict(f), ALL_STATES, 1e-4),
        (lambda f, rows: magnetic_heading.predict(f, rows[-1]), ALL_STATES, 0.01),
    ],
)
def test_a_jacobian_matches_finite_differences(predict, indices, tolerance):
    f, rows = busy()
    rows["wheel_age_s"] = 0.5
    value = predict(f, rows)
    jacobian = f.jacobian[indices].copy()
    differences = [(predict(nudged(f, index), rows) - value) / NUDGE for index in indices]
    np.testing.assert_allclose(differences, jacobian, atol=tolerance, rtol=tolerance / 2)


@pytest.mark.parametrize("seed", range(3))
def test_wheels_give_the_distance_at_any_mounting(seed):
    turn = Rotation.random(1, seed)[0]
    samples = replace(DRIVE, gyro=turn.apply(DRIVE.gyro), accel=turn.apply(DRIVE.accel))
    states, notices = follow("wheels", SPEED, samples, model="auto")
    assert abs(distance_error(states)) < 0.015 and states["aided"][200:].all()
    assert not [kind for kind in notices if kind.startswith("wheels")]


@pytest.mark.parametrize("speed", [0.1, -0.3])
def test_wheels_move_a_robot_that_is_too_smooth_to_feel(speed):
    samples, places, _ = simulate_drive(50, 100, speeds=[(5, speed)], corners=[(20, 90)], roughness=0)
    wheels = speed * eased((samples.time[::10] - 5) / 6)
    assert abs(distance_error(follow("wheels", wheels, samples, samples.time[::10])[0], places)) < 0.05


def test_turns_show_the_scale():
    corners = [(start, 120 * (-1) ** (start // 20)) for start in range(12, 230, 10)]
    samples, _, _ = simulate_drive(240, 100, speeds=[(3, 8.0)], corners=corners)
    time = samples.time[::10]
    states, notices = follow("wheels", 1.06 * 8 * eased((time - 3) / 6) + noise(0.01, len(time)), samples, time)
    assert 1.015 < states["wheel_scale"][-1] < 1.07 and "high" in notices["wheels_scale"].message


@pytest.mark.parametrize("factor", [0.0, 2.0])
def test_slip_is_named_and_ridden_through(factor):
    states, notices = follow("wheels", np.where(between(21, 26), factor, 1) * SPEED)
    trusting = 5 * 8.0
    assert abs(distance_error(states)) * distance(PLACES) < trusting / 5 and notices["wheels_slip"].warning
    slipping = states["time"][states["wheel_verdict"] == wheel_speed.SLIP]
    assert slipping[[0, -1]] == pytest.approx([21.5, 26.2], abs=0.5)


def test_the_end_of_a_spin_that_crept_in_is_not_taken_for_slip():
    samples = simulate_drive(rate=100, speeds=[(3, 1.0)], roughness=0.5)[0]
    wheels = eased((TIME - 3) / 6) + between(40, 48) * (TIME - 40) / 8 + noise(0.01, len(TIME))
    states, _ = follow("wheels", wheels, samples)
    assert np.linalg.norm(states["velocity"][50 * 20 : 53 * 20, :2], axis=1).mean() == pytest.approx(1, abs=0.2)


def test_wheels_that_spin_on_a_parked_vehicle_move_nothing():
    samples = simulate_drive(rate=100, speeds=[(0, 0.0)], corners=[])[0]
    states, notices = follow("wheels", between(20, 60) * (2 + noise(0.02, len(TIME))), samples)
    assert np.abs(states["position"]).max() < 0.1 and "wheels_slip" in notices


def test_a_twist_that_is_never_filled_in_changes_nothing():
    states, notices = follow("wheels", 0 * SPEED)
    np.testing.assert_array_equal(states["position"], follow(None, None)[0]["position"])
    assert "wheels_frozen" in notices


@pytest.mark.parametrize("sensor", SOUND)
@pytest.mark.parametrize("fault", ["silent", "frozen", "wild", "nan"])
def test_a_broken_sensor_is_named_and_does_no_harm(sensor, fault):
    values, after = SOUND[sensor].copy(), TIME >= 25
    if fault == "wild":
        values[after] += noise({"wheels": 20, "barometer": 3000, "magnetometer": 3e-4}[sensor], *values[after].shape)
    else:
        values[after] = np.nan if fault == "nan" else values[after][0]
    kept = ~after | (fault != "silent")
    states, notices = follow(sensor, values[kept], time=TIME[kept])
    assert notices[f"{sensor}_{fault.replace('nan', 'wild')}"].warning
    alone = follow(None, None)[0]
    assert abs(distance_error(states)) < abs(distance_error(alone)) + 0.03
    assert np.abs(states["position"][:, 2]).max() < np.abs(alone["position"][:, 2]).max() + 1


def live(sensor, delay_s):
    odometer, states = Odometer("vehicle"), []
    for start in range(0, len(DRIVE), 7):
        samples = DRIVE[start : start + 7]
        due = between(start / 100 - delay_s, (start + 7) / 100 - delay_s)
        odometer.observe(sensor, TIME[due], SOUND[sensor][due])
        states.append(odometer.push(samples))
    return np.concatenate([*states, odometer.finish()]), odometer.report.notices


@pytest.mark.parametrize("sensor", SOUND)
def test_live_equals_offline(sensor):
    offline = follow(sensor, SOUND[sensor])[0]["position"]
    np.testing.assert_allclose(live(sensor, 0.1)[0]["position"], offline, atol=1e-3)
    assert np.abs(offline - follow(None, None)[0]["position"]).max() > 0.01


def test_late_wheels_count_for_their_own_time_and_later_ones_are_named():
    states, notices = live("wheels", 1.0)
    assert abs(distance_error(states)) < 0.015 and "wheels_slip" not in notices
    states, notices = live("wheels", 3.0)
    assert notices["wheels_late"].warning and not states["aided"].any()


@pytest.mark.parametrize("unit", [1, 100])
def test_the_height_follows_stairs_but_neither_doors_nor_weather(unit):
    samples = simulate_walk(240, 50)[0]
    time = samples.time[::5]
    stairs, weather = 4 * ((time - 60) / 20).clip(0, 1), 0.006 * time
    doors = 3 * eased(time - 120) - 4 * between(170, 171.5, time)
    states, notices = follow("barometer", pressure(stairs + weather + doors) / unit, samples, time, "pedestrian")
    assert np.abs(states["position"][:, 2] - np.interp(states["time"], time, stairs)).max() < 0.7
    assert "barometer_jump" in notices and ("barometer_unit" in notices) == (unit != 1)


def test_wind_does_not_move_the_height_but_stairs_still_do():
    samples = simulate_walk(120, 50)[0]
    time = samples.time[::5]
    gusts = noise(0.35, len(time)) + 1.5 * np.exp(-(((time - 30) / 2) ** 2))
    states, _ = follow("barometer", pressure(4 * ((time - 60) / 20).clip(0, 1) + gusts), samples, time, "pedestrian")
    heights = states["position"][:, 2]
    assert np.abs(heights[:1200]).max() < 0.8 and heights[-1] == pytest.approx(4, abs=0.8)


@pytest.mark.parametrize("model", ["pedestrian", "vehicle", "foot"])
def test_the_height_follows_a_lift(model):
    velocity = np.outer(1.5 * (eased((DRIVE.time - 20) / 2.5) - eased((DRIVE.time - 40) / 2.5)), [0, 0, 1])
    samples = sense(DRIVE.time, velocity, Rotation.identity(len(velocity)), np.random.default_rng(0))
    states, _ = follow("barometer", pressure(velocity[:, 2].cumsum()[::10] / 100), samples, model=model)
    alone = follow(None, None, samples, model=model)[0]
    assert states["position"][-1] == pytest.approx([*alone["position"][-1, :2], 30], abs=0.6)


def test_the_compass_bounds_the_drift_despite_hard_iron_and_passing_steel():
    corners = [(start, 37 + start % 50) for start in range(10, 400, 9)]
    samples, _, attitudes = simulate_walk(400, 50, corners=corners)
    drifting = replace(samples, gyro=samples.gyro + np.outer(samples.time > 30, [0, 0, np.radians(0.25)]))
    time = samples.time[::3]
    values = field(attitudes[::3], EARTH + np.outer(between(200, 210, time), [25e-6, 0, 10e-6]))

    def drift(states):
        true = Rotation.from_quat(attitudes[samples.time.searchsorted(states["time"]).clip(max=len(samples) - 1)])
        yaw = np.unwrap((Rotation.from_quat(states["orientation"]) * true.inv()).as_euler("ZYX")[:, 0])
        return np.degrees(np.ptp(yaw[2000:]))

    states, notices = follow("magnetometer", values, drifting, time, "pedestrian")
    assert drift(states) < min(20, drift(follow(None, None, drifting, model="pedestrian")[0]) / 3)
    assert "At 200" in notices["magnetometer_disturbed"].message


def test_bad_calls_are_refused():
    with pytest.raises(RioError, match="Choose from wheels"):
        Odometer().observe("sonar", [0], [1])
    with pytest.raises(RioError, match=r"Give \(N,\) and \(N, 3\)"):
        Odometer().observe("magnetometer", TIME, SOUND["magnetometer"].T)
    with pytest.raises(RioError, match="cannot use wheels"):
        Odometer("foot").observe("wheels", TIME, SPEED)
