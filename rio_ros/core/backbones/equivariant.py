"""A causal network whose output turns exactly as its input does, so no mounting or yaw is new to it.

It carries scalars (members, channels, steps, clips), which a yaw leaves alone, and level vectors
(members, channels, 2, steps, clips), which a yaw turns. Vectors are only mixed linearly and scaled by scalars.
Scalars only see vectors through dot products. The channels are few, so the steps come last, where they vectorise.
"""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import GRAVITY, SAMPLES_PER_STEP
from rio_ros.core.backbones.base import OUTPUTS, Backbone, Memory
from rio_ros.core.backbones.base import ChannelsFirstLinear as Linear

DILATIONS = (1, 2, 4, 8, 16, 4)
POOLED = 7  # two halves of the step for the gyro and for the acceleration, and the three integrals
RIG_GAIN = 4.0  # lets weights that start at zero matter within a few hundred steps
TERM_SCALE = 0.3
STEPS = -2  # the axis


def with_quarter_turns(vectors: Tensor) -> Tensor:
    """Lets a linear layer turn its vectors by any angle, and a dot product act as a cross product."""
    x, y = vectors.unbind(2)
    return torch.cat((vectors, torch.stack((-y, x), 2)), 1)


def normalised(values: Tensor, axes: tuple[int, ...], floor: float) -> Tensor:
    return values * ((values * values).mean(axes, True) + floor).rsqrt()


def pooling() -> Tensor:
    """(POOLED * 3, ROWS * 3). Averaging to 40 Hz hides the IMU's own rate and noise; the gains even out the units."""
    half = SAMPLES_PER_STEP // 2
    means = [torch.full((1, half), gain / half) for gain in (1.5, 1.5, 0.7, 0.7)]
    unused = torch.zeros(0, rows.ROWS - rows.INTEGRALS.stop)
    return torch.kron(torch.block_diag(*means, torch.diag(torch.tensor([3.0, 2.0, 1.0])), unused), torch.eye(3))


