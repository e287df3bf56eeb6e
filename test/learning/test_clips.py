"""Clips, and the changes made to them, obey physics."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from rigs import drive

from rio_ros.core import backbones
from rio_ros.core import tokens as rows
from rio_ros.core.adaptation.losses import turned
from rio_ros.core.arrays import GRAVITY
from rio_ros.core.preprocessing.hacf import INTEGRAL_MEMORIES_S, fading_integral
from rio_ros.core.validation.settings import InputSettings
from rio_ros.learning import augmentation
from rio_ros.learning.batches import Batches
from rio_ros.learning.clips import CPU, ClipSampler, Draws, balanced
from rio_ros.learning.examples import examples_from
from rio_ros.learning.objective import objective

STEPS = 200


@pytest.fixture(scope="module")
def robot():
    return examples_from(drive(), InputSettings())[0][0]


@pytest.fixture
def draws():
    return Draws(Draws.numbers(np.random.default_rng(0), 24))


def test_varied_clips_accelerate_and_turn_as_their_labels_and_axes_say(robot, draws):
    clips = ClipSampler([robot[300:]], STEPS).draw(draws)
    augmentation.Filters(STEPS, CPU).vary_gait(draws, clips)
    for change in (augmentation.regrip_some, augmentation.mirror_some, augmentation.turn_each):
        change(draws, clips)
    change = clips.tokens[:, :, rows.ACCEL].mean(2) / 20
    unfelt = (clips.velocity - (change.cumsum(0) - change / 2))[15:-15]  # the filter is cut short at the ends
    assert (unfelt[20:] - unfelt[:-20]).std(0).mean() < 0.06
    axes = clips.tokens[:, :, rows.BODY_AXES]
    turn_rate = 10 * torch.linalg.cross(axes[:-1], axes[1:]).sum(2)
    assert turn_rate.abs().max() > 2.5, "some clip was gripped anew"
    assert (turn_rate - clips.tokens[1:, :, rows.GYRO].mean(2)).abs().max() < 0.15


def test_a_clipped_accelerometer_reads_two_g_and_the_integrals_follow(robot, draws, monkeypatch):
    monkeypatch.setattr(augmentation, "SATURATED", 1)
    clips = ClipSampler([robot], STEPS).draw(draws)
    clips.tokens[:, :, rows.ACCEL] *= 50
    before = clips.tokens.clone()
    augmentation.Filters(STEPS, CPU).saturate_some(draws, clips)
    read = (clips.tokens[:, :, rows.ACCEL] + torch.tensor([0, 0, GRAVITY])) @ clips.tokens[:, :, rows.BODY_AXES].mT
    assert read.abs().max() == pytest.approx(2 * GRAVITY, rel=0.02)
    change = (clips.tokens - before)[:, 0].numpy()
    expected = [fading_integral(memory_s)(change[:, rows.ACCEL].mean(axis=1)) for memory_s in INTEGRAL_MEMORIES_S]
    assert change[:, rows.INTEGRALS] == pytest.approx(np.stack(expected, axis=1), abs=1e-3)


def test_a_clip_never_runs_into_the_next_recording(robot, draws):
    marked = [replace(robot[: 80 * n], velocity=np.full((80 * n, 3), n, np.float32)) for n in (1, 2, 3)]
    clips = ClipSampler(marked, STEPS).draw(draws, warp=0)
    assert (clips.velocity == clips.velocity[0]).all()
    assert (clips.labelled.sum(0) <= 80 * clips.velocity[0, :, 0]).all()


def test_a_short_source_is_not_drowned_and_unlabelled_steps_are_not_sought(robot):
    short = replace(robot, name="short-1", labelled=np.arange(len(robot)) < 600)
    chances = balanced([short, *[replace(robot, name="long-1")] * 10])
    assert 0.2 < chances[:600].sum() < 0.5 and not chances[600 : len(robot)].any()


@pytest.mark.parametrize("directed", [False, True])
def test_labels_of_unknown_yaw_teach_no_direction(robot, directed):
    network = backbones.named("recurrent")(1, 8)
    network.rigid = True
    batch = Batches([replace(robot, directed=np.full(len(robot), directed))], network, 0, clips=2).at(0)
    other = batch._replace(velocity=turned(batch.velocity, torch.tensor(2.0)))
    first, second = (objective(network, each, joint=False).item() for each in (batch, other))
    assert (first == pytest.approx(second, rel=1e-5)) != directed
