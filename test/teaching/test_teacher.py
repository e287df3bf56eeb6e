"""Learning from a teacher: what it gains, and what can never reach an estimate."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from taught_rig import broken, rig, speed_error

from rio_ros import Odometer
from rio_ros.core.odometer import replay
from rio_ros.core.simulation import simulate_drive, simulate_walk
from rio_ros.data.model_files import load_model, save_model
from rio_ros.data.recording import Recording, Reference
from rio_ros.learning.teaching import Teacher
from rio_ros.learning.teaching.offline import teach

RIG = rig(75)


def until(seconds):
    return RIG.samples[RIG.samples.time < seconds]


def same_weights(one, other):
    return all(map(torch.equal, one.network.parameters(), other.network.parameters()))


@pytest.fixture(scope="module")
def taught(model):
    odometer = Odometer(model)
    teacher = teach(odometer, RIG, until_s=55)
    return odometer, teacher, replay(odometer, RIG.samples)


def test_teaching_halves_the_error_after_the_teacher_has_gone(taught, model):
    odometer, teacher, states = taught
    assert speed_error(states, RIG, 56, 74) < 0.5 * speed_error(replay(Odometer(model), RIG.samples), RIG, 56, 74)
    assert 40 < teacher.learner.taught_s < 55
    assert odometer.model.calibration.variance_scale != model.calibration.variance_scale
    assert same_weights(model, load_model("pedestrian"))


def test_the_track_follows_the_teacher_as_the_sum_of_its_velocities(taught):
    states = taught[2]
    assert speed_error(states, RIG, 15, 54) < 0.03
    np.testing.assert_allclose(states["position"], 0.05 * states["velocity"].cumsum(axis=0), atol=1e-9)


def test_a_saved_model_keeps_what_was_taught(taught, model, tmp_path):
    save_model(taught[0].adapted_model(), tmp_path / "rig.safetensors")
    errors = [
        speed_error(replay(Odometer(each), until(30)), RIG, 8, 29) for each in (tmp_path / "rig.safetensors", model)
    ]
    assert errors[0] < 0.5 * errors[1]


def test_neither_a_reset_nor_a_change_of_mode_undoes_the_teaching(taught, model):
    odometer = taught[0]
    learned = odometer.adapted_model()
    odometer.reset()
    odometer.set_adaptation("off")
    odometer.push(until(2))
    assert same_weights(odometer.adapted_model(), learned)
    assert not same_weights(learned, model)


def test_live_pieces_and_another_future_give_the_same_states(taught, model):
    """The poses come half a second late, and are wrong from the moment at which the comparison ends."""
    odometer, poses, parts = Odometer(model), broken(RIG, "jump", 30).reference, []
    teacher = Teacher(odometer)
    for start in range(0, 3000, 13):
        samples = RIG.samples[start : start + 13]
        teacher.observe(poses[(poses.time * 100 + 50.5 >= start) & (poses.time * 100 + 50.5 < start + 13)])
        parts.append(odometer.push(samples))
    states = np.concatenate(parts)
    assert odometer.model is not model
    np.testing.assert_allclose(states["position"], taught[2]["position"][: len(states)], atol=2e-3)


def test_the_hidden_span_changes_nothing(model):
    tracks = []
    for recording in (RIG, broken(RIG, "reset", 24.01)):
        odometer = Odometer(model)
        teach(odometer, recording, until_s=24)
        tracks.append(replay(odometer, until(34))["position"])
        assert odometer.model is not model
    np.testing.assert_array_equal(*tracks)


def test_a_failure_stops_the_learning_and_recovery_resumes_it(model):
    odometer = Odometer(model)
    teacher = teach(odometer, broken(RIG, "frozen", 22, 30))

    def go(start, end):
        odometer.push(RIG.samples[100 * start : 100 * end])
        return odometer.model

    before = go(0, 22)
    assert teacher.learner.learning
    assert go(22, 30) is before
    assert "froze" in teacher.trouble
    assert not teacher.learner.learning
    assert not same_weights(go(30, 53), before)
    assert teacher.learner.learning
    assert not teacher.trouble


@pytest.mark.parametrize("fault", ["another clock", "another rig", "standing"])
def test_a_useless_teacher_teaches_nothing(model, fault):
    poses = RIG.reference
    slalom = np.column_stack([poses.time, np.sin(1.3 * poses.time), 0 * poses.time])
    poses = {
        "another clock": replace(poses, time=poses.time + 1e6),
        "another rig": replace(poses, position=slalom, orientation=None),
        "standing": replace(poses, position=0 * slalom, orientation=None),
    }[fault]
    odometer = Odometer(model)
    teacher = teach(odometer, replace(RIG, reference=poses))
    states, alone = replay(odometer, until(40)), replay(Odometer(model), until(40))
    if fault == "another rig":  # it is followed until the disagreement shows
        assert "does not bear out" in teacher.trouble and not states["aided"][-200:].any()
    else:
        np.testing.assert_allclose(states["position"], alone["position"], atol=1e-3)
    assert odometer.model is model
    assert "Nothing was learned" in teacher.remarks()[-1]


def test_a_parked_rig_is_no_failure_and_leaves_the_model_alone(model):
    samples, position, orientation = simulate_walk(40, 100, rest_s=50, corners=[])
    odometer = Odometer(model)
    teacher = teach(odometer, Recording("parked", samples, Reference(samples.time, position, orientation)))
    odometer.push(samples)
    assert teacher.learner.taught_s > 20
    assert not teacher.report.notices
    assert not teacher.trouble
    assert odometer.model is model


def test_a_teacher_that_returns_is_one_outage_and_no_fault_of_its_clock():
    samples, position, _ = simulate_drive(rate=100)
    drive = Recording("drive", samples, Reference(samples.time[::10], position[::10]))
    poses, odometer, parts = drive.reference[(drive.reference.time < 45) | (drive.reference.time > 60)], Odometer(), []
    teacher = Teacher(odometer)
    for start in range(0, len(samples), 50):  # as they come, live
        teacher.observe(poses[(poses.time * 100 + 0.5 >= start) & (poses.time * 100 + 0.5 < start + 50)])
        parts.append(odometer.push(samples[start : start + 50]))
    states = np.concatenate(parts)
    assert dict(teacher.report.counts) == {"teacher_silent": 1} and not teacher.trouble
    assert teacher.learner.error < 2.5 and odometer.model.refinement
    assert states["aided"][[800, 1100, 1400]].tolist() == [True, False, True]
    assert speed_error(states, drive, 65, 80) < 0.03
