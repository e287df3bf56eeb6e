"""What drivers and bags get wrong, fed to a running node."""

import time
from dataclasses import replace

import numpy as np
import pytest
from odometry_columns import distance_up_to_yaw, offline, positions, stamps, variances, velocities
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import GRAVITY
from rio_ros.core.odometer import Odometer
from rio_ros.core.samples import Samples
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.model_files import load_model, save_model

YEAR_2020 = 1_590_000_000.0
TILT = Rotation.from_euler("xyz", [50, -30, 110], degrees=True)


def short_walk(rate=200):
    """Rest, 6 s ahead, a left turn and 5 s more: samples and true orientation."""
    samples, _, orientation = simulate_walk(16, rate, corners=[(9, 90)])
    return replace(samples, time=samples.time + YEAR_2020), orientation


WALK, ORIENTATION = short_walk()
TILTED = replace(WALK, gyro=TILT.inv().apply(WALK.gyro), accel=TILT.inv().apply(WALK.accel))
WEIGHTLESS = replace(WALK, accel=WALK.accel - Rotation.from_quat(ORIENTATION).inv().apply([0, 0, GRAVITY]))
INDEX = np.arange(len(WALK))


def with_accel(rows, value):
    accel = WALK.accel.copy()
    accel[rows] = value
    return replace(WALK, accel=accel)


def with_quaternion(xyzw):
    return replace(TILTED, orientation=np.tile(np.array(xyzw, float), (len(WALK), 1)))


def vibrating():
    samples = short_walk(1000)[0]
    return replace(samples, accel=samples.accel + 2 * np.sin(2 * np.pi * 198 * np.arange(len(samples)) / 1000)[:, None])


