"""Each rule of the paper's test-time training, and our additions to it."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from rio_ros.core import backbones
from rio_ros.core import tokens as rows
from rio_ros.core.adaptation import BATCH_STEPS, TALLY, Adapter, equivariance
from rio_ros.core.adaptation.losses import equivariance_loss, turned
from rio_ros.core.adaptation.misalignment import Misalignment
from rio_ros.core.model import PAPER, Model
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.report import Report
from rio_ros.core.settings import Settings

EAGER = replace(PAPER, restore_below=0, update_above=0)


def untrained(name="streaming", policy=EAGER, speeds=(1.0, 1.6)):
    """Two members that say about these speeds along x, whichever way the input is turned."""
    torch.manual_seed(0)
    network = backbones.named(name)(2, 8).requires_grad_(False).eval()
    network.head.weight *= 0.02
    network.head.bias[:, 0, 0] = torch.tensor(speeds)
    return Model(network, policy)


def noise(steps):
    return np.random.default_rng(0).normal(size=(steps, rows.ROWS, 3)).astype(np.float32)


def adapt(model, mode, steps=BATCH_STEPS + 30):
    adapter = Adapter(model, Settings(adaptation=mode), Report())
    prediction, tally = adapter.push(noise(steps))
    return adapter, prediction.velocity, dict(zip(TALLY, tally[-1], strict=True))


@pytest.fixture
def losses(monkeypatch):
    """The angles of every equivariance loss that is taken."""
    angles = []

    def spy(velocity, of_turned, yaw):
        angles.append(round(math.degrees(yaw)))
        return equivariance_loss(velocity, of_turned, yaw)

    monkeypatch.setattr(equivariance, "equivariance_loss", spy)
    return angles


def test_the_papers_constants():
    assert (PAPER.restore_below, PAPER.update_above, PAPER.most_steps, BATCH_STEPS) == (1e-4, 0.04, 5, 128)


@pytest.mark.parametrize(
    ("speed", "error", "loss"), [(0.51, 0, -1), (0.51, math.pi, 1), (2, 1, -math.cos(1)), (0.5, 0, 0)]
)
def test_the_loss_is_the_negative_cosine_above_half_a_metre_per_second(speed, error, loss):
    velocity, yaw = torch.tensor([[speed, 0.0, 0]]), torch.tensor(0.8)
    assert equivariance_loss(velocity, 3 * turned(velocity, yaw + error), yaw).item() == pytest.approx(loss, abs=1e-6)


@pytest.mark.parametrize("mode", ["causal", "naive"])
def test_five_steps_at_four_angles(losses, mode):
    assert adapt(untrained(), mode)[2]["updates"] == 1
    assert losses == [72, 144, 216, 288] * 5


def test_a_live_update_takes_one_angle_for_each_tick(losses):
    adapter, taken = Adapter(untrained(), Settings(), Report()), []
    adapter.push(noise(BATCH_STEPS - 1))
    for token in noise(7):
        adapter.push(token[None])
        taken.append(len(losses))
    assert taken == [1, 2, 3, 4, 4, 5, 6]


@pytest.mark.parametrize(("variance", "updates"), [(0.035, 0), (0.045, 1)])
def test_the_paper_stops_while_the_members_agree(variance, updates):
    model = untrained(speeds=(1, 1 + 2 * variance**0.5))
    assert adapt(model, "paper", BATCH_STEPS)[2]["updates"] == updates


@pytest.mark.parametrize(("mode", "restores"), [("paper", 1), ("causal", 1), ("naive", 0)])
def test_one_quiet_step_restores_the_trained_weights(monkeypatch, mode, restores):
    model = untrained(policy=PAPER)
    adapter = Adapter(model, Settings(adaptation=mode), Report())
    spreads = np.full(3 * BATCH_STEPS, 0.1)
    spreads[BATCH_STEPS + 50] = 0.9e-4
    frozen, terms = adapter._frozen.push_with_terms(noise(len(spreads)))
    monkeypatch.setattr(
        adapter._frozen, "push_with_terms", lambda _: (frozen._replace(ensemble_variance=spreads), terms)
    )
    prediction, tally = adapter.push(noise(len(spreads)))
    unchanged = np.isclose(prediction.velocity, adapt(model, "off", len(spreads))[1], rtol=0, atol=1e-7).all(axis=1)
    after = 2 * BATCH_STEPS - (mode == "paper")
    assert tally[after, TALLY.index("restores")] == restores
    assert unchanged[after] == restores


@pytest.mark.parametrize(("mode", "first"), [("paper", 0), ("causal", BATCH_STEPS + 25), ("naive", BATCH_STEPS + 25)])
def test_only_the_paper_mode_changes_the_batch_it_learns_from(mode, first):
    model = untrained()
    changed = (
        np.abs(adapt(model, mode, 2 * BATCH_STEPS)[1] - adapt(model, "off", 2 * BATCH_STEPS)[1]).max(axis=1) > 1e-6
    )
    assert changed.argmax() == first and changed[first:].all()


@pytest.mark.parametrize("learning_rate", [1.0, 1e30])
def test_a_bad_update_is_rolled_back_and_counted(learning_rate):
    model = untrained(policy=replace(EAGER, learning_rate=learning_rate))
    _, velocity, tally = adapt(model, "causal")
    assert (tally["updates"], tally["rollbacks"]) == (0, 1)
    assert np.array_equal(velocity, adapt(model, "off")[1])


def test_the_trained_weights_never_change():
    model = untrained()
    before = model.network.head.bias.clone()
    adapter = adapt(model, "naive")[0]
    assert torch.equal(model.network.head.bias, before)
    assert not torch.equal(adapter.adapted_model.network.head.bias, before)


@pytest.mark.parametrize("name", ["streaming", "resnet18"])
def test_every_mode_runs_on_either_backbone_whatever_the_chunks(walk, name):
    model, samples = (
        untrained(name, replace(EAGER, most_steps=1)),
        walk[800 : 800 + (2800 if name == "streaming" else 1400)],
    )
    for mode in ("causal", "paper", "naive", "off") if name == "streaming" else ("causal", "paper"):
        whole = replay(Odometer(model, Settings(adaptation=mode)), samples)
        assert len(whole) == len(samples) // 10 and (whole["updates"][-1] > 0) == (mode != "off")
        if name == "streaming":
            odometer = Odometer(model, Settings(adaptation=mode))
            parts = [odometer.push(samples[start : start + 37]) for start in range(0, len(samples), 37)]
            assert np.concatenate([*parts, odometer.finish()])["position"] == pytest.approx(whole["position"], abs=1e-3)


def steered(said, real):
    """A level IMU that faces +x. The network says `said`, sure of itself for two batches and doubtful after."""
    tokens = np.zeros((len(said), rows.ROWS, 3), np.float32)
    tokens[:, rows.HEADING, 0], tokens[:, rows.BODY_AXES] = 1, np.eye(3)
    tokens[:, rows.ACCEL, 0] = 20 * np.diff(real, prepend=real[0])[:, None]
    velocity = np.outer(said, [1.0, 0, 0])
    variance = np.where(np.arange(len(said)) < 2 * BATCH_STEPS, 0.001, 0.2)[:, None] * np.ones(2)
    misalignment, parts = Misalignment((0, 0, 0)), []
    for start in range(0, len(said), BATCH_STEPS):
        batch = slice(start, start + BATCH_STEPS)
        parts.append(misalignment.correct(velocity[batch], variance[batch], tokens[batch]))
        misalignment.update()
    return np.concatenate(parts)[:, 0]


def test_the_misalignment_overrules_a_reversal_that_the_accelerometer_did_not_feel():
    reversing = np.interp(np.arange(380), [290, 310], [1.2, -1.2])
    assert steered(reversing, real=np.full(380, 1.2))[-1] > 0.7
    assert steered(reversing, real=reversing)[-1] == pytest.approx(-1.2, abs=0.1)
