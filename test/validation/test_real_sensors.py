"""Real sensors: clean ones are left alone, and odd ones end as they should."""

import json
from dataclasses import replace

import numpy as np
import pytest
from damage import beginnings, check, in_degrees, in_g, joined

from rio_ros.core.errors import RioError
from rio_ros.core.validation.mirrored import inverted
from rio_ros.data.readers import read_recording

CORRECTIONS = {"accel_unit", "gyro_unit", "gravity", "stamps", "reread"}


def read_case(real_data, name):
    case = next(case for case in json.loads((real_data / "inputs/cases.json").read_text()) if case["name"] == name)
    return read_recording(real_data / "inputs" / name / case["input"]).samples


def one_of_each_source(real_data, platform="*"):
    paths = {path.name.split("-")[0]: path for path in sorted(real_data.glob(f"corpus/{platform}/train/*.npz"))}
    assert paths
    return [read_recording(path).samples for path in paths.values()]


def test_every_platform_passes_unchanged(real_data):
    for samples in one_of_each_source(real_data):
        checked = joined(check(samples)[0])
        assert np.array_equal(
            np.c_[checked.time, checked.gyro, checked.accel], np.c_[samples.time, samples.gyro, samples.accel]
        )


def test_every_walker_is_recognised_in_other_units(real_data):
    for samples in one_of_each_source(real_data, "pedestrian"):
        checked = joined(check(in_g(in_degrees(samples)))[0])
        assert np.allclose(checked.accel, samples.accel, atol=1e-4)
        misread = (abs(checked.gyro - samples.gyro) > 1e-4).any(1)
        assert abs(samples.gyro[misread]).max(initial=0) < 0.1  # only rest may hide the unit


@pytest.mark.parametrize(
    "name",
    [
        "llio-30",
        "pyshoe-20171127111811",
        "tyrex-c_iphone5_nodist_runninghand",
        "tyrex-c_iphone5_dist_swinging",
        "broad-21_fast_combined",
    ],
)
def test_runners_and_fast_swings_keep_their_units(real_data, name):
    samples = read_recording(next(real_data.glob(f"corpus/*/*/{name}.npz"))).samples
    for given in (samples, in_g(samples), in_degrees(samples)):
        segments, report = check(given)
        assert len(beginnings(segments)) == 1 or ("reread" in report.notices and given.gyro is not samples.gyro)
        assert np.allclose(joined(segments).accel, samples.accel, atol=1e-4)
        assert np.allclose(joined(segments).gyro[-2000:], samples.gyro[-2000:], atol=1e-4)
    with pytest.raises(RioError, match="too much for gravity"):
        check(replace(samples, accel=samples.accel / 0.3048))


def test_a_foot_in_g_that_starts_in_mid_run_is_told_the_setting(real_data):
    samples = read_recording(next(real_data.glob("corpus/*/*/llio-30.npz"))).samples
    running = samples[samples.time > 33.5]
    with pytest.raises(RioError, match=r"in g.*set accel_unit"):
        check(in_g(running))
    assert np.allclose(joined(check(in_g(running), accel_unit="g")[0]).accel, running.accel, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("microstrain-still", set()),
        ("husky-gravity-on-y", {"low_rate"}),
        ("ardrone-gaps", {"gap", "dropout"}),
        ("quaternion-disagrees", {"orientation"}),
        ("jackal-sim-time", set()),
        ("mavros-bursts", {"bursts"}),
        ("vectornav-mcap-no-footer", {"gap"}),
        ("turtlebot3-mcap", {"low_rate"}),
        ("livox-csv-in-g", {"accel_unit"}),
        ("sensorlogger-android-a", set()),
        ("sensorlogger-android-b", set()),
        ("sensorlogger-ios", set()),
        ("phyphox-walk", set()),
        ("ros2-echo-csv", {"low_rate"}),
        ("tumvi-csv", set()),
        ("euroc-csv-spreadsheet", set()),
    ],
)
def test_odd_sensors_get_the_corrections_they_need_and_no_others(real_data, name, said):
    notices = set(check(read_case(real_data, name))[1].notices)
    assert said <= notices
    assert notices & CORRECTIONS <= said


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rostopic-csv-repeated-rows", "4 Hz"),
        ("rostopic-csv-deg-per-s", "10 Hz"),
        ("bno085-zero-stamps-no-gravity", "10 Hz.*no gravity.*stamps are zero"),
        ("jetacker-all-zero", "all zero"),
    ],
)
def test_unusable_sensors_are_refused(real_data, name, words):
    with pytest.raises(RioError, match=words):
        check(read_case(real_data, name))


@pytest.mark.parametrize("name", ["dresden-drive", "euroc-V1_01", "tumvi-room3", "hipnuc-*", "morpinet-*", "rocip-r61"])
def test_the_sound_recordings_closest_to_a_fault_raise_no_alarm(real_data, name):
    segments, report = check(read_recording(min(real_data.glob(f"corpus/*/*/{name}.npz"))).samples)
    assert not any(segment.gyro_broken or segment.accel_broken for segment in segments)
    assert not {"mirrored_axis", "accel_sign"} & set(report.notices)


def test_a_mirrored_axis_does_not_pass_for_degrees_for_long(real_data):
    samples = read_recording(next(real_data.glob("corpus/*/*/tyrex-b_nexus5_dist_phoning.npz"))).samples
    segments, report = check(inverted(samples, "gyro_x"))
    assert np.array_equal(abs(joined(segments).gyro[-5000:]), abs(samples.gyro[-5000:]))
    assert "gyro_unit" not in report.notices


@pytest.mark.parametrize("name", ["llio-30", "tyrex-a_iphone4s_dist_frontpocket"])
@pytest.mark.parametrize("axis", ["gyro_x", "gyro_y", "gyro_z"])
def test_a_mirrored_axis_is_corrected_on_a_foot_and_in_a_pocket(real_data, name, axis):
    samples = read_recording(next(real_data.glob(f"corpus/*/*/{name}.npz"))).samples
    assert np.array_equal(joined(check(inverted(samples, axis))[0]).gyro[-1000:], samples.gyro[-1000:])