# Each input, with how far it may take the track from the clean one, as a share of the distance walked.
REPAIRABLE = {
    "acceleration in g": (replace(WALK, accel=WALK.accel / GRAVITY), 0.01),
    "gyro in deg/s": (replace(WALK, gyro=np.degrees(WALK.gyro)), 0.01),
    "g and deg/s": (replace(WALK, gyro=np.degrees(WALK.gyro), accel=WALK.accel / GRAVITY), 0.01),
    "gravity removed": (replace(WEIGHTLESS, orientation=ORIENTATION), 0.01),
    "mounted at an angle": (TILTED, 0.02),
    "identity quaternion": (with_quaternion([0, 0, 0, 1]), 0.02),
    "zero quaternion": (with_quaternion([0, 0, 0, 0]), 0.02),
    "wrong quaternion": (with_quaternion([0.5, 0.5, 0.5, 0.5]), 0.02),
    "NaN at first": (with_accel(slice(50), np.nan), 0.05),
    "NaN, inf and 1e30": (with_accel([1000, 1500, 2000], [[np.nan], [np.inf], [1e30]]), 0.02),
    "spikes": (with_accel([1000, 1500, 2000], [70, 0, 0]), 0.05),
    "bursts": (replace(WALK, time=YEAR_2020 + INDEX // 4 * 0.02 + INDEX % 4 * 0.001), 0.05),
    "equal stamps": (replace(WALK, time=YEAR_2020 + INDEX // 4 * 0.02), 0.05),
    "50 Hz": (short_walk(50)[0], 0.1),
    "100 Hz": (short_walk(100)[0], 0.1),
    "400 Hz": (short_walk(400)[0], 0.1),
    "1000 Hz with vibration": (vibrating(), 0.1),
}
REFUSED = {
    "10 Hz": (short_walk(10)[0], "10 Hz"),
    "gravity removed": (WEIGHTLESS, "gravity"),
    "covariance of -1": (replace(WALK, disowned=np.ones(len(WALK), bool)), "-1"),
}


@pytest.fixture(scope="module")
def clean(model):
    return offline(model, WALK)


def feed(rio, model, samples):
    """Send the samples, check the node against the offline run, and return its messages."""
    expected = offline(model, samples)
    messages = rio.send(samples, answers=len(expected))
    np.testing.assert_allclose(stamps(messages), expected["time"], rtol=0, atol=1e-5)
    np.testing.assert_allclose(positions(messages), expected["position"], atol=0.001)
    return messages


@pytest.mark.parametrize("fault", REPAIRABLE)
def test_a_repairable_input_gives_the_clean_track(rio, model, clean, fault):
    samples, share = REPAIRABLE[fault]
    messages = feed(rio, model, samples)
    times = stamps(messages)
    expected = np.column_stack([np.interp(times, clean["time"], axis) for axis in clean["position"].T])
    walked = np.linalg.norm(np.diff(clean["position"], axis=0), axis=1).sum()
    assert times[-1] > clean["time"][-1] - 0.5
    assert distance_up_to_yaw(positions(messages), expected) < share * walked
    assert np.isfinite(variances(messages)).all()


def test_the_diagnostics_say_what_was_converted_and_count_what_was_dropped(rio, model):
    samples = with_accel(slice(50), np.nan)
    feed(rio, model, replace(samples, accel=samples.accel / GRAVITY))
    odometer = Odometer(model, Settings(adaptation="off"))
    odometer.push(replace(samples, accel=samples.accel / GRAVITY))
    assert len(odometer.report.notices) >= 2
    values = rio.status("input").values
    for kind, count in odometer.report.counts.items():
        if kind == "platform":  # the estimate's status has it
            continue
        assert values[kind]
        assert int(values[f"{kind} count"]) >= count


@pytest.mark.parametrize("fault", REFUSED)
def test_a_refused_input_is_an_error_until_it_recovers(rio, model, clean, fault):
    samples, cause = REFUSED[fault]
    rio.send(samples)
    rio.reported("input", lambda status: status.level == "ERROR" and cause in status.message)
    assert not rio.odometry

    rio.forget_reports()
    later = replace(WALK, time=WALK.time + 20)
    rio.send(later, answers=len(clean) // 2)
    rio.wait(lambda: stamps(rio.odometry[-1:])[0] > later.time[-1] - 0.5)
    rio.reported("input", lambda status: status.level != "ERROR")
    assert cause in rio.process.output


def test_zero_stamps_give_way_to_receive_times(rio):
    if rio.imu is None:
        rio.connect()
    began = time.time()
    sent = 0
    while len(rio.odometry) < 10:  # in real time, since the arrivals are the stamps
        assert time.time() - began < 60
        due = int((time.time() - began) * 200)
        rio.send(replace(WALK[np.arange(sent, due) % 600], time=np.zeros(due - sent)))
        rio.spin()
        sent = due
    assert began <= stamps(rio.odometry).min() <= stamps(rio.odometry).max() <= time.time()
    assert any("receive" in value for value in rio.status("input").values.values())


@pytest.mark.parametrize("leap_s", [4, 3e8])
def test_a_gap_widens_the_covariance_and_does_not_move_the_pose(rio, model, leap_s):
    messages = feed(rio, model, replace(WALK, time=WALK.time + leap_s * (INDEX >= 1400)))
    gap = np.argmax(np.diff(stamps(messages)))
    spread = variances(messages)[:, 0]
    assert np.diff(stamps(messages))[gap] >= leap_s
    assert len(messages) <= 16 * 20
    assert np.linalg.norm(np.diff(positions(messages), axis=0), axis=1).max() < 0.2
    assert spread[gap + 1] - spread[gap] > 10 * (spread[gap] - spread[gap - 1])


def test_a_bag_that_loops_restarts_cleanly_each_time(rio, model):
    messages = feed(rio, model, Samples.join([WALK] * 3))
    laps = np.split(positions(messages), np.flatnonzero(np.diff(stamps(messages)) < 0) + 1)
    assert len(laps) == 3
    for lap in laps[1:]:
        np.testing.assert_allclose(lap[:300], laps[0][:300], atol=0.01)


def test_every_restart_warns_with_its_own_numbers(rio):
    for back_s in (0, 100, 300):
        rio.forget_reports()
        rio.send(replace(WALK[:600], time=WALK.time[:600] - back_s), answers=20)
        rio.wait(lambda back_s=back_s: 2.5 < stamps(rio.odometry[-1:])[0] - YEAR_2020 + back_s < 3.5)
        if back_s:
            start = f"at {(YEAR_2020 - back_s) // 10:.0f}"
            assert rio.reported("estimate", lambda status, start=start: start in status.message).level == "WARN"
            assert start in rio.process.output
    rio.reset()
    rio.send(WALK[:600], answers=20)
    assert "origin" not in rio.status("estimate").message


def test_flow_control_outlasts_a_pause_of_the_node(rio, model):
    rio.connect()
    expected = offline(model, WALK)
    with rio.process.stopped_for(1.0):
        messages = rio.send(WALK, answers=len(expected))
    np.testing.assert_allclose(positions(messages), expected["position"], atol=0.001)


def test_what_a_stopped_process_misses_is_counted(rio):
    from rio_ros.ros.messages import encode_imu

    samples = short_walk(1000)[0]
    rio.settle()  # so that all of the earlier tests' messages are in the counts
    before = rio.status("input").values
    rio.send(samples[:1500], answers=20)
    with rio.process.stopped_for(2.0):
        for message in encode_imu(samples[1500:3500], "imu_link"):
            rio.imu.publish(message)
    rio.settle()
    rio.send(samples[3500:4000])

    def grown(status, name):
        return int(status.values[name]) - int(before[name])

    status = rio.reported("input", lambda status: grown(status, "messages") + grown(status, "lost messages") >= 4000)
    assert grown(status, "messages") + grown(status, "lost messages") == 4000
    assert ("have been lost" in status.message) == (grown(status, "lost messages") > 0)


def test_both_kinds_of_publisher_are_heard_and_both_kinds_of_subscriber_reached(rio, model):
    from nav_msgs.msg import Odometry
    from ros_graph import BEST_EFFORT, RELIABLE

    best_effort = rio.listen(Odometry, "rio/odom", BEST_EFFORT)
    rio.connect(BEST_EFFORT)
    first = len(offline(model, WALK[:1000]))
    rio.send(WALK[:1000], answers=first)
    rio.connect(RELIABLE)
    expected = offline(model, WALK)
    rio.send(WALK[1000:], answers=len(expected) - first)
    rio.wait(lambda: len(best_effort) == len(expected))
    np.testing.assert_allclose(positions(rio.odometry), expected["position"], atol=0.001)
    assert best_effort == rio.odometry


def test_the_output_carries_the_inputs_stamps_and_a_twist_along_the_body(rio, model):
    messages = feed(rio, model, WALK)
    elapsed = stamps(messages) - YEAR_2020
    assert 0 <= elapsed[0] < elapsed[-1] <= 16
    for straight in ((elapsed > 6) & (elapsed < 9), elapsed > 12):
        forward, left, _ = velocities(messages)[straight].mean(axis=0)
        assert abs(left) < 0.35 * forward
    legs = np.diff(positions(messages)[np.searchsorted(elapsed, [6, 9, 12, 15])], axis=0)
    assert np.cross(legs[0], legs[2])[2] > 0.9 * np.linalg.norm(legs[0]) * np.linalg.norm(legs[2])


def assert_twelve_sane_variances(rio, model, samples):
    spread = variances(feed(rio, model, replace(samples, time=samples.time - samples.time[0] + YEAR_2020)))
    assert spread.min() > 1e-9  # robot_localization's floor
    assert spread.max() < 100


def test_a_still_imu_has_twelve_sane_variances(rio, model):
    assert_twelve_sane_variances(rio, model, simulate_walk(10, rest_s=10)[0])


def test_an_ensemble_of_one_has_twelve_sane_variances(start, tmp_path):
    model = load_model("pedestrian")
    network = type(model.network)(1, model.network.width)
    shapes = network.state_dict()
    network.load_state_dict({key: value[: len(shapes[key])] for key, value in model.network.state_dict().items()})
    save_model(replace(model, network=network), path := tmp_path / "one.safetensors")
    assert_twelve_sane_variances(start(adaptation="off", model=str(path)), load_model(path), WALK)
