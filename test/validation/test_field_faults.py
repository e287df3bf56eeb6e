"""Faults from the field, each through the whole odometer, on a simulated walk and on a real one."""

from dataclasses import replace

import numpy as np
import pytest
from damage import TILT, in_bursts, in_degrees, in_g, mounted, shifted, with_values, without_gravity
from scipy.interpolate import CubicSpline
from scipy.signal import butter, sosfiltfilt
from scipy.spatial.transform import Rotation
from vqf import offlineVQF

from rio_ros.core.errors import RioError
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.rotations import planar
from rio_ros.core.samples import Samples
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.readers import read_recording

DURATION_S = 24
CLEAN, NEARLY = 1e-4, 0.03  # the largest distance from the clean track, as a share of its length


class Walk:
    """Samples at 200 Hz with a sound quaternion, and what the odometer makes of them."""

    def __init__(self, model, samples):
        self.model, self.samples = model, samples
        self.clean, _ = self.run(samples)
        self.length = np.linalg.norm(np.diff(self.clean["position"], axis=0), axis=1).sum()
        assert self.length > 8

    def run(self, samples, **settings):
        odometer = Odometer(self.model, Settings(adaptation="off", **settings))
        return replay(odometer, samples), odometer.report

    def error(self, states, start_s=0.0):
        """The largest distance from the clean track after the best yaw, as a share of its length."""
        assert len(states) > 0.95 * len(self.clean)
        clean = np.stack(
            [np.interp(states["time"] - start_s, self.clean["time"], x) for x in self.clean["position"].T], 1
        )
        clean, track = clean - clean[0], states["position"] - states["position"][0]
        yaw = np.exp(1j * np.angle(np.vdot(planar(track), planar(clean))))
        return np.hypot(abs(planar(track) * yaw - planar(clean)), track[:, 2] - clean[:, 2]).max() / self.length


def at_rate(samples, rate):
    """As a sensor with its own low-pass filter would have sampled it."""
    readings = np.c_[samples.gyro, samples.accel]
    if rate < 200:
        readings = sosfiltfilt(butter(4, 0.4 * rate, fs=200, output="sos"), readings, axis=0)
    time = np.arange(0, samples.time[-1], 1 / rate)
    return Samples(time, *np.hsplit(CubicSpline(samples.time, readings)(time), 2))


@pytest.fixture(scope="module", params=["simulated", "real"])
def walk(request, model):
    if request.param == "simulated":
        samples, _, orientation = simulate_walk(DURATION_S, corners=[(12, 90)])
        return Walk(model, replace(samples, orientation=orientation))
    path = sorted(request.getfixturevalue("real_data").glob("corpus/pedestrian/val/ridi-*.npz"))[0]
    samples = read_recording(path).samples
    samples = at_rate(samples[samples.time < DURATION_S], 200)
    wxyz = offlineVQF(np.ascontiguousarray(samples.gyro), np.ascontiguousarray(samples.accel), None, 1 / 200)["quat6D"]
    return Walk(model, replace(samples, orientation=wxyz[:, [1, 2, 3, 0]]))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (in_g, {"accel_unit"}),
        (in_degrees, {"gyro_unit"}),
        (lambda samples: in_g(in_degrees(samples)), {"accel_unit", "gyro_unit"}),
        (without_gravity, {"gravity"}),
    ],
)
def test_units_and_missing_gravity_give_the_clean_result(walk, damage, said):
    states, report = walk.run(damage(walk.samples))
    assert walk.error(states) < CLEAN
    assert said <= set(report.notices)


@pytest.mark.parametrize("quaternion", [[0, 0, 0, 1], [0, 0, 0, 0], [0.5, 0.5, 0.5, 0.5]])
def test_a_false_quaternion_counts_as_none_and_cannot_restore_gravity(walk, quaternion):
    tilted = mounted(walk.samples, TILT)
    states, report = walk.run(with_values(tilted, "orientation", slice(None), quaternion))
    assert np.array_equal(states["position"], walk.run(replace(tilted, orientation=None))[0]["position"])
    assert "orientation" in report.notices
    with pytest.raises(RioError, match="no gravity"):
        walk.run(with_values(without_gravity(tilted), "orientation", slice(None), quaternion))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_non_finite_values_are_dropped_and_counted(walk, value):
    spoiled = with_values(with_values(walk.samples, "gyro", slice(50), np.nan), "accel", (2000, 1), value)
    states, report = walk.run(spoiled)
    assert walk.error(states) < NEARLY
    assert report.counts["not_finite"] + report.counts["absurd"] == 51


@pytest.mark.parametrize("rows", [[2000, 2001, 2002], [1500, 2500, 3500]])
def test_three_spikes_give_nearly_the_clean_result(walk, rows):
    assert walk.error(walk.run(with_values(walk.samples, "accel", (rows, 0), 70))[0]) < NEARLY / 10


