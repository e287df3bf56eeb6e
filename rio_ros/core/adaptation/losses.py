"""Losses that need no labels. Velocities are (members, steps, clips, 3)."""

import math

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

SLOWEST_SPEED = 0.5  # m/s; a slower prediction has no direction worth teaching
TEST_TIME_ANGLES = tuple(math.radians(degrees) for degrees in (72, 144, 216, 288))


def turned(vectors: Tensor, yaw: Tensor) -> Tensor:
    """(..., 3) vectors turned about z by `yaw` rad, which broadcasts against (...)."""
    x, y, z = vectors.unbind(-1)
    cos, sin = yaw.cos(), yaw.sin()
    return torch.stack(torch.broadcast_tensors(cos * x - sin * y, sin * x + cos * y, z), -1)


def equivariance_loss(velocity: Tensor, velocity_of_turned: Tensor, yaw: Tensor) -> Tensor:
    """The paper's: the negative cosine between the turned prediction and the prediction for the turned input."""
    cosine = cosine_similarity(turned(velocity, yaw), velocity_of_turned, dim=-1)
    return -(cosine * (velocity.norm(dim=-1) > SLOWEST_SPEED)).mean()


def running_mean(values: Tensor, steps: int) -> Tensor:
    """Over every `steps` consecutive steps, so that axis 1 shortens by `steps - 1`."""
    sums = torch.cat((torch.zeros_like(values[:, :1]), values.cumsum(1)), 1)
    return (sums[:, steps:] - sums[:, :-steps]) / steps
