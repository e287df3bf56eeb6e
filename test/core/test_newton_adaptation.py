"""Test-time training by Newton's law, on a walker whose true velocity is known."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from rio_ros.core import backbones
from rio_ros.core import tokens as rows
from rio_ros.core.adaptation import BATCH_STEPS, TALLY, Adapter
from rio_ros.core.adaptation.newton import TRUST_REGION_SIGMAS
from rio_ros.core.arrays import STEP_RATE, STEP_S
from rio_ros.core.inference.ensemble import Ensemble, Prediction
from rio_ros.core.model import Model, default_policy
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.core.settings import Settings
from rio_ros.data.model_files import load_model, save_model

SPEED = 1.4  # m/s
UNSURE, SURE, AT_REST = 0.2, 0.002, 1e-6  # ensemble variances


def small(name="recurrent"):
    torch.manual_seed(0)
    network = backbones.named(name)(2, 4).requires_grad_(False).eval()
    return Model(network, replace(default_policy(network), restore_below=1e-5, update_above=0.02))


def walked(batches, share=0.5, variance=UNSURE, sigma=0.4, turning=True, handled=False, **settings):
    """A level IMU faces along a walk with a corner every 8 s. The frozen network finds `share` of its speed.

    `share`, `variance` and `sigma` may differ by batch. Returns the adapted speeds and each tally, by step.
    """
    steps, random = batches * BATCH_STEPS, np.random.default_rng(0)
    share, variance, sigma = (np.resize(each, batches).repeat(BATCH_STEPS) for each in (share, variance, sigma))
    heading = np.exp(1j * np.cumsum((np.arange(steps) * STEP_S % 8 > 7) * turning * np.pi / 2 * STEP_S))
    accel = np.gradient(SPEED * heading, STEP_S) + 0.1 + 0.05 * random.normal(size=steps)  # with an error of tilt
    tokens = np.zeros((steps, rows.ROWS, 3), np.float32)
    for row, vector in ((rows.ACCEL, accel), (slice(rows.HEADING, 25), heading), (slice(25, 26), 1j * heading)):
        tokens[:, row, 0], tokens[:, row, 1] = vector.real[:, None], vector.imag[:, None]
    tokens[:, rows.BODY_AXES.start, 2] = handled * np.sin(1.5 * STEP_S * np.arange(steps))
    said = (share * SPEED * heading)[:, None] / 8 + 0.02 * random.normal(size=(steps, 16)).view(complex)
    terms = np.stack([said.real, said.imag], 1)
    velocity = np.column_stack([terms.sum(axis=2), np.zeros(steps)])
    frozen = Prediction(velocity, np.outer(sigma**2, [1, 1]), variance, np.zeros(steps))

    adapter = Adapter(small(), Settings(**settings), Report())
    adapter._frozen.push_with_terms = lambda _: (frozen, terms)
    prediction, tally = adapter.push(tokens)
    speeds = np.abs((planar(prediction.velocity) / heading).reshape(batches, -1).mean(axis=1))
    return speeds, dict(zip(TALLY, tally[-1], strict=True))


@pytest.mark.parametrize("share", [0.5, 0.8, 1.0])
def test_corners_reveal_the_true_speed(share):
    speeds, tally = walked(12, share)
    assert speeds[0] == pytest.approx(share * SPEED, abs=0.02)
    assert speeds[-1] == pytest.approx(SPEED, rel=0.08)
    assert (tally["weight_updates"], tally["rollbacks"]) == (11, 0)


def test_the_speed_is_lowered_only_when_it_is_far_too_high():
    assert walked(12, 1.1)[0][-1] == pytest.approx(1.1 * SPEED, rel=0.02)
    assert SPEED < walked(12, 1.8)[0][-1] < 1.45 * SPEED


def test_handling_the_device_teaches_little():
    handled, steady = (walked(4, handled=handled)[0][-1] - 0.5 * SPEED for handled in (True, False))
    assert handled < steady / 3


def test_a_straight_walk_shows_nothing_so_the_speed_stays():
    assert walked(12, turning=False)[0] == pytest.approx(0.5 * SPEED, rel=0.06)


def test_an_hour_does_not_drift():
    speeds, _ = walked(3600 * STEP_RATE // BATCH_STEPS)
    assert speeds[-40:].mean() == pytest.approx(speeds[20:60].mean(), rel=0.01)


@pytest.mark.parametrize(
    "how",
    [{"variance": SURE}, {"adaptation_steps": 0}, {"adaptation_learning_rate": 0.0}, {"adaptation_update_above": 1.0}],
)
def test_without_weight_updates_only_the_misalignment_is_counted(how):
    speeds, tally = walked(6, **how)
    assert speeds == pytest.approx(0.5 * SPEED, rel=0.03)
    assert tally["weight_updates"] == 0 and tally["updates"] == 5


def test_more_steps_or_a_higher_rate_get_there_sooner():
    slow, more, higher = (
        walked(4, adaptation_learning_rate=rate, adaptation_steps=steps)[0][-1]
        for rate, steps in ((0.1, 1), (0.1, 5), (0.5, 1))
    )
    assert slow + 0.1 < min(more, higher) and max(more, higher) < SPEED


@pytest.mark.parametrize(("settings", "restores"), [({}, 1), ({"adaptation_restore_below": 0.0}, 0)])
def test_rest_restores_the_trained_gains(settings, restores):
    speeds, tally = walked(8, variance=[UNSURE] * 6 + [AT_REST, SURE], **settings)
    assert tally["restores"] == restores
    assert speeds[-1] == pytest.approx(0.5 * SPEED if restores else speeds[5], rel=0.08)


def test_an_update_stays_in_the_trust_region():
    speeds, _ = walked(20, share=0.2, sigma=0.1)
    assert 0.2 < speeds.max() - speeds[0] < TRUST_REGION_SIGMAS * 0.1


@pytest.mark.parametrize("sigma", [0.1, 0.4])
def test_gains_that_do_not_suit_the_next_way_of_carrying_are_rolled_back(sigma):
    speeds, tally = walked(10, [0.5] * 8 + [1, 1], [UNSURE] * 8 + [SURE] * 2, [0.4] * 8 + [sigma] * 2)
    assert tally["rollbacks"] == 1
    assert speeds[-1] == pytest.approx(SPEED, rel=0.05)


@pytest.mark.parametrize("name", ["equivariant", "recurrent"])
def test_the_saved_weights_give_the_adapted_velocities_whatever_the_chunks(name, tmp_path):
    model = small(name)
    tokens = np.random.default_rng(0).normal(size=(2 * BATCH_STEPS + 20, rows.ROWS, 3)).astype(np.float32)
    tokens[:, rows.HEADING] = 1, 0, 0
    whole, live = (Adapter(model, Settings(adaptation="naive"), Report()) for _ in range(2))
    velocity = whole.push(tokens)[0].velocity
    assert np.concatenate([live.push(token[None])[0].velocity for token in tokens]) == pytest.approx(velocity, abs=1e-3)

    save_model(whole.adapted_model, tmp_path / "adapted.safetensors")
    saved = load_model(tmp_path / "adapted.safetensors").network
    frozen, terms = Ensemble(model.network).push_with_terms(tokens)
    adapted = whole._trainer.predict(tokens, frozen, terms)
    assert np.abs(adapted - frozen.velocity).max() > 0.01
    assert Ensemble(saved).push(tokens).velocity == pytest.approx(adapted, abs=1e-4)
    assert (model.network.gains == 1).all()


@pytest.mark.parametrize(
    ("changes", "mode", "words"),
    [
        ({}, "causal", None),
        ({}, "paper", "changes nothing"),
        ({"learns_course": False}, "causal", "changes nothing"),
        ({"learns_course": False}, "off", None),
        ({"loss": "equivariance"}, "naive", "only the misalignment"),
    ],
)
def test_a_mode_that_cannot_train_says_so_for_as_long_as_it_is_chosen(changes, mode, words):
    model, report = small(), Report()
    adapter = Adapter(replace(model, policy=replace(model.policy, **changes)), Settings(adaptation=mode), report)
    assert [words in remark for remark in report.remarks()] == ([True] if words else [])
    adapter.switch("off")
    assert not report.remarks()
