from dataclasses import replace

import numpy as np
import pytest
from damage import beginnings, check, in_degrees, in_g, joined, shifted, short_walk, with_values, without_gravity
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import GRAVITY
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import sense

WALK = short_walk()
BARE = replace(WALK, orientation=None)


def assert_restored(segments, clean, since_s=0):
    samples = joined(segments)
    assert np.array_equal(samples.time, clean.time)
    later = clean.time >= since_s
    assert np.allclose(samples.gyro[later], clean.gyro[later])
    assert np.allclose(samples.accel[later], clean.accel[later])


def spin(speed, axis=(0, 0, 1), radius=0.0):
    """2 s at rest, then a turn about a fixed axis, `radius` from the sensor."""
    time = np.arange(2000) / 200
    rate = speed * (time - 2).clip(0, 1)
    orientation = Rotation.from_rotvec(np.outer(rate.cumsum() / 200, axis))
    velocity = np.cross(np.outer(rate, axis), orientation.apply([radius, 0, 0]))
    return sense(time, velocity, orientation, np.random.default_rng(0))


@pytest.mark.parametrize("start", [0, 1000], ids=["from rest", "in mid-stride"])
@pytest.mark.parametrize(
    ("damage", "said"),
    [(in_g, ["accel_unit"]), (in_degrees, ["gyro_unit"]), (lambda s: in_g(in_degrees(s)), ["accel_unit", "gyro_unit"])],
)
def test_units_are_converted_and_said_once(damage, said, start):
    segments, report = check(damage(WALK[start:]))
    assert_restored(segments, WALK[start:])
    assert report.counts == dict.fromkeys(said, 1)


def test_degrees_that_rest_cannot_show_cause_an_announced_restart_before_much_is_misread():
    quiet = with_values(BARE, "gyro", slice(600), 0.0)
    segments, report = check(in_degrees(quiet))
    assert beginnings(segments) == ["track", "gap"]
    assert set(report.notices) == {"gyro_unit", "reread"}
    assert_restored(segments, quiet, since_s=4)
    assert np.linalg.norm((joined(segments).gyro - quiet.gyro).sum(0)) / 200 < 0.5


def test_degrees_that_show_before_anything_is_misread_need_no_restart():
    abrupt = replace(
        Samples.join([with_values(BARE[:600], "gyro", slice(None), 0.0), BARE[1000:]]), time=BARE.time[:2000]
    )
    segments, _ = check(in_degrees(abrupt))
    assert beginnings(segments) == ["track"]
    assert_restored(segments, abrupt, since_s=3.1)


def test_a_driver_that_changes_to_g_is_followed():
    segments, _ = check(Samples.join([BARE[:1200], in_g(BARE[1200:])]))
    assert beginnings(segments) == ["track", "gap"]
    assert_restored(segments, BARE, since_s=8)


@pytest.mark.parametrize(
    "samples",
    [
        spin(25, axis=(0, 1, 0)),
        spin(12, axis=(0, 1, 0), radius=0.05),
        spin(9, radius=0.1),
        spin(5, radius=0.1),
        spin(6),
    ],
)
def test_a_fast_gyro_is_not_taken_for_degrees(samples):
    for start in (0, 800):
        segments, report = check(samples[start:])
        assert_restored(segments, samples[start:])
        assert not report.notices


def test_a_level_turn_that_could_be_either_unit_is_refused_until_the_setting_says():
    samples = spin(20)
    with pytest.raises(RioError, match="gyro_unit"):
        check(samples)
    assert_restored(check(samples, gyro_unit="rad/s")[0], samples)
    assert_restored(check(samples, gyro_unit="deg/s")[0], replace(samples, gyro=np.radians(samples.gyro)))


def test_a_gyro_with_a_large_bias_is_not_taken_for_degrees():
    assert not check(replace(BARE, gyro=BARE.gyro + 0.2))[1].notices


@pytest.mark.parametrize(
    ("samples", "settings", "words"),
    [
        (replace(BARE, accel=BARE.accel * 1000 / GRAVITY), {}, "milli-g"),
        (replace(BARE, accel=BARE.accel * 16384 / GRAVITY), {}, "raw counts"),
        (replace(BARE, gyro=np.degrees(BARE.gyro) * 131)[1000:], {}, "raw counts"),
        (in_g(BARE), {"accel_unit": "m/s2"}, "accel_unit"),
        (BARE, {"accel_unit": "g"}, "accel_unit"),
        (replace(BARE, gyro=0 * BARE.gyro), {}, "gyro reads zero"),
        (replace(WALK, accel=0 * WALK.accel)[1400:], {}, "accelerometer reads zero"),
        (replace(BARE, gyro=0 * BARE.gyro, accel=0 * BARE.accel), {}, "all zero"),
        (replace(BARE, accel=np.nan * BARE.accel), {}, "NaN"),
        (replace(BARE, disowned=np.ones(len(BARE), bool)), {}, "-1.*ignore_covariance_flag"),
    ],
)
def test_unusable_readings_are_refused_with_the_cause(samples, settings, words):
    with pytest.raises(RioError, match=words):
        check(samples, **settings)


