"""From recordings to labelled examples."""

from dataclasses import replace

import numpy as np
import pytest
from rigs import drive
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.errors import RioError
from rio_ros.core.rotations import planar
from rio_ros.core.simulation import eased, sense, simulate_walk
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.recording import Recording, Reference
from rio_ros.learning.coarse_labels import refined
from rio_ros.learning.examples import examples_from
from rio_ros.learning.holdout import hold_out
from rio_ros.learning.rig import holds_still, is_rigid, thrust_axis


def example_of(recording, forward_axis=""):
    (example,), _ = examples_from(recording, InputSettings(), forward_axis)
    return example


@pytest.fixture(scope="module")
def robot():
    return example_of(drive())


def off_axis(example):
    """The RMS velocity across the IMU's x axis, along which these rigs travel."""
    seen = planar(example.velocity) / planar(example.tokens[:, rows.BODY_AXES.start])
    return np.sqrt(np.mean(seen.imag[example.labelled] ** 2)), seen.real[example.labelled].mean()


def test_labels_point_where_the_robot_does(robot):
    sideways, forward = off_axis(robot)
    assert sideways < 0.05 and forward == pytest.approx(1, abs=0.05) and robot.labelled.mean() > 0.95


def test_another_yaw_rate_clock_and_body_frame_give_the_same_labels(robot):
    recording = drive()
    clean, world = recording.reference, Rotation.from_euler("z", 2.0)
    body = world * Rotation.from_quat(clean.orientation) * Rotation.from_euler("xyz", [1, 2, 0.5])
    other = Reference(clean.time[::5] + 0.4, world.apply(clean.position)[::5], body.as_quat()[::5], "/odom")
    example = example_of(replace(recording, reference=other))
    both = example.labelled & robot.labelled
    assert both.mean() > 0.9 and np.abs(example.velocity - robot.velocity)[both].mean() < 0.02


def test_labels_follow_a_drifting_gyro_without_any_orientation():
    recording = drive(120)
    samples = replace(recording.samples, gyro=recording.samples.gyro + np.radians([0, 1, 0]))
    assert off_axis(example_of(Recording("drift", samples, replace(recording.reference, orientation=None))))[0] < 0.1


def test_waypoints_are_labelled_along_the_forward_axis():
    samples, position, _ = simulate_walk()
    recording = Recording("survey", samples, Reference(samples.time[::1000], position[::1000]))
    example = example_of(recording, "x")
    assert off_axis(example)[0] < 0.1
    assert np.linalg.norm(example.velocity[200:1000, :2], axis=1).mean() == pytest.approx(1.25, abs=0.05)
    with pytest.raises(RioError, match="--forward-axis"):
        example_of(recording)


def test_a_coarse_reference_gains_strides_and_has_a_direction_only_near_turns():
    samples, position, _ = simulate_walk(200, corners=[(start, 90) for start in range(10, 60, 10)])
    exact = example_of(Recording("walk", samples, Reference(samples.time, position)))
    assert refined(exact) is exact
    noise = gaussian_filter1d(np.random.default_rng(0).normal(0, 0.5, exact.velocity.shape), 20, axis=0)
    coarse = refined(replace(exact, velocity=gaussian_filter1d(exact.velocity, 12, axis=0) + noise))
    assert np.diff(coarse.velocity - exact.velocity, axis=0).std() < np.diff(exact.velocity, axis=0).std() / 4
    assert coarse.directed[200:1000].all() and not coarse.directed[2200:3000].any()


def test_the_rig_is_rigid_only_if_one_side_stays_up_and_nobody_walks(robot):
    samples, position, _ = simulate_walk()
    upright = example_of(Recording("walk", samples, Reference(samples.time, position)))
    rolled = replace(robot, tokens=robot.tokens.copy())
    rolled.tokens[:, rows.BODY_AXES] = np.roll(robot.tokens[:, rows.BODY_AXES], 1, axis=1)
    assert is_rigid([robot]) and not is_rigid([robot, rolled])
    assert not is_rigid([upright]), "a walker who always holds the phone one way"
    assert holds_still([upright]) and not holds_still([replace(robot, at_rest=robot.labelled)])


def test_only_rotor_drag_gives_a_thrust_axis(robot):
    time = np.arange(6000) / 100
    velocity = np.sin(time[:, None] * [0.7, 1.1, 0]) * eased(time / 3)[:, None]
    thrust = np.gradient(velocity, time, axis=0) + 0.3 * velocity + [0, 0, 9.81]
    leaning = Rotation.from_rotvec(np.cross([0, 0, 1], thrust) / np.linalg.norm(thrust, axis=1, keepdims=True))
    samples = sense(time, velocity, leaning, np.random.default_rng(0))
    flight = example_of(Recording("flight", samples, Reference(time, velocity.cumsum(axis=0) / 100)))
    assert thrust_axis([flight]) == pytest.approx((0, 0, 1), abs=0.01)
    assert not any(thrust_axis([robot]))


def test_validation_is_held_out_by_recording_or_else_by_time(robot):
    training, validation = hold_out([replace(robot, name=name) for name in "abc"])
    assert [[example.name for example in part] for part in (training, validation)] == [["b", "c"], ["a"]]
    (early,), (late,) = hold_out([robot])
    assert np.array_equal(np.concatenate([early.tokens, late.tokens]), robot.tokens)
    assert len(late) / len(robot) == pytest.approx(0.2, abs=0.02)
