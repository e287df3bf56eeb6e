from dataclasses import replace

import numpy as np
import pytest
from damage import TILT, beginnings, check, flags, joined, mounted, shifted, short_walk, with_values
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import GRAVITY
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import eased, sense, simulate_walk
from rio_ros.core.validation.mirrored import inverted
from rio_ros.core.validation.sensors import NOTICES
from rio_ros.core.validation.settings import INVERTIBLE

WALK = replace(short_walk(duration_s=20), orientation=None)


def waved(duration_s=30):
    """Turned about all three axes, after 2 s at rest."""
    time = np.arange(100 * duration_s) / 100
    angles = eased(time - 2)[:, None] * np.sin(time[:, None] * [0.7, 1.1, 1.6])
    return sense(time, np.zeros((len(time), 3)), Rotation.from_euler("ZYX", angles), np.random.default_rng(0))


def drive(rate=100, noise=0.0, vibration=0.0):
    """Level: stands, speeds up, cruises, takes a long bend and stops. Any vibration lasts only while it speeds up."""
    time, random = np.arange(40 * rate) / rate, np.random.default_rng(0)
    speed = 10 * (eased((time - 3) / 6) - eased((time - 30) / 6))
    gyro, accel = np.zeros((2, len(time), 3))
    gyro[:, 2] = 0.2 * (eased(time - 15) - eased(time - 25))
    accel[:] = np.c_[np.gradient(speed, time), speed * gyro[:, 2], np.full(len(time), GRAVITY)]
    size = (noise + vibration * ((time > 3) & (time < 9)))[:, None]
    return Samples(
        time, gyro + size * random.normal(0, 0.05, gyro.shape), accel + size * random.normal(size=accel.shape)
    )


def quantised(samples, gyro_step, accel_step):
    gyro, accel = np.round(samples.gyro / gyro_step) * gyro_step, np.round(samples.accel / accel_step) * accel_step
    return replace(samples, gyro=gyro, accel=accel)


@pytest.mark.parametrize("sensor", ["gyro", "accel"])
@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 1], [0, 1, 2]])
@pytest.mark.parametrize("dead", [False, True])
def test_a_stuck_sensor_is_flagged_and_named_while_it_lasts(sensor, axes, dead):
    stuck = with_values(WALK, sensor, (slice(1450, 3000), axes), 0 if dead else getattr(WALK, sensor)[1450, axes])
    segments, report = check(stuck)
    broken = (sensor == "gyro", sensor == "accel")
    assert flags(segments) == [(False, False)] * 1800 + [broken] * 1400 + [(False, False)] * 800
    assert beginnings(segments) == ["track"]
    assert report.counts == {f"{sensor}_fault": 1}
    assert "from 8 to 15 s" in report.notices[f"{sensor}_fault"].message
    assert not report.sensor_faults
    words = {1: f"{'xyz'[axes[0]]} axis is stuck", 2: "x and y axes are stuck", 3: "is frozen"}[len(axes)]
    assert words in check(stuck[:2900])[1].sensor_faults[f"{sensor}_fault"]


def test_both_sensors_frozen_stay_named_across_a_gap():
    frozen = replace(WALK[np.arange(len(WALK)).clip(0, 1600)], time=WALK.time)
    segments, report = check(shifted(frozen, 5, 3000), chunk=7)
    assert set(flags(segments)[1800:]) == {(True, True)}
    assert set(report.sensor_faults) == {"gyro_fault", "accel_fault"}


def test_an_axis_that_is_dead_from_the_start_is_named():
    level = simulate_walk(8)[0]
    assert "z axis is stuck" in check(with_values(level, "gyro", (slice(None), 2), 0))[1].sensor_faults["gyro_fault"]
    with pytest.raises(RioError, match="accelerometer's z axis is stuck"):
        check(with_values(level, "accel", (slice(None), 2), 0))