@pytest.mark.parametrize("mounting", [TILT, Rotation.from_euler("x", 180, degrees=True), Rotation.random(None, 1)])
def test_any_mounting_gives_the_same_track_up_to_yaw(walk, mounting):
    assert walk.error(walk.run(mounted(walk.samples, mounting))[0]) < NEARLY / 10


@pytest.mark.parametrize("step_s", [0.001, 0])
def test_bursts_give_nearly_the_clean_result(walk, step_s):
    assert walk.error(walk.run(in_bursts(walk.samples, step_s))[0]) < NEARLY / 10


@pytest.mark.parametrize("rate", [50, 100, 400, 1000])
def test_other_rates_give_nearly_the_clean_result(walk, rate):
    assert walk.error(walk.run(at_rate(walk.samples, rate))[0]) < NEARLY


@pytest.mark.parametrize(("rate", "frequency"), [(400, 150), (400, 198), (1000, 202), (1000, 398)])
def test_vibration_is_not_aliased(walk, rate, frequency):
    samples = at_rate(walk.samples, rate)
    shake = np.sin(2 * np.pi * frequency * samples.time[:, None] + [0, 1, 2])
    states, _ = walk.run(replace(samples, accel=samples.accel + 5 * shake, gyro=samples.gyro + 0.2 * shake))
    assert walk.error(states) < NEARLY


def test_ten_hertz_is_refused(walk):
    with pytest.raises(RioError, match="10 Hz"):
        walk.run(walk.samples[::20])


def test_zero_stamps_give_way_to_receive_times(walk):
    time = walk.samples.time
    states, report = walk.run(replace(walk.samples, time=0 * time, receive_time=time + 100))
    assert walk.error(states, 100) < CLEAN
    assert "stamps" in report.notices


@pytest.mark.parametrize("gap_s", [3, 3e8])
def test_a_gap_widens_the_covariance_without_a_jump(walk, gap_s):
    states, _ = walk.run(shifted(walk.samples, gap_s, 2000))
    assert len(states) == pytest.approx(len(walk.clean), abs=5)
    assert np.linalg.norm(np.diff(states["position"], axis=0), axis=1).max() < 0.15
    after = np.diff(states["time"]).argmax() + 1
    variance = states["position_covariance"][:, 0, 0]
    assert variance[after] > variance[after - 1] + 1
    assert (
        Rotation.from_quat(states["orientation"][after]).inv() * Rotation.from_quat(states["orientation"][after - 1])
    ).magnitude() < 0.3


def test_a_clock_step_leaves_the_track_as_it_was(walk):
    states, _ = walk.run(shifted(walk.samples, -0.6, 2000))
    assert (np.diff(states["time"]) > 0).all()
    assert states["time"][-200:] == pytest.approx(walk.clean["time"][-200:] - 0.6)
    assert abs(states["position"] - walk.clean["position"]).max() < NEARLY * walk.length


def test_a_loop_restarts_cleanly(walk):
    states, _ = walk.run(Samples.join([walk.samples] * 3))
    for track in range(3):
        assert walk.error(states[states["track"] == track]) < CLEAN


def test_the_output_carries_the_stamps_of_the_input(walk):
    states, _ = walk.run(shifted(walk.samples, 1.6e9))
    assert states["time"] - 1.6e9 == pytest.approx(walk.clean["time"], abs=1e-5)
    assert walk.error(states, 1.6e9) < NEARLY / 10


def test_the_covariance_flag_is_refused_unless_overridden(walk):
    flagged = replace(walk.samples, disowned=np.ones(len(walk.samples), bool))
    with pytest.raises(RioError, match=r"-1.*ignore_covariance_flag"):
        walk.run(flagged)
    assert walk.error(walk.run(flagged, ignore_covariance_flag=True)[0]) < CLEAN


def test_the_velocity_stays_along_the_body_through_a_corner(model):
    states = replay(Odometer(model), simulate_walk(DURATION_S, corners=[(12, 90)])[0])
    body = Rotation.from_quat(states["orientation"]).inv().apply(states["velocity"])
    for start_s in (8, 18):
        forward, left, _ = body[(states["time"] > start_s) & (states["time"] < start_s + 4)].mean(0)
        assert forward > 0.5
        assert abs(left) < 0.3 * forward


def test_a_still_sensor_stays_put_with_sane_variances(model):
    states = replay(Odometer(model), simulate_walk(20, rest_s=20, corners=[])[0])
    assert abs(states["position"]).max() < 0.05
    diagonals = [states[name].diagonal(0, 1, 2) for name in ("position_covariance", "velocity_covariance")]
    variances = np.column_stack([*diagonals, states["orientation_variance"], states["angular_velocity_variance"]])
    assert ((variances > 0) & (variances < 10)).all()
