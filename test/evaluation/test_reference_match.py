"""A reference with a known fault is put right, and a sound one is left alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import sense, simulate_walk
from rio_ros.core.validation import validate_all
from rio_ros.data.readers import read_recording
from rio_ros.data.recording import Reference
from rio_ros.data.reference.fit import fit_matched
from rio_ros.data.reference.match import match_reference
from rio_ros.evaluation.alignment import align_whole

CORNERS = ((8, 90), (13, -140), (21, 60), (25, 170), (34, -90), (38, -45), (47, 120), (54, -160))


def runs_of(samples):
    return align(validate_all(samples, Settings(), Report()))


def simulated(corners, rest_s=3):
    samples, position, orientation = simulate_walk(corners=corners, rest_s=rest_s)
    return runs_of(samples), Reference(samples.time[::4], position[::4], orientation[::4], "/odom")


@pytest.fixture(scope="module")
def runs():
    return simulated(CORNERS)[0]


@pytest.fixture(scope="module")
def truth():
    return simulated(CORNERS)[1]


def fit_reference(steps, reference):
    return fit_matched(steps, match_reference([steps], reference))


def largest_error(match, truth):
    """Of the rows that remain, about their mean."""
    expected = np.c_[tuple(np.interp(match.reference.time, truth.time, axis) for axis in truth.position.T)]
    error = (match.reference.position - expected)[:, :2]
    return np.abs(error - error.mean(axis=0)).max()


def test_a_sound_reference_is_left_alone(runs, truth):
    match = match_reference(runs, truth)
    assert match.notes == []
    assert not len(match.masked)
    assert np.array_equal(match.reference.time, truth.time)
    assert np.array_equal(match.reference.position, truth.position)


@pytest.mark.parametrize("oriented", [True, False])
@pytest.mark.parametrize("offset", [0.012, -0.08, 0.56, -7.3, 1.7e9])
def test_the_clock_offset_is_found(runs, truth, offset, oriented):
    late = replace(truth, time=truth.time - offset, orientation=truth.orientation if oriented else None)
    match = match_reference(runs, late)
    assert match.clock_offset_s == pytest.approx(offset, abs=0.004, rel=0)
    assert "clock" in match.notes[0]


def test_a_short_slow_reference_is_placed_within_the_recording(runs, truth):
    part = truth[900:2100:10]
    assert match_reference(runs, replace(part, time=part.time - 18)).clock_offset_s == pytest.approx(18, abs=0.03)


def test_no_offset_is_claimed_from_repetitive_or_unrelated_motion(runs):
    steady_runs, steady = simulated((), rest_s=-5)
    other = simulated(((5, -90), (17, 30), (29, -170), (44, 90)))[1]
    for imu, reference in ((steady_runs, steady), (runs, other)):
        match = match_reference(imu, replace(reference, time=reference.time + 100))
        assert match.clock_offset_s == 0
        assert "does not show" in match.notes[0]


def test_the_mounting_is_found_and_undone(runs, truth):
    attitude, turn = Rotation.from_quat(truth.orientation), Rotation.from_rotvec([0.3, -1.2, 2.0])
    base = replace(truth, position=truth.position - attitude.apply([0.4, -0.2, 0]))
    match = match_reference(runs, replace(base, orientation=(attitude * turn.inv()).as_quat()))
    assert largest_error(match, truth) < 0.05
    assert np.degrees((Rotation.from_quat(match.reference.orientation) * attitude.inv()).magnitude()).max() < 4
    assert len(match.notes) == 2


@pytest.mark.parametrize("degrees", [(180, 0, 0), (90, 0, 0), (70, 20, 0)], ids=["ned", "optical", "tilted"])
def test_a_world_whose_z_is_not_up_is_levelled(runs, truth, degrees):
    world = Rotation.from_euler("xyz", degrees, degrees=True)
    turned = (world * Rotation.from_quat(truth.orientation)).as_quat()
    match = match_reference(runs, Reference(truth.time + 40, world.apply(truth.position), turned, "slam.tum"))
    ours, theirs = planar(match.reference.position), planar(truth.position)
    assert np.abs(align_whole(ours, theirs)(ours) - theirs).max() < 0.01
    assert match.clock_offset_s == pytest.approx(-40, abs=0.004)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 400), st.sampled_from([0.001, 0.05, 1.5]), st.sampled_from([0, 1e-3, 1, 1e6]), st.booleans())
def test_nonsense_gives_finite_labels_and_no_clock(runs, count, spacing, noise, oriented):
    random = np.random.default_rng(count)
    time, position = random.exponential(spacing, count).cumsum(), random.normal(0, noise, (count, 3))
    reference = Reference(time, position, Rotation.from_rotvec(position).as_quat() if oriented else None, "/noise")
    assert match_reference(runs, reference).clock_offset_s == 0
    assert np.isfinite(fit_reference(runs[0][: 40 + 3 * count], reference).velocity).all()


def test_a_lever_arm_is_not_taken_for_a_delay():
    time = np.arange(24_000) / 200
    attitude = Rotation.from_rotvec(np.outer(0.5 * np.sin(1.3 * time) + 0.6 * np.sin(0.012 * time**2), [0, 0, 1]))
    axle = attitude.apply([1.0, 0, 0]).cumsum(axis=0) / 200
    imu = axle + attitude.apply([0.3, 0, 0])
    runs = runs_of(sense(time, np.gradient(imu, time, axis=0), attitude, np.random.default_rng(0)))
    match = match_reference(runs, Reference(time[::20], axle[::20], None, "/fix"))
    assert match.clock_offset_s == 0
    assert largest_error(match, Reference(time, imu)) < 0.1


@pytest.mark.parametrize(("every", "tolerance_m"), [(1, 0.15), (5, 0.15), (50, 0.5)])
def test_spikes_and_lasting_jumps_are_masked_and_bridged(runs, truth, every, tolerance_m):
    sparse = truth[::every]
    position = sparse.position + np.outer(sparse.time > 30.5, [25, -10, 0])
    position[np.searchsorted(sparse.time, 18)] += 40
    match = match_reference(runs, replace(sparse, position=position))
    assert len(match.masked) == 2
    assert (match.masked[:, 0] < [18, 30.5]).all()
    assert (match.masked[:, 1] > [18, 30.5]).all()
    assert largest_error(match, truth) < tolerance_m
    assert "Jumps in the reference: 2" in match.notes[0]


@pytest.mark.parametrize("kind", ["missing", "nan", "frozen"])
def test_a_dropout_is_masked_and_moves_nothing(runs, truth, kind):
    lost = (truth.time > 24) & (truth.time < 28)
    filler = np.nan if kind == "nan" else truth.position[lost.argmax() - 1]
    spoilt = replace(truth, position=np.where(lost[:, None], filler, truth.position))
    match = match_reference(runs, truth[~lost] if kind == "missing" else spoilt)
    assert match.masked == pytest.approx(np.array([[24, 28]]), abs=0.03)
    assert largest_error(match, truth) < 1e-9


def test_a_stamp_years_away_costs_nothing(runs, truth):
    time = truth.time + 1.7e9
    time[0] = 0
    assert match_reference(runs, replace(truth, time=time)).clock_offset_s == pytest.approx(-1.7e9, abs=0.004, rel=0)


def test_labels_survive_another_yaw_rate_clock_and_body_frame(runs, truth):
    world, attitude = Rotation.from_rotvec([0, 0, 2.0]), Rotation.from_quat(truth.orientation)
    position = world.apply(truth.position - attitude.apply([0.3, 0.2, 0])) + 500
    foreign = Reference(
        truth.time + 1e6, position, (world * attitude * Rotation.from_rotvec([1.5, 0, 1])).as_quat(), "/vio"
    )
    clean, fitted = fit_reference(runs[0], truth), fit_reference(runs[0], foreign[::2])
    assert fitted.valid.mean() > 0.95
    assert np.sqrt(np.mean((fitted.velocity - clean.velocity)[fitted.valid & clean.valid] ** 2)) < 0.02


@pytest.mark.parametrize("name", ["euroc-V1_02", "kitti-06", "ridi-ma_body1"])
@pytest.mark.parametrize(("oriented", "tolerance_s"), [(True, 0.01), (False, 0.06)])
def test_real_clocks(real_data, name, oriented, tolerance_s):
    recording = read_recording(next(real_data.glob(f"corpus/*/*/{name}.npz")), reference="auto")
    reference = recording.reference if oriented else replace(recording.reference, orientation=None)
    runs = runs_of(recording.samples)
    assert match_reference(runs, reference).clock_offset_s == 0
    shifted = match_reference(runs, replace(reference, time=reference.time + 1000.37))
    assert shifted.clock_offset_s == pytest.approx(-1000.37, abs=tolerance_s)


def test_the_husky_mounting_is_the_one_its_authors_publish(real_data):
    recording = read_recording(real_data / "inputs/husky-gravity-on-y/test1.bag", reference="auto")
    match = match_reference(runs_of(recording.samples), recording.reference)
    before, after = (Rotation.from_quat(reference.orientation[0]) for reference in (match.given, match.reference))
    published = Rotation.from_euler("ZYX", [-90, 0, 90], degrees=True)
    assert np.degrees((published.inv() * before.inv() * after).magnitude()) < 5


@pytest.mark.parametrize("pattern", ["euroc/*", "oxiod/handheld/data1/syn", "ridi/*", "tlio-layout/*"])
def test_a_dataset_reference_counts_as_published(real_data, pattern):
    assert read_recording(next(real_data.glob(f"inputs/dataset-{pattern}")), reference="auto").reference.published