@pytest.mark.parametrize("rate", [20, 100, 1000])
@pytest.mark.parametrize("steps", [None, (0.001, 0.01), (0.01, 0.04), (np.radians(1), 0.3)])
@pytest.mark.parametrize(("noise", "vibration"), [(0, 0), (0, 0.3), (0.02, 0), (0.02, 0.3), (0.1, 0)])
def test_simulations_and_coarse_sensors_raise_no_alarm(rate, steps, noise, vibration):
    samples = drive(rate, noise, vibration)
    samples = quantised(samples, *steps) if steps else samples
    for given in (samples, mounted(samples, TILT)):
        segments, report = check(given)
        assert not NOTICES & set(report.notices)
        assert beginnings(segments) == ["track"]


@pytest.mark.parametrize("axis", INVERTIBLE[1:])
def test_a_mirrored_axis_is_corrected_and_the_named_setting_corrects_all_of_it(axis):
    clean = waved()
    segments, report = check(inverted(clean, axis))
    assert np.array_equal(
        np.c_[joined(segments).gyro, joined(segments).accel][-1000:], np.c_[clean.gyro, clean.accel][-1000:]
    )
    assert beginnings(segments) == ["track", "gap"]
    assert flags(segments)[-1] == (False, False)
    assert f"set invert_axis to {axis}." in report.notices["mirrored_axis"].message
    segments, report = check(inverted(clean, axis), invert_axis=axis)
    assert np.array_equal(np.c_[joined(segments).gyro, joined(segments).accel], np.c_[clean.gyro, clean.accel])
    assert not report.notices


def test_a_correction_does_not_depend_on_the_chunks():
    (whole, report), (parts, other) = (check(inverted(waved(), "gyro_y"), chunk) for chunk in (20_000, 7))
    assert (flags(whole), report) == (flags(parts), other)
    assert np.array_equal(joined(whole).gyro, joined(parts).gyro)
    firsts = [[segment for segment in segments if segment.begins][1] for segments in (whole, parts)]
    assert len(firsts[0].samples) == len(firsts[1].samples) > 100
    assert firsts[0].gyro_broken


def test_a_mirrored_axis_that_the_motion_cannot_single_out_stays_named():
    time = np.arange(3000) / 100
    nodding = Rotation.from_rotvec(np.outer(eased(time - 2) * np.sin(time), [1, 0, 0]))
    samples = inverted(sense(time, np.zeros((3000, 3)), nodding, np.random.default_rng(0)), "gyro_x")
    segments, report = check(samples)
    assert np.array_equal(joined(segments).gyro, samples.gyro)
    assert set(flags(segments)[1500:]) == {(True, False)}
    assert "mirrored" in report.sensor_faults["axis_fault"]


@pytest.mark.parametrize("axis", ["none", "gyro_z", "accel_x", "accel_y"])
@pytest.mark.parametrize("direction", [1, -1], ids=["forwards", "reversing"])
def test_a_vehicle_that_slows_for_bends_shows_a_mirrored_axis(axis, direction):
    time = np.arange(3000) / 50
    speed, yaw = direction * (7 - 3 * np.cos(time / 2)), 0.4 * np.sin(0.4 * time)
    velocity = speed[:, None] * np.c_[np.cos(yaw), np.sin(yaw), 0 * yaw]
    samples = sense(time, velocity, Rotation.from_rotvec(np.outer(yaw, [0, 0, 1])), np.random.default_rng(0))
    segments, report = check(inverted(samples, axis))
    assert flags(segments)[-1][0] == ("axis_fault" in report.sensor_faults) == (axis != "none")


@pytest.mark.parametrize("bias", [[0.09, 0, 0], [0.05, 0.05, -0.05], [0, -0.06, 0.06]])
def test_a_large_gyro_bias_is_not_taken_for_a_mirrored_axis(bias):
    walk = replace(short_walk(50, 120), orientation=None)
    assert not check(replace(walk, gyro=walk.gyro + bias))[1].notices


def test_a_walk_face_down_raises_the_doubt_of_a_negated_accelerometer():
    walk = simulate_walk(12)[0]
    negated = replace(walk, accel=-walk.accel)
    assert "invert_accel" in check(negated)[1].notices["accel_sign"].message
    assert not check(negated, invert_accel=True)[1].notices
