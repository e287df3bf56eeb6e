"""The watch, the labels and the memory, each without the cost of learning."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from taught_rig import broken, rig

from rio_ros import Odometer
from rio_ros.core import tokens as rows
from rio_ros.core.odometer import replay
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.core.settings import Settings
from rio_ros.core.validation import validate_all
from rio_ros.data.readers import read_recording
from rio_ros.learning.examples import Example
from rio_ros.learning.teaching import online_trainer, replay_buffer
from rio_ros.learning.teaching.labels import label
from rio_ros.learning.teaching.monitor import Monitor
from rio_ros.learning.teaching.offline import teach

RIG = rig(70)


def steps_of(samples):
    return align(validate_all(samples, Settings(), Report()))[0]


STEPS = steps_of(RIG.samples)


def watched(poses, steps=STEPS):
    """The report, and at each review its time, the failure and the span of the trusted poses."""
    report, reviews = Report(), []
    watch = Monitor(report)
    watch.observe(poses)
    for end in range(8, len(steps), 8):
        watch.review(now := steps.time[end - 1] - 1, [steps[:end]])
        trusted = watch.trusted()
        reviews.append((now, watch.failure, trusted and trusted.time[[0, -1]]))
    return report, reviews


@pytest.mark.parametrize("kind", ["silent", "frozen", "reset", "jump", "not_finite"])
def test_each_failure_is_named_and_nothing_near_it_is_trusted(kind):
    report, reviews = watched(broken(RIG, kind, 20, 30).reference)
    assert next(iter(report.notices)) == f"teacher_{kind}"
    assert 20 <= next(time for time, failure, _ in reviews if failure) < 22.5
    recovered = 20 if kind in ("reset", "jump") else 30
    assert all(span[1] < 18.5 or span[0] >= recovered for *_, span in reviews if span is not None)
    assert reviews[-1][1] == ""
    assert reviews[-1][2][1] > 60


def test_a_pose_that_repeats_at_rest_is_no_freeze():
    assert np.ptp(RIG.reference.position[:50], axis=0).max() == 0
    assert not watched(RIG.reference)[0].notices


def test_real_wheel_odometry_that_stops_and_skids_is_believed(real_data):
    husky = read_recording(real_data / "inputs/husky-gravity-on-y/test1.bag", reference="auto")
    assert not watched(husky.reference, steps_of(husky.samples))[0].notices


def test_stamps_that_keep_coming_on_another_clock_are_named():
    watch = Monitor(Report())
    for end in range(8, 200, 8):
        watch.observe(replace(RIG.reference[end : end + 8], time=np.zeros(8) - 50))
        watch.review(STEPS.time[end] - 1, [STEPS[:end]])
    assert watch.failure == "clock"


def test_labels_do_not_depend_on_the_teachers_mounting_or_clock():
    poses = RIG.reference
    mounted = (Rotation.from_quat(poses.orientation) * Rotation.from_euler("xz", [1.5, 2])).as_quat()
    plain, other = (
        label(STEPS, each).example for each in (poses, replace(poses, time=poses.time + 0.3, orientation=mounted))
    )
    both = plain.labelled & other.labelled
    assert both.mean() > 0.9
    assert np.abs(planar(plain.velocity - other.velocity))[both].mean() < 0.05


def biased(rate):
    """In mid-walk, so that no rest shows the bias."""
    samples = RIG.samples[500:]
    return replace(samples, gyro=samples.gyro + np.array([0, 0, rate]))


def test_the_taught_bias_is_taken_out_of_the_angular_velocity(model, monkeypatch):
    monkeypatch.setattr(online_trainer.OnlineTrainer, "step", lambda self: None)
    odometer = Odometer(model)
    teach(odometer, RIG)
    rates = [replay(each, biased(0.02))["angular_velocity"][-100:, 2].mean() for each in (odometer, Odometer(model))]
    true = RIG.samples.gyro[-500:, 2].mean()
    assert abs(rates[0] - true) < 0.006 < abs(rates[1] - true)


def test_a_long_straight_run_does_not_erase_the_turns():
    def piece(turn_rate):
        tokens = np.zeros((64, rows.ROWS, 3), np.float32)
        tokens[:, rows.GYRO, 2] = turn_rate
        return Example("", tokens, np.ones((64, 3)), np.ones(64, bool), np.zeros(64, bool))

    kept = replay_buffer.ReplayBuffer()
    for number in range(5 * replay_buffer.CAPACITY):
        kept.keep(number, piece(0.5 * (number < 10)))
    assert len(kept.examples) == replay_buffer.CAPACITY
    assert sum(example.tokens[0, 0, 2] > 0 for example in kept.examples) == 10
