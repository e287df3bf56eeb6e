"""A Kalman filter that fuses `rio/twist` as docs/fusion.md advises, with the process noise of config/ekf.yaml."""

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import STEP_RATE, STEP_S
from rio_ros.core.odometer import Odometer, replay
from rio_ros.data.locations import shipped
from rio_ros.data.readers import read_recording
from rio_ros.ros.base_motion import Base
from rio_ros.ros.fusion import filter_covariance

EKF = yaml.safe_load((shipped("config") / "ekf.yaml").read_text())["/**/ekf_filter_node"]["ros__parameters"]
PROCESS_NOISE = np.reshape(EKF["process_noise_covariance"], (15, 15))[np.ix_(*[[0, 1, 2, 6, 7, 8]] * 2)]
INSIDE_95 = 5.991  # chi-squared, two degrees of freedom
SOURCES = ("kipd", "oxiod", "ridi", "tumvi")
LONGEST_WALK = 120 * 200  # samples


def twists(model, path):
    """Per step: our body velocity and its covariance, and the reference's position and body-to-world matrix."""
    recording = read_recording(path, reference="auto")
    reference, base = recording.reference, Base()
    if reference.orientation is None:
        return None
    states = replay(Odometer(model), recording.samples[:LONGEST_WALK])
    states = states[(states["time"] >= reference.time[0]) & (states["time"] <= reference.time[-1])]
    motions = [base.motion(state) for state in states]
    nearest = np.interp(states["time"], reference.time, np.arange(len(reference.time))).round().astype(int)
    return (
        np.array([motion.twist[:3] for motion in motions]),
        np.array([motion.twist_covariance for motion in motions]),
        np.column_stack([np.interp(states["time"], reference.time, axis) for axis in reference.position.T]),
        Rotation.from_quat(reference.orientation[nearest]).as_matrix(),
    )


def squared_errors(walk, noise, outage_s):
    """The filter's planar error, in its own sigmas squared, at the end of each outage of the position source.

    As in robot_localization, its state is a world position and a body velocity. The reference gives the attitude.
    """
    velocity, covariance, position, attitude = walk
    state, spread, errors = np.r_[position[0], velocity[0]], np.eye(6), []
    spread[:3, :3] = 0
    for step in range(1, len(velocity)):
        transition = np.eye(6)
        transition[:3, 3:] = attitude[step - 1] * STEP_S
        state, spread = transition @ state, transition @ spread @ transition.T + PROCESS_NOISE * STEP_S
        gain = spread[:, 3:] @ np.linalg.inv(spread[3:, 3:] + noise(covariance[step])[:3, :3])
        state, spread = state + gain @ (velocity[step] - state[3:]), spread - gain @ spread[3:]
        if step % (outage_s * STEP_RATE) == 0:
            error = (state[:3] - position[step])[:2]
            errors.append(error @ np.linalg.solve(spread[:2, :2], error))
            state[:3], spread[:3], spread[:, :3] = position[step], 0, 0
    return errors


@pytest.fixture(scope="module")
def walks(model, real_data):
    folder = real_data / "corpus/pedestrian/test"
    walks = [twists(model, path) for source in SOURCES for path in sorted(folder.glob(f"{source}-*.npz"))[:3]]
    return [walk for walk in walks if walk]


@pytest.mark.parametrize("outage_s", [5, 30])
def test_the_filter_is_not_overconfident_on_real_walks(walks, outage_s):
    errors = np.concatenate([squared_errors(walk, filter_covariance, outage_s) for walk in walks])
    assert len(errors) >= 20
    assert np.mean(errors < INSIDE_95) >= 0.9
    assert np.mean(errors) > 2 / 16  # nor is its sigma four times too wide; the ideal mean is 2


def test_it_would_be_with_the_covariance_of_a_single_twist(walks):
    errors = np.concatenate([squared_errors(walk, lambda covariance: covariance, 5) for walk in walks])
    assert np.mean(errors < INSIDE_95) < 0.5


def test_a_taught_velocity_has_no_weight_beside_the_teachers_own():
    plain, taught = (filter_covariance(1e-4 * np.eye(6), taught) for taught in (False, True))
    assert taught.diagonal()[:3].min() > 1e5 * plain[0, 0]
    assert np.array_equal(taught[3:], plain[3:])
