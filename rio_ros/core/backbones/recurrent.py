"""The equivariant network with a long memory, and with speed and direction predicted apart.

A few strides often leave it open which way is forwards, but a start or a turn settles it. So the network keeps fading
averages of what it saw, in the device's frame. Vectors go into that frame and come back by the same axes, so the
mounting cancels and stays unknown.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_RATE, STEP_S
from rio_ros.core.backbones import equivariant
from rio_ros.core.backbones.base import OUTPUTS, Memory
from rio_ros.core.backbones.base import ChannelsFirstLinear as Linear
from rio_ros.core.backbones.equivariant import channels_first, normalised

MEMORIES_S = (1.5, 1.5, 4, 4, 8, 8, 16, 16)  # one for each average
AVERAGE_AFTER = (2, 4)  # blocks
PRIOR_WEIGHT = 0.05  # of a zero in each average, against at most 1 for all that was seen
SHORTEST_DIRECTION = 0.3  # a shorter vector is not stretched to the full speed


class Averages(nn.Module):
    """Each holds one vector and one scalar. The network chooses how much each step counts."""

    rates: Tensor

    def __init__(self, members: int, scalars: int, vectors: int) -> None:
        super().__init__()
        count = len(MEMORIES_S)
        self.register_buffer("rates", STEP_S / torch.tensor(MEMORIES_S).view(-1, 1, 1, 1), persistent=False)
        self.write_vectors = Linear(members, vectors, count, bias=False)
        self.write_scalars = Linear(members, scalars, 2 * count)
        self.read_vectors = Linear(members, count, vectors, bias=False, gain=0.5)
        self.read_scalars = Linear(members, 2 * count, scalars, gain=0.3)

    def forward(self, scalars: Tensor, vectors: Tensor, axes: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """`axes` is (members, 1, 3, 2, steps, clips): the level part of each of the device's axes."""
        vector = self.write_vectors(normalised(vectors, (1, 2), 0.1))
        scalar, logit = self.write_scalars(normalised(scalars, (1,), 1e-5)).float().unsqueeze(2).chunk(2, 1)
        seen = torch.cat(((vector.unsqueeze(2) * axes).sum(3), scalar, torch.ones_like(scalar)), 2)
        sums = memory.fading_sum(self, seen * (logit.sigmoid() * self.rates), self.rates)
        in_device, kept = (sums[:, :, :4] / (sums[:, :, 4:] + PRIOR_WEIGHT)).split_with_sizes((3, 1), 2)
        recalled = (in_device.unsqueeze(3) * axes).sum(2)
        summary = torch.cat((kept.squeeze(2), (recalled * vector).sum(2)), 1)
        return scalars + self.read_scalars(summary), vectors + self.read_vectors(recalled)


class Network(equivariant.Network):
    context = 60 * STEP_RATE  # by then a step has faded to a fiftieth
    clip_steps = 400
    scored_steps = 390
    clips_per_batch = 8
    scalars_per_vector = 2
    scalar_outputs = OUTPUTS - 1

    def __init__(self, members: int, width: int = 24) -> None:
        super().__init__(members, width)
        self.averages = nn.ModuleDict({str(block): Averages(members, self.scalars, width) for block in AVERAGE_AFTER})

    def trunk(self, scalars: Tensor, vectors: Tensor, tokens: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        axes = channels_first(tokens[..., rows.BODY_AXES, :2]).contiguous().unsqueeze(1)
        for number, block in enumerate(self.blocks):
            scalars, vectors = block(scalars, vectors, memory)
            if str(number) in self.averages:
                scalars, vectors = self.averages[str(number)](scalars, vectors, axes, memory)
        return scalars, vectors

    def read_out(self, features: Tensor) -> tuple[Tensor, Tensor]:
        terms, outputs = super().read_out(features)
        speed, others = outputs.split_with_sizes((1, OUTPUTS - 2), 1)
        stretch = (terms.sum(1).square().mean(1, True) + SHORTEST_DIRECTION**2 / 2).rsqrt() * softplus(speed)
        return terms * stretch.unsqueeze(1), others
