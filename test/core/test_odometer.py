"""The whole line, with the shipped model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

import rio_ros
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import eased, sense, simulate_walk
from rio_ros.data.recording import Reference
from rio_ros.evaluation.metrics import score


@pytest.fixture(scope="module")
def states(model, walk):
    return replay(Odometer(model), walk)


def test_the_simulated_walk_is_tracked(walk, states):
    figures = score(states, Reference(walk.time, simulate_walk()[1]))
    assert figures["vel_m_s"] < 0.15 and figures["ate_m"] < 1 and figures["unfamiliar_pct"] == 0
    assert np.diff(states["time"]) == pytest.approx(0.05)
    assert states["updates"][-1] >= 7


def test_later_samples_change_no_earlier_state(model, walk, states):
    later = (walk.time > 30)[:, None]
    other = replay(Odometer(model), replace(walk, gyro=walk.gyro + 0.5 * later, accel=walk.accel + later))
    earlier = states["time"] <= 30
    for name in states.dtype.names:
        assert np.array_equal(other[name][earlier], states[name][earlier]), name
    assert not np.allclose(other["position"][-1], states["position"][-1], atol=1)


@pytest.mark.parametrize("chunk", [7, 1001])
def test_chunk_size_changes_nothing_beyond_rounding(model, walk, states, chunk):
    odometer = Odometer(model)
    chunked = np.concatenate([odometer.push(walk[start : start + chunk]) for start in range(0, 6000, chunk)])
    for name in set(states.dtype.names) - {"platform"}:
        assert chunked[name] == pytest.approx(states[name][: len(chunked)], rel=1e-3, abs=1e-4), name


@pytest.mark.parametrize("seed", range(3))
def test_ten_minutes_at_rest_move_under_ten_centimetres(model, seed):
    random, time = np.random.default_rng(seed), np.arange(600 * 100) / 100
    up = Rotation.random(1, seed).apply([0, 0, 9.9])
    gyro = random.normal(0, 0.01, 3) + random.normal(0, 0.003, (len(time), 3))
    still = replay(Odometer(model), Samples(time, gyro, up + random.normal(0, 0.04, (len(time), 3))))
    assert np.linalg.norm(still["position"], axis=1).max() < 0.1


def test_turning_the_device_in_the_hand_does_not_walk_away(model):
    time = np.arange(60 * 200) / 200
    angles = eased(time / 2)[:, None] * [1.5, 0.8, 1.0] * np.sin(time[:, None] * [1.3, 2.1, 3.2])
    orientation = Rotation.from_euler("ZYX", angles)
    velocity = np.gradient(orientation.apply([0.08, 0.03, 0]), time, axis=0)
    turning = replay(Odometer(model), sense(time, velocity, orientation, np.random.default_rng(0)))
    assert np.linalg.norm(turning["position"][:, :2], axis=1).max() < 1.5


def test_a_mode_that_can_change_nothing_says_so():
    assert "changes nothing" in rio_ros.Odometer("pedestrian", adaptation="paper").report.notices["adaptation"].message


def test_the_python_entry_takes_plain_arrays(walk, states):
    odometer = rio_ros.Odometer("pedestrian")
    assert len(odometer.update(walk.time[0], walk.gyro[0].tolist(), walk.accel[0].tolist())) == 0
    assert odometer.update(walk.time[1:], walk.gyro[1:], walk.accel[1:])["position"] == pytest.approx(
        states["position"], abs=1e-4
    )
    with pytest.raises(rio_ros.RioError, match=r"\(N, 3\)"):
        odometer.update([0, 1], walk.gyro[:3], walk.accel[:3])
    with pytest.raises(rio_ros.RioError, match="Choose from causal"):
        rio_ros.Odometer(adaptation="fast")


def test_a_callers_autocast_changes_nothing(model, walk):
    with torch.autocast("cpu", torch.bfloat16):
        within = replay(Odometer(model), walk[:2000])
    assert np.array_equal(within["position"], replay(Odometer(model), walk[:2000])["position"])
