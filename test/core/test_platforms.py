"""Vehicles, feet and the choice between them, through the whole odometer with the shipped models."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rio_ros import Odometer, read_recording
from rio_ros.core.odometer import replay
from rio_ros.core.rotations import planar, yawed
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import eased, sense, simulate_drive, simulate_walk
from rio_ros.data.recording import Recording, Reference
from rio_ros.evaluation.metrics import score
from rio_ros.learning.teaching.offline import teach

DRIVE = simulate_drive(rate=100)


def figures(states, samples, position):
    return score(states, Reference(samples.time, position))


def remounted(samples, turn):
    return replace(samples, gyro=turn.apply(samples.gyro), accel=turn.apply(samples.accel))


def speeds(states):
    return np.abs(planar(states["velocity"]))


@pytest.mark.parametrize("seed", range(4))
def test_a_drive_is_tracked_at_any_mounting(seed):
    samples = remounted(DRIVE[0], Rotation.random(1, seed)[0])
    odometer = Odometer()
    states = replay(odometer, samples)
    found = figures(states, samples, DRIVE[1])
    assert found["ate_m"] < 0.05 * found["path_m"] and found["vel_in_95"] > 80
    assert states["platform"][-1] == "vehicle" and "ground vehicle" in odometer.report.notices["platform"].message
    np.testing.assert_allclose(states["position"], 0.05 * states["velocity"].cumsum(axis=0), atol=1e-9)


def test_a_known_mounting_is_used():
    turn = Rotation.from_euler("z", 110, degrees=True)
    odometer = Odometer("vehicle")
    odometer.set_mounting(turn.inv().as_quat(), np.zeros(3))
    states = replay(odometer, remounted(DRIVE[0], turn))
    assert figures(states, *DRIVE[:2])["ate_m"] < 20


@pytest.mark.parametrize("model", ["auto", "car", "wheeled"])
def test_a_still_imu_stays_put(model):
    states = replay(Odometer(model), simulate_drive(120, 100, speeds=[(0, 0.0)], corners=[])[0])
    assert np.abs(states["position"]).max() < 0.1 and states["at_rest"][40:].all()


def test_a_long_stop_adds_no_distance():
    states = replay(Odometer(), simulate_drive(110, 100, speeds=[(3, 8.0), (35, 0.0)], corners=[(15, 90)])[0])
    assert np.linalg.norm(states["position"][-1] - states["position"][45 * 20]) < 0.1


@pytest.mark.parametrize("model", ["auto", "car"])
def test_a_silent_cruise_keeps_its_speed(model):
    states = replay(Odometer(model), simulate_drive(60, 100, speeds=[(4, 8.0)], corners=[], roughness=0)[0])
    sigma = np.sqrt(states["velocity_covariance"][-1].trace())
    assert speeds(states)[15 * 20 :].min() > 5 and abs(speeds(states)[-1] - 8) < 2 * sigma


def test_a_quiet_start_after_a_stop_is_not_taken_for_tilt():
    assert speeds(replay(Odometer(), DRIVE[0]))[56 * 20] == pytest.approx(6, rel=0.25)


def test_a_motorway_drive_that_starts_at_speed_has_a_wide_covariance(real_data):
    recording = read_recording(real_data / "corpus/car/val/comma-highway.npz", reference="auto")
    assert score(replay(Odometer(), recording.samples), recording.reference)["vel_in_95"] > 80


def test_reversing_goes_backwards():
    samples, position, _ = simulate_drive(70, 100, speeds=[(3, 3.0), (30, 0.0), (40, -2.0)], corners=[(12, 90)])
    states = replay(Odometer(), samples)
    assert np.dot(states["velocity"][28 * 20], states["velocity"][55 * 20]) < -3
    assert figures(states, samples, position)["ate_m"] < 15


def test_turning_on_the_spot_goes_nowhere():
    samples = simulate_drive(
        60, 100, speeds=[(3, 1.0), (20, 0.0)], corners=[(10, 90), (32, 180), (42, -270)], roughness=0.2
    )[0]
    states = replay(Odometer(), samples)
    assert np.linalg.norm(states["position"][-1] - states["position"][30 * 20]) < 1


def test_a_robot_that_moves_off_sideways_is_not_confidently_wrong():
    samples, position, orientation = simulate_drive(
        60, 100, speeds=[(3, 1.0)], corners=[(10, 90), (20, -90)], roughness=0.2
    )
    time = samples.time
    velocity = yawed(np.gradient(position, time, axis=0), np.pi / 2 * eased((time - 32) / 1.5))
    odometer = Odometer()
    states = replay(odometer, sense(time, velocity, Rotation.from_quat(orientation), np.random.default_rng(0)))
    found = figures(states, samples, velocity.cumsum(axis=0) / 100)
    assert found["vel_in_95"] > 80 and found["pos_in_95"] > 80


def test_an_outage_starts_from_the_teachers_speed_and_bias():
    samples, position, _ = simulate_drive(
        100, 100, speeds=[(-10, 9.0), (20, 5.0), (65, 10.0)], corners=[(10, 90), (30, -90), (75, 90)]
    )
    samples = replace(samples, gyro=samples.gyro + np.radians([0.3, -0.2, 0.8]))
    odometer, every = Odometer(), slice(None, None, 10)
    teach(
        odometer, Recording("drive", samples, Reference(samples.time[every], yawed(position, 2.0)[every])), until_s=60
    )
    states = replay(odometer, samples)
    ours, theirs = planar(states["position"]), planar(position[4::5])
    turn = (theirs[1200] - theirs[800]) / (ours[1200] - ours[800])
    assert abs(turn) == pytest.approx(1, abs=0.02)
    assert abs((ours[-1] - ours[1200]) * turn - (theirs[-1] - theirs[1200])) < 0.04 * abs(np.diff(theirs[1200:])).sum()
    assert states["aided"][200:1200].all() and not states["aided"][1300:].any()


def walk_then_drive():
    walk = simulate_walk(40, 100, corners=[])[0]
    return Samples.join([walk, replace(DRIVE[0], time=DRIVE[0].time + 40)])


def test_a_lasting_change_is_followed_without_a_jump():
    states = replay(Odometer(), walk_then_drive())
    assert states["platform"][[0, 700, -1]].tolist() == ["", "carried", "vehicle"]
    np.testing.assert_allclose(states["position"], 0.05 * states["velocity"].cumsum(axis=0), atol=1e-9)
    attitude = Rotation.from_quat(states["orientation"])
    assert (attitude[1:] * attitude[:-1].inv()).magnitude().max() < np.radians(8)
    assert speeds(states)[(40 + 64) * 20] == pytest.approx(6, rel=0.15)


def test_chunks_change_nothing_across_a_change():
    samples, odometer = walk_then_drive()[:7000], Odometer()
    chunked = np.concatenate([odometer.push(samples[start : start + 37]) for start in range(0, len(samples), 37)])
    whole = replay(Odometer(), samples)
    assert chunked["platform"].tolist() == whole["platform"].tolist()
    np.testing.assert_allclose(chunked["position"], whole["position"], atol=0.01)


def test_a_walker_loses_nothing_through_auto():
    samples, position, _ = simulate_walk()
    auto, named = (figures(replay(Odometer(model), samples), samples, position) for model in ("auto", "pedestrian"))
    assert auto["ate_m"] < named["ate_m"] + 0.05


def test_a_foot_is_tracked_up_stairs():
    time = np.arange(30 * 200) / 200
    strides, phase = np.divmod((time - 3).clip(0), 1.1)
    swing = eased(phase / 0.65)
    position = (strides + swing)[:, None] * [0.6, 0, 0.34] + np.outer(0.1 * np.sin(np.pi * swing) ** 2, [0, 0, 1])
    attitude = Rotation.from_euler("y", (0.6 * np.sin(2 * np.pi * swing) * np.sin(np.pi * swing))[:, None])
    states = replay(
        Odometer("foot"), sense(time, np.gradient(position, time, axis=0), attitude, np.random.default_rng(0))
    )
    assert states["position"][-1, 2] == pytest.approx(position[-1, 2], rel=0.03)
    assert abs(planar(states["position"][-1])) == pytest.approx(position[-1, 0], rel=0.03)


def test_a_walk_is_no_foot():
    odometer = Odometer("foot")
    samples = simulate_walk(30)[0]
    states = replay(odometer, samples)
    assert states["unfamiliar"][400:].mean() > 0.8 and odometer.report.notices["no_stance"].warning


@pytest.mark.parametrize("sensor", ["gyro", "accel"])
@pytest.mark.parametrize("simulate", [simulate_walk, simulate_drive])
def test_a_frozen_sensor_gets_a_covariance_to_match(simulate, sensor):
    samples, position, _ = simulate(rate=100)
    readings = getattr(samples, sensor).copy()
    readings[2200:] = readings[2200]
    states = replay(Odometer(), replace(samples, **{sensor: readings}))
    assert figures(states, samples, position)["pos_in_95"] > 85 and states["unfamiliar"][500:].all()


@pytest.mark.parametrize(
    ("name", "platform", "most_ate_m"),
    [("foot/val/llio-31", "foot", 0.7), ("car/test/kitti-07", "vehicle", 30), ("drone/val/euroc-*", "other", 5)],
)
def test_real_recordings_are_told_apart(real_data, name, platform, most_ate_m):
    recording = read_recording(next((real_data / "corpus").glob(f"{name}.npz")), reference="auto")
    states = replay(Odometer(), recording.samples)
    assert states["platform"][-1] == platform and states["unfamiliar"][-1] == (platform == "other")
    assert score(states, recording.reference)["ate_m"] < most_ate_m
