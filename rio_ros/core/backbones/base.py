"""What every backbone offers, and layers that run all members of an ensemble as one batch.

Tensors are laid out (members, steps, clips, ...).
"""

from typing import ClassVar

import torch
from torch import Tensor, nn

# A backbone's outputs for each step.
VELOCITY = slice(0, 3)  # m/s, HACF
LOG_SIGMA = slice(3, 5)  # of the error of one second's mean velocity: each level axis, then the vertical
OOD = 5  # log-odds that the motion is unlike the training data
OUTPUTS = 6

LONGEST_SUM = 1000  # steps; a fading sum scales its terms up, and more of them would overflow


class Memory:
    """What each layer needs of earlier steps, so that a stream never recomputes its history."""

    def __init__(self) -> None:
        self._kept: dict[object, Tensor] = {}

    def kept(self, key: object) -> Tensor:
        return self._kept[key]

    def with_past(self, key: object, present: Tensor, steps: int, axis: int = 1) -> Tensor:
        """`present` preceded along `axis` by the last `steps` steps seen under `key`, or by zeros at first."""
        past = self._kept.get(key)
        if past is None:
            past = self._kept[key] = present.new_zeros((*present.shape[:axis], steps, *present.shape[axis + 1 :]))
        joined = torch.cat((past, present), axis)
        past.copy_(joined.narrow(axis, -steps, steps).detach())  # in place, as a compiled step shares these buffers
        return joined

    def taps(self, key: object, present: Tensor, dilation: int, axis: int = 1) -> tuple[Tensor, Tensor, Tensor]:
        """Each step's values two dilations ago, one dilation ago and now: a causal convolution's input."""
        joined, steps = self.with_past(key, present, 2 * dilation, axis), present.shape[axis]
        return joined.narrow(axis, 0, steps), joined.narrow(axis, dilation, steps), present

    def fading_sum(self, key: object, present: Tensor, rates: Tensor) -> Tensor:
        """The sum so far of (..., steps, clips) values, each fading by `rates` a step, which are at most 0.04."""
        sums = []
        for part in present.split(LONGEST_SUM, -2):
            ages = torch.arange(1, part.shape[-2] + 1, dtype=part.dtype, device=part.device).unsqueeze(1)
            growth = (rates * ages).exp()
            past = self._kept.get(key)
            if past is None:
                past = self._kept[key] = torch.zeros_like(part[..., :1, :])
            sums.append(((part * growth).cumsum(-2) + past) / growth)
            past.copy_(sums[-1][..., -1:, :].detach())
        return sums[0] if len(sums) == 1 else torch.cat(sums, -2)


class Linear(nn.Module):
    """One linear layer for each member."""

    def __init__(self, members: int, inputs: int, outputs: int, *, bias: bool = True, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs)) if bias else None

    def forward(self, values: Tensor) -> Tensor:
        flat, weight, bias = values.flatten(1, -2), self.weight, self.bias
        result = torch.bmm(flat, weight) if bias is None else torch.baddbmm(bias, flat, weight)
        return result.view(*values.shape[:-1], -1)


class ChannelsFirstLinear(Linear):
    """The same, for tensors laid out (members, channels, ...)."""

    def forward(self, values: Tensor) -> Tensor:
        flat, weight, bias = values.flatten(2), self.weight.mT, self.bias
        result = torch.bmm(weight, flat) if bias is None else torch.baddbmm(bias.mT, weight, flat)
        return result.unflatten(2, values.shape[2:])


class Backbone(nn.Module):
    """An ensemble of causal networks. Every parameter's first axis is the member."""

    context: int  # how many earlier steps can affect an output
    label_steps: ClassVar[int] = 1  # an output is the mean velocity of this many steps, ending now
    clip_steps: ClassVar[int] = 160  # length of a training clip
    scored_steps: ClassVar[int] = 150  # how many of them, at its end, enter the loss
    clips_per_batch: ClassVar[int] = 16
    learning_rate: ClassVar[float] = 4e-3
    equivariant: ClassVar[bool] = False  # True if turning the input turns the output exactly

    def __init__(self, members: int, width: int) -> None:
        super().__init__()
        self.members, self.width = members, width
        self.rigid = False  # True lets the network read the mounting, which it may ignore
        self.thrust_axis: tuple[float, ...] = (0.0, 0.0, 0.0)  # a multirotor's, as a unit vector in the IMU's frame

    def forward(self, tokens: Tensor, memory: Memory, last: int) -> Tensor:
        """Tokens (members, steps, clips, ROWS, 3) to the outputs (members, last, clips, OUTPUTS) of the last steps."""
        raise NotImplementedError

    def forward_with_terms(self, tokens: Tensor, memory: Memory, last: int) -> tuple[Tensor, Tensor]:
        """The outputs, and the terms (members, terms, 2, last, clips) whose sum is the level velocity, if any."""
        return self(tokens, memory, last), tokens.new_zeros((self.members, 0, 2, last, tokens.shape[2]))

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights of the linear layers inside `self.blocks`, which train faster under their own optimiser."""
        return [layer.weight for name, layer in self.named_modules() if "blocks." in name and isinstance(layer, Linear)]
