"""A causal network whose output turns exactly as its input does, so no mounting or yaw is new to it.

It carries scalars, which a yaw leaves alone, and level vectors (..., 2, channels), which a yaw turns.
Vectors are only mixed linearly and scaled by scalars. Scalars only see vectors through dot products.
"""
import os
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, softsign

from rio_ros.core import tokens as rows
from rio_ros.core.backbones.base import Backbone, Linear, Memory

def quarter_turn(vectors: Tensor) -> Tensor:
    x, y = vectors.unbind(-2)
    return torch.stack((-y, x), -2)


class Block(nn.Module):
    def __init__(self, members: int, scalars: int, vectors: int, hidden: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.sizes = dilation, (scalars, vectors)
        self.convolve_vectors = Linear(members, 3 * vectors, 3 * vectors, bias=False)
        self.convolve_scalars = Linear(members, 3 * scalars, hidden)
        self.read_dots = Linear(members, vectors, hidden, bias=False)
        self.mix = Linear(members, hidden, scalars + vectors, gain=0.4)

    def forward(self, scalars: Tensor, vectors: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        left, right, offer = self.convolve_vectors(memory.taps((self, 0), vectors, self.dilation)).chunk(3, -1)
        dots = torch.asinh((left * right).sum(-2)) if os.environ.get("ASINH") else softsign((left * right).sum(-2))
        taps = memory.taps((self, 1), layer_norm(scalars, self.sizes[:1]), self.dilation)
        change, gates = self.mix(gelu(self.convolve_scalars(taps) + self.read_dots(dots))).split(self.sizes, -1)
        return scalars + change, torch.addcmul(vectors, offer, gates.tanh().unsqueeze(-2))


class Network(Backbone):
    equivariant = True

    def __init__(self, members, scalars=48, vectors=32, hidden=64, dilations=(1, 2, 4, 8, 16, 4), turning=(0, 0), subs=2, integrals=1):
        super().__init__(members, scalars=scalars, vectors=vectors, hidden=hidden, dilations=dilations, turning=turning, subs=subs, integrals=integrals)
        self.context = 2 * sum(dilations)
        self.turning = turning
        n = 2 * subs + 3
        pool = torch.zeros(rows.ROWS, n)
        k = 10 // subs
        for i in range(2 * subs):
            pool[i * k : (i + 1) * k, i] = (1.5 if i < subs else 0.7) / k
        pool[20:23, 2 * subs :] = torch.diag(torch.tensor([3.0, 2.0, 1.0])) * integrals
        self.register_buffer("pool", pool, persistent=False)
        self.embed_vectors = Linear(members, 2 * n, vectors, bias=False)
        self.embed_scalars = Linear(members, n, scalars)
        self.blocks = nn.ModuleList(Block(members, scalars, vectors, hidden, d) for d in dilations)
        self.head = Linear(members, scalars, vectors + 4, gain=0.1)

    def forward(self, tokens: Tensor, memory: Memory, last: int) -> Tensor:
        pooled = tokens.transpose(-1, -2) @ self.pool
        level = pooled[..., :2, :]
        vectors = self.embed_vectors(torch.cat((level, quarter_turn(level)), -1))
        scalars = self.embed_scalars(pooled[..., 2, :])
        cos, sin = tokens[..., rows.HEADING, 0, None, None], tokens[..., rows.HEADING, 1, None, None]
        for i, block in enumerate(self.blocks):
            if i == self.turning[0] and self.turning[1]:
                vectors = vectors * cos - quarter_turn(vectors) * sin
            scalars, vectors = block(scalars, vectors, memory)
            if i + 1 == self.turning[1]:
                vectors = vectors * cos + quarter_turn(vectors) * sin
        read = self.head(scalars[:, -last:])
        velocity = (vectors[:, -last:] * read[..., None, 4:]).sum(-1) * 0.3
        return torch.cat((velocity, read[..., :4]), -1)
