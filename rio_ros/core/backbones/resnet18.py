"""The paper's network: RoNIN's 1-D ResNet-18 with GroupNorm. Every step recomputes a whole second of samples."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import conv1d, dropout, group_norm, max_pool1d

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import GRAVITY, STEP_RATE
from rio_ros.core.backbones.base import OUTPUTS, Backbone, Linear, Memory

GROUPS = 8
FINAL_LENGTH = 7  # 200 samples after five halvings
WINDOWS_PER_PASS = 128


class Convolution(nn.Module):
    """A convolution and its normalisation, with the members side by side on the channel axis."""

    def __init__(self, members: int, inputs: int, outputs: int, kernel: int, stride: int, normalised: bool) -> None:
        super().__init__()
        self.members, self.stride, self.normalised = members, stride, normalised
        self.groups = members * math.gcd(GROUPS, outputs)
        self.weight = nn.Parameter(torch.randn(members, outputs, inputs, kernel) * (2 / inputs / kernel) ** 0.5)
        self.scale = nn.Parameter(torch.ones(members, outputs))
        self.shift = nn.Parameter(torch.zeros(members, outputs))

    def forward(self, signal: Tensor) -> Tensor:
        signal = conv1d(
            signal, self.weight.flatten(0, 1), None, self.stride, self.weight.shape[3] // 2, 1, self.members
        )
        if self.normalised:
            return group_norm(signal, self.groups, self.scale.flatten(), self.shift.flatten())
        return torch.addcmul(self.shift.view(-1, 1), signal, self.scale.view(-1, 1))


class Block(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int, normalised: bool) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = Convolution(members, inputs, outputs, 3, stride, normalised)
        self.second = Convolution(members, outputs, outputs, 3, 1, normalised)
        self.shortcut = Convolution(members, inputs, outputs, 1, stride, normalised) if stride > 1 else nn.Identity()

    def forward(self, signal: Tensor) -> Tensor:
        return torch.relu(self.second(self.first(signal).relu()) + self.shortcut(signal))


class Network(Backbone):
    context = STEP_RATE - 1
    label_steps = STEP_RATE
    clip_steps = STEP_RATE
    scored_steps = 1
    clips_per_batch = 64
    learning_rate = 1e-3
    normalised = True  # False leaves a scale and a shift, which is what a trained BatchNorm comes to

    def __init__(self, members: int, width: int = 64) -> None:
        super().__init__(members, width)
        normalised = self.normalised
        widths = [width * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
        self.stem = Convolution(members, 6, width, 7, 2, normalised)
        self.blocks = nn.Sequential(*(Block(members, widths[i], widths[i + 1], normalised) for i in range(8)))
        self.transition = Convolution(members, 8 * width, 2 * width, 1, 1, normalised)
        self.dense = nn.ModuleList(Linear(members, size, 8 * width) for size in (2 * width * FINAL_LENGTH, 8 * width))
        self.head = Linear(members, 8 * width, OUTPUTS, gain=0.1)

    def forward(self, tokens: Tensor, memory: Memory, last: int) -> Tensor:
        accel = tokens[..., rows.ACCEL, :].clone()
        accel[..., 2] += GRAVITY
        readings = memory.with_past(self, torch.cat((tokens[..., rows.GYRO, :], accel), -1), self.context)
        # (members, last, clips, 10 samples, 6 channels, 20 steps) to (last * clips, members * 6, 200 samples)
        windows = readings.unfold(1, STEP_RATE, 1)[:, -last:].permute(1, 2, 0, 4, 5, 3)
        windows = windows.reshape(-1, self.members * 6, STEP_RATE * rows.GYRO.stop)
        outputs = torch.cat([self._read(part) for part in windows.split(WINDOWS_PER_PASS)], 1)
        return outputs.unflatten(1, (last, -1))

    def _read(self, windows: Tensor) -> Tensor:
        signal = self.transition(self.blocks(max_pool1d(self.stem(windows).relu(), 3, 2, 1)))
        features = signal.view(len(windows), self.members, -1).transpose(0, 1)
        for layer in self.dense:
            features = dropout(layer(features).relu(), 0.5, self.training)
        outputs: Tensor = self.head(features)
        return outputs
