"""Changes that turn a clip into one that another person, device or grip could have made. All work in place."""

import math

import numpy as np
import torch
from torch import Tensor

from rio_ros.core import tokens as rows
from rio_ros.core.adaptation.losses import turned
from rio_ros.core.arrays import GRAVITY, STEP_RATE, STEP_S
from rio_ros.core.preprocessing.hacf import INTEGRAL_MEMORIES_S
from rio_ros.learning.clips import Clips, Draws

LINEAR = slice(rows.ACCEL.start, rows.INTEGRALS.stop)  # the rows that are linear in the path
# Shares of the clips.
SCRAMBLED = 0.25
REGRIPPED = 0.15
SATURATED = 0.2
OTHER_GAIT = 0.5

STRIDE_SMOOTHING_S = 0.4
SIZE_SIGMA, GAIT_SIGMA = 0.06, 0.15  # logs of factors
GAIT_YAW_SIGMA = 0.25  # rad
SATURATION = 2 * GRAVITY  # the range of many phones


def mirror_some(draws: Draws, clips: Clips) -> None:
    """A left-handed walker for a right-handed one. Angular velocity is an axial vector, so it flips the other way."""
    flip = 1 - 2 * draws.chance(0.5).float()
    clips.tokens[..., 1] *= flip.view(-1, 1)
    clips.tokens[:, :, rows.GYRO] *= flip.view(-1, 1, 1)
    clips.velocity[..., 1] *= flip


def scramble_rocking(draws: Draws, clips: Clips) -> None:
    """Turn and scale some clips' level angular velocity. How a device rocks is a habit of its wearer, not physics."""
    chosen = draws.chance(SCRAMBLED)
    rocking = turned(clips.tokens[:, :, rows.GYRO], (draws.uniform(0, math.tau) * chosen).view(-1, 1))
    clips.tokens[:, :, rows.GYRO, :2] = rocking[..., :2] * (draws.normal(0.4) * chosen).exp().view(-1, 1, 1)


def turn_each(draws: Draws, clips: Clips) -> None:
    yaw = draws.uniform(0, math.tau)
    clips.tokens[:] = turned(clips.tokens, yaw.view(-1, 1))
    clips.velocity[:] = turned(clips.velocity, yaw)


def overlay(clips: Clips, extra: Clips, chosen: Tensor, *, rocking: bool) -> None:
    """Add `extra`'s motion to the chosen clips."""
    added = slice(0, LINEAR.stop) if rocking else LINEAR
    clips.tokens[:, :, added] += extra.tokens[:, :, added] * chosen.view(-1, 1, 1)
    clips.velocity[:] += extra.velocity * chosen.view(-1, 1)
    clips.labelled[:] &= extra.labelled | ~chosen


def regrip_some(draws: Draws, clips: Clips) -> None:
    """The device is turned about one of its own axes in mid-clip, so what was learned of its grip must be dropped."""
    steps = len(clips.tokens)
    time = torch.arange(steps, device=clips.tokens.device).unsqueeze(1) - draws.uniform(0, steps)
    whole = draws.uniform(-math.pi, math.pi) * draws.chance(REGRIPPED)
    angle = whole * (time / (draws.uniform(0.1, 0.5) * STEP_RATE)).sigmoid()
    axes = clips.tokens[:, :, rows.BODY_AXES]
    in_device = torch.stack([draws.normal(1) for _ in range(3)], 1)
    pivot = torch.nn.functional.normalize((axes * in_device.unsqueeze(2)).sum(2, True), dim=3)
    clips.tokens[:, :, rows.GYRO] += pivot * (angle.diff(dim=0, prepend=angle[:1]) * STEP_RATE)[..., None, None]
    along, angle = pivot * (axes * pivot).sum(3, True), angle[..., None, None]
    axes[:] = along + (axes - along) * angle.cos() + torch.linalg.cross(pivot.expand_as(axes), axes) * angle.sin()


class Filters:
    """The changes that need a filter along the clip. Each filter is one (steps, steps) matrix."""

    def __init__(self, steps: int, device: torch.device) -> None:
        ages = np.subtract.outer(np.arange(steps), np.arange(steps))
        bell = np.exp(-0.5 * (ages * STEP_S / STRIDE_SMOOTHING_S) ** 2)
        self._smoothing = torch.tensor(bell / bell.sum(axis=1, keepdims=True), dtype=torch.float, device=device)
        keep = np.exp(-STEP_S / np.array(INTEGRAL_MEMORIES_S))[:, None, None]
        responses = STEP_S * keep ** np.abs(ages) * (1 + ages * (1 - 1 / keep)) * (ages >= 0)  # of the token's rows
        self._integrals = torch.tensor(responses, dtype=torch.float, device=device)

    def vary_gait(self, draws: Draws, clips: Clips) -> None:
        """Scale the path, and scale and turn the motion within each stride apart from it.

        The bounce then no longer tells the exact speed or direction, and the network learns them from turns too.
        """
        chosen = draws.chance(OTHER_GAIT) & clips.familiar
        size, level, upward, yaw = (
            (draws.normal(sigma) * chosen).view(-1, 1) for sigma in (SIZE_SIGMA, GAIT_SIGMA, GAIT_SIGMA, GAIT_YAW_SIGMA)
        )
        gains = torch.stack((level, level, upward / 2), 2).exp()
        for values in (clips.tokens[:, :, LINEAR], clips.velocity.unsqueeze(2)):
            slow = torch.tensordot(self._smoothing, values, 1)
            values[:] = (slow + turned(values - slow, yaw) * gains) * size.exp().unsqueeze(2)

    def saturate_some(self, draws: Draws, clips: Clips) -> None:
        """An accelerometer that clips on each of its axes."""
        axes, force = clips.tokens[:, :, rows.BODY_AXES].unsqueeze(2), clips.tokens[:, :, rows.ACCEL].clone()
        force[..., 2] += GRAVITY
        read = (force.unsqueeze(3) * axes).sum(4)
        lost = (read.clamp(-SATURATION, SATURATION) - read) * draws.chance(SATURATED).view(-1, 1, 1)
        change = (lost.unsqueeze(4) * axes).sum(3)
        clips.tokens[:, :, rows.ACCEL] += change
        clips.tokens[:, :, rows.INTEGRALS] += torch.einsum("its,scw->tciw", self._integrals, change.mean(2))
