from dataclasses import replace

import numpy as np
import pytest
from ideal_steps import Motion, corridors, leg, new_estimator, rest

from rio_ros.core.estimation import platforms
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.core.simulation import simulate_walk

DRIVE = {"speed": 8, "bounce": 0.2}


def estimator_for(legs):
    """A phone calibrates its own gyro, so less bias is expected of it than of a vehicle's."""
    return new_estimator(platforms.RIGID if any(part[0, 0] == DRIVE["speed"] for part in legs) else platforms.CARRIED)


def errors(legs, **how):
    motion = Motion(legs, **how)
    return motion.yaw_error(motion.follow(estimator_for(legs)))


def last_minute(error):
    return abs(error[-1] - error[-1200])


@pytest.mark.parametrize("bias", [(0, 0, 0.3), (0.2, 0.1, -0.45), (1.5, -1, 1.2)])
def test_corridors_reveal_the_bias(bias):
    error = errors(corridors(4), bias=bias)
    assert last_minute(error) < 2
    assert abs(error[-1]) < 0.15 * abs(bias[2]) * 344


def test_a_calibrated_gyro_is_left_alone():
    assert np.abs(errors(corridors(4))).max() < 2


@pytest.mark.parametrize(
    "legs",
    [
        [leg(300, turn=1800)],
        [leg(300, turn=90, **DRIVE)],
        [leg(300, turn=90, speed=1, bounce=0.2)],
        [leg(3, turn=turn, speed=0.5, bounce=0.3) for turn in (70, -68) * 40],
    ],
    ids=["circle", "motorway", "robot's arc", "slalom"],
)
def test_real_curves_are_not_bent(legs):
    assert np.abs(errors(legs)).max() < 8


def test_a_running_track_is_bent_little():
    assert np.abs(errors([leg(60), leg(82, turn=180)] * 4)).max() < 20  # of 720


@pytest.mark.parametrize("roll", [0, 90, 180])
def test_rest_measures_the_bias_for_any_later_attitude(roll):
    error = errors([rest(4), leg(200, turn=500, roll=roll, **DRIVE)], bias=(1, -2, 3))
    assert abs(error[-1] - error[400]) < 3


def test_a_late_rest_takes_back_earlier_drift_once_under_way():
    error = errors([leg(30, **DRIVE), rest(30), leg(20, **DRIVE)], bias=(0, 0, 0.4))
    assert error[600] > 11
    assert abs(error[-1]) < 4


def test_tilt_shows_a_large_bias_before_the_device_is_turned_over():
    assert last_minute(errors([leg(40, **DRIVE), leg(61, roll=90, **DRIVE)], bias=(0, 2, 0))) < 10


def test_a_quiet_slow_turn_is_not_rest():
    cruising = [leg(100, turn=100, quiet=True, **DRIVE)]
    on_the_spot = [rest(6), leg(20, turn=30, speed=0, bounce=0, quiet=True), rest(20)]
    assert np.abs(errors(cruising)).max() < 1
    assert np.abs(errors(on_the_spot)).max() < 1


def test_a_wrong_first_rest_is_outlived():
    assert last_minute(errors([leg(6, turn=9, speed=0, bounce=0, quiet=True), rest(120)])) < 0.5


def noisy(time):
    return np.random.default_rng(1).normal(0, 0.3, len(time))


@pytest.mark.parametrize(
    "driver",
    [
        noisy,
        lambda time: noisy(time) + 70 * (time // 50),
        lambda time: noisy(time) + 40 * np.exp(-(((time - 260) / 3) ** 2)),
        lambda time: np.where(time % 60 < 10, np.nan, noisy(time)),
    ],
    ids=["sound", "jumps", "passes a magnet", "comes and goes"],
)
def test_the_drivers_yaw_reveals_the_bias(driver):
    error = errors([leg(300, turn=400, **DRIVE)], bias=(0, 0, 0.8), driver=driver)
    assert last_minute(error) < 3  # of 48
    assert abs(error[-1]) < 20  # of 240


def test_a_disturbed_driver_is_ignored():
    error = errors([leg(300, **DRIVE)], driver=lambda time: 40 * np.sin(time / 3) + 30 * np.sin(time / 11))
    assert np.abs(error).max() < 5


def test_rest_and_corridors_overrule_a_drifting_driver():
    assert np.abs(errors([rest(6), leg(300, **DRIVE)], driver=lambda time: 0.5 * time)).max() < 8  # of 150
    assert last_minute(errors(corridors(4), driver=lambda time: 0.3 * time)) < 3  # of 18


@pytest.mark.parametrize("legs", [corridors(3), [leg(250, **DRIVE)]], ids=["walk", "drive"])
def test_the_yaw_variance_covers_the_error(legs):
    motion = Motion(legs, bias=(0.1, 0.2, 0.3))
    states = motion.follow(estimator_for(legs))
    assert np.mean(np.radians(motion.yaw_error(states)) ** 2 < 4 * states["orientation_variance"][:, 2]) > 0.85


def test_the_yaw_never_jumps():
    assert np.abs(np.diff(errors([leg(100, **DRIVE), rest(30)], bias=(0, 0, 2)))).max() < 0.3


def test_a_large_bias_is_reported_and_taken_from_the_angular_velocity():
    report = Report()
    states = Motion([rest(10)], bias=(1, 0, 2)).follow(new_estimator(report=report))
    assert "2.2°/s" in report.notices["gyro_bias"].message
    assert np.abs(states["angular_velocity"][-100:].mean(axis=0)).max() < 5e-4


def test_a_biased_walk_keeps_its_heading_through_the_whole_odometer(model):
    corners = [(start, 90) for start in range(20, 220, 20)]
    samples = simulate_walk(240, rate=100, rest_s=-2, corners=corners)[0]
    clean = replay(Odometer(model), samples)
    biased = replay(Odometer(model), replace(samples, gyro=samples.gyro + np.radians([0.2, -0.2, 0.35])))
    turn = planar(biased["velocity"][-200:].sum(axis=0)) / planar(clean["velocity"][-200:].sum(axis=0))
    assert abs(np.angle(turn, deg=True)) < 15  # of 84


def test_a_pause_in_the_hand_shows_a_bias_but_a_turn_on_the_spot_does_not():
    assert last_minute(errors([leg(40, speed=0), leg(70, bounce=0)], bias=(0.3, 0, 0.6))) < 18  # of 36
    assert np.abs(errors([leg(60, speed=0, turn=180), leg(70, **DRIVE)])).max() < 1