class Block(nn.Module):
    def __init__(self, members: int, scalars: int, vectors: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.sizes = dilation, (scalars, vectors)
        self.convolve_vectors = Linear(members, 3 * vectors, 3 * vectors, bias=False)
        self.convolve_scalars = Linear(members, 3 * scalars + vectors, 2 * vectors)
        self.mix = Linear(members, 2 * vectors, scalars + vectors, gain=0.4)

    def forward(self, scalars: Tensor, vectors: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        taps = memory.taps((self, "vectors"), normalised(vectors, (1, 2), 0.1), self.dilation, STEPS)
        left, right, offer = self.convolve_vectors(torch.cat(taps, 1)).chunk(3, 1)
        centred = scalars - scalars.mean(1, True)
        taps = memory.taps((self, "scalars"), normalised(centred, (1,), 1e-5), self.dilation, STEPS)
        hidden = gelu(self.convolve_scalars(torch.cat((*taps, (left * right).sum(2)), 1)))
        change, gates = self.mix(hidden).split_with_sizes(self.sizes, 1)
        gates = 2 * (2 * gates).sigmoid() - 1  # tanh, which MKL takes ten times as long over on AMD processors
        return scalars + change, torch.addcmul(vectors, offer, gates.unsqueeze(2))


class Network(Backbone):
    context = 2 * sum(DILATIONS)
    equivariant = True
    scalars_per_vector: ClassVar[float] = 1.5
    scalar_outputs: ClassVar[int] = OUTPUTS - 2  # the head's first rows; the rest gate the vectors
    pooling: Tensor
    gains: Tensor  # (members, width): the last weights, which only test-time training changes

    def __init__(self, members: int, width: int = 16) -> None:
        super().__init__(members, width)
        self.scalars = scalars = int(width * self.scalars_per_vector)
        self.register_buffer("pooling", pooling(), persistent=False)
        self.embed_vectors = Linear(members, 2 * POOLED, width, bias=False)
        self.embed_scalars = Linear(members, POOLED, scalars)
        # Zero at first, so that a model loses nothing at the moment it is told the rig is rigid.
        self.rig_vectors = Linear(members, 2 * 3, width, bias=False, gain=0)
        self.rig_scalars = Linear(members, 3 + 2, scalars, bias=False, gain=0)
        self.rig_drag = Linear(members, 2, width, bias=False, gain=0)
        self.blocks = nn.ModuleList(Block(members, scalars, width, dilation) for dilation in DILATIONS)
        self.head = Linear(members, scalars, self.scalar_outputs + width, gain=0.1)
        self.register_buffer("gains", torch.ones(members, width))
        self.register_load_state_dict_pre_hook(_with_gains)  # type: ignore[no-untyped-call]

    def forward(self, tokens: Tensor, memory: Memory, last: int) -> Tensor:
        return self.forward_with_terms(tokens, memory, last)[0]

    def forward_with_terms(self, tokens: Tensor, memory: Memory, last: int) -> tuple[Tensor, Tensor]:
        terms, others = self.read_out(self.features(tokens, memory, last))
        terms = terms * self.gains[:, :, None, None, None]
        return torch.cat((terms.sum(1), others), 1).movedim(1, -1), terms

    def features(self, tokens: Tensor, memory: Memory, last: int) -> Tensor:
        """(members, channels, last, clips): all that the head reads, the scalars first."""
        scalars, vectors = self.trunk(*self._embedded(tokens), tokens, memory)
        return torch.cat((scalars, vectors.flatten(1, 2)), 1)[..., -last:, :]

    def trunk(self, scalars: Tensor, vectors: Tensor, tokens: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        for block in self.blocks:
            scalars, vectors = block(scalars, vectors, memory)
        return scalars, vectors

    def read_out(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The level velocity's terms before their gains, and the other outputs."""
        scalars, vectors = features.split_with_sizes((self.scalars, 2 * self.width), 1)
        outputs, gates = self.head(scalars).split_with_sizes((self.scalar_outputs, self.width), 1)
        return vectors.unflatten(1, (-1, 2)) * (TERM_SCALE * gates.unsqueeze(2)), outputs

    def _embedded(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        members, steps, clips = tokens.shape[:3]
        pooled = torch.bmm(self.pooling.expand(members, -1, -1), tokens.reshape(members, steps * clips, -1).mT)
        pooled = pooled.view(members, POOLED, 3, steps, clips)
        vectors = self.embed_vectors(with_quarter_turns(pooled[:, :, :2]))
        scalars = self.embed_scalars(pooled[:, :, 2])
        if self.rigid:
            axes = RIG_GAIN * channels_first(tokens[..., rows.BODY_AXES, :])
            vectors = vectors + self.rig_vectors(with_quarter_turns(axes[:, :, :2]))
            scalars = scalars + self.rig_scalars(torch.cat((axes[:, :, 2], channels_first(_vibration(tokens))), 1))
            if any(self.thrust_axis):
                vectors = vectors + self.rig_drag(with_quarter_turns(channels_first(_drag(tokens, self.thrust_axis))))
        return scalars, vectors


def channels_first(values: Tensor) -> Tensor:
    return values.movedim((1, 2), (-2, -1))


def _vibration(tokens: Tensor) -> Tensor:
    """How much the gyro and the acceleration vary within each step. On one rig, that tells its speed."""
    readings = tokens[..., : rows.ACCEL.stop, :].unflatten(-2, (2, SAMPLES_PER_STEP))
    gyro, accel = readings.diff(dim=-2).square().sum((-1, -2)).unbind(-1)
    return 0.5 * (torch.stack((100 * gyro, accel), -1) + 1e-3).log()


def _drag(tokens: Tensor, thrust_axis: tuple[float, ...]) -> Tensor:
    """(..., 1, 2) the level force across the thrust axis. On a multirotor that is drag, which opposes its velocity."""
    x, y, z = tokens[..., rows.BODY_AXES, :].unbind(-2)
    thrust = x * thrust_axis[0] + y * thrust_axis[1] + z * thrust_axis[2]
    accel = tokens[..., rows.ACCEL, :].mean(-2)
    along = (accel * thrust).sum(-1, keepdim=True) + GRAVITY * thrust[..., 2:]
    return (accel - along * thrust)[..., None, :2] * (2 * RIG_GAIN)


def _with_gains(network: Network, weights: dict[str, Tensor], prefix: str, *_: object) -> None:
    """Models of format 1 have none."""
    weights.setdefault(prefix + "gains", torch.ones_like(network.gains))