def test_the_settings_override_the_covariance_flag_and_the_sign():
    samples = replace(BARE, accel=-BARE.accel, disowned=np.ones(len(BARE), bool))
    assert_restored(check(samples, ignore_covariance_flag=True, invert_accel=True)[0], BARE)


def test_a_refusal_names_every_cause():
    slow = without_gravity(short_walk(10))
    with pytest.raises(RioError, match=r"10 Hz.*no gravity.*unit length.*stamps are zero"):
        check(replace(slow, time=0 * slow.time, receive_time=slow.time + 5, orientation=4 * slow.orientation))


def test_good_input_after_a_refusal_is_used():
    refusals = []
    segments, _ = check(Samples.join([replace(BARE, accel=100 * BARE.accel)[:500], shifted(BARE, 10)]), 10, refusals)
    assert "milli-g" in refusals[0]
    assert beginnings(segments) == ["track"]
    assert_restored(segments, shifted(BARE, 10))


@pytest.mark.parametrize("units", [lambda samples: samples, in_degrees])
def test_gravity_is_restored_from_a_sound_quaternion(units):
    segments, report = check(units(without_gravity(WALK)))
    assert_restored(segments, WALK)
    assert "gravity" in report.notices


BAD_QUATERNIONS = {
    "identity": np.tile([0.0, 0, 0, 1], (len(WALK), 1)),
    "zero": 0 * WALK.orientation,
    "not unit": 4 * WALK.orientation,
    "wrong order": WALK.orientation[:, [3, 0, 1, 2]],
    "inverse": WALK.orientation * [-1, -1, -1, 1],
    "stuck": np.tile(WALK.orientation[0], (len(WALK), 1)),
}


@pytest.mark.parametrize("kind", [None, *BAD_QUATERNIONS])
def test_without_gravity_a_bad_quaternion_means_refusal(kind):
    with pytest.raises(RioError, match="no gravity"):
        check(replace(without_gravity(WALK), orientation=BAD_QUATERNIONS.get(kind)))


@pytest.mark.parametrize("kind", BAD_QUATERNIONS)
def test_a_bad_quaternion_is_withheld(kind):
    segments, report = check(replace(WALK, orientation=BAD_QUATERNIONS[kind]))
    assert_restored(segments, WALK)
    assert np.isnan(joined(segments).orientation[1800 if kind == "stuck" else 0 :]).all()
    assert list(report.notices) == ["orientation"]


def test_an_accelerometer_that_opposes_the_quaternion_is_pointed_out():
    assert "invert_accel" in check(replace(WALK, accel=-WALK.accel))[1].notices["orientation"].message


@pytest.mark.parametrize("column", ["gyro", "accel"])
@pytest.mark.parametrize("rows", [[5], [1000, 1001, 1002], [1000, 1020, 1040]])
@pytest.mark.parametrize("value", [70, -1000, 1e30, np.inf, np.nan])
def test_spikes_and_non_finite_values_are_dropped_and_counted(column, rows, value):
    segments, report = check(with_values(BARE, column, (rows, 0), value))
    assert_restored(segments, BARE[np.delete(np.arange(len(BARE)), rows)])
    assert list(report.counts.values()) == [len(rows)]


@pytest.mark.parametrize("shape", [[20, 45, 70, 45, 20], [70, -40, 30, -20]], ids=["rising", "ringing"])
def test_heel_strikes_are_left_alone(shape):
    accel = BARE.accel.copy()
    for start in range(1000, 2300, 70):
        accel[start : start + len(shape)] += np.outer(shape, BARE.accel[0] / GRAVITY)
    assert_restored(check(replace(BARE, accel=accel))[0], replace(BARE, accel=accel))


def test_a_foots_first_impact_is_left_alone():
    accel = BARE.accel.copy()
    accel[1000:1003] = np.outer([53, 23, 15], BARE.accel[0] / GRAVITY)
    assert_restored(check(replace(BARE, accel=accel))[0], replace(BARE, accel=accel))
