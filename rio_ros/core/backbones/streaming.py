"""A small causal convolutional network that handles each sample once. It has to learn that yaw is arbitrary."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from rio_ros.core import tokens as rows
from rio_ros.core.backbones.base import OUTPUTS, Backbone, Linear, Memory

DILATIONS = (1, 2, 4, 8, 1, 2, 4, 8)
ACCEL_SCALE = 1 / 3  # brings m/s² to the size of rad/s


class Block(nn.Module):
    def __init__(self, members: int, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.convolve = Linear(members, 3 * width, width)
        self.mix = Linear(members, width, width, gain=0.3)

    def forward(self, state: Tensor, memory: Memory) -> Tensor:
        taps = memory.taps(self, layer_norm(state, state.shape[-1:]), self.dilation)
        change: Tensor = self.mix(gelu(self.convolve(torch.cat(taps, -1))))
        return state + change


class Network(Backbone):
    context = 2 * sum(DILATIONS)

    def __init__(self, members: int, width: int = 64) -> None:
        super().__init__(members, width)
        self.embed = Linear(members, 3 * rows.ACCEL.stop, width)
        self.blocks = nn.ModuleList(Block(members, width, dilation) for dilation in DILATIONS)
        self.head = Linear(members, width, OUTPUTS, gain=0.1)

    def forward(self, tokens: Tensor, memory: Memory, last: int) -> Tensor:
        readings = torch.cat((tokens[..., rows.GYRO, :], tokens[..., rows.ACCEL, :] * ACCEL_SCALE), -2)
        state = self.embed(readings.flatten(-2))
        for block in self.blocks:
            state = block(state, memory)
        outputs: Tensor = self.head(state[:, -last:])
        return outputs
