"""Odometry at other rates than 20 Hz."""

from dataclasses import replace

import numpy as np
import pytest
from odometry_columns import offline, positions, stamps
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import resampled
from rio_ros.core.odometer import Odometer
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import simulate_drive
from rio_ros.data.model_files import load_model
from rio_ros.ros.output_rate import RateConverter


def converted(model, samples, rate):
    odometer = Odometer(model, Settings(adaptation="off"))
    converter, parts, done = RateConverter(rate, odometer.settings), [], 0
    while done < len(samples):
        batch = samples[done : done + min(odometer.samples_wanted, converter.samples_wanted)]
        parts.append(converter.push(batch, odometer.push(batch)))
        done += len(batch)
    return np.concatenate(parts)


@pytest.mark.parametrize(("rate", "expected"), [(5, 5), (75, 75), (1000, 200)])
def test_the_pose_is_the_integral_of_the_twist_and_stays_with_the_filter(model, walk, rate, expected):
    samples = replace(walk, accel=walk.accel / 9.80665)[2600:4000]  # in g, with a corner
    states, filtered = converted(model, samples, rate), offline(model, samples)
    intervals = np.diff(states["time"])[:, None]
    assert 1 / intervals.mean() == pytest.approx(expected, rel=0.03) and intervals.max() < 1 / expected + 0.0051
    np.testing.assert_allclose(np.diff(states["position"], axis=0), states["velocity"][1:] * intervals, atol=1e-9)
    attitude = Rotation.from_quat(states["orientation"])
    turns = (attitude[:-1].inv() * attitude[1:]).as_rotvec()
    np.testing.assert_allclose(turns, states["angular_velocity"][1:] * intervals, atol=1e-9)
    assert (
        np.abs(states["position"] - resampled(states["time"], filtered["time"], filtered["position"]))[:-20].max() < 0.1
    )
    last = states["time"].searchsorted(filtered["time"][-20])
    nearest = np.abs(filtered["time"] - states["time"][last]).argmin()
    assert (attitude[last].inv() * Rotation.from_quat(filtered["orientation"][nearest])).magnitude() < 0.03


def test_the_node_publishes_at_the_rate_that_is_set(start):
    model, samples = load_model("vehicle"), simulate_drive(8, speeds=[(2, 3)])[0]
    samples = replace(samples, time=samples.time + 1e9)
    rio = start(model="vehicle", output_rate=100.0)
    rio.send(samples, answers=780)
    messages, filtered = rio.odometry[:780], offline(model, samples)
    np.testing.assert_allclose(np.diff(stamps(messages)), 0.01, atol=1e-5)
    np.testing.assert_allclose(
        positions(messages), resampled(stamps(messages), filtered["time"], filtered["position"]), atol=0.1
    )
