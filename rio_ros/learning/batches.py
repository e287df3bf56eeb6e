"""What each training step sees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import Backbone
from rio_ros.learning import synthetic
from rio_ros.learning.clips import LARGEST_WARP, Clips, ClipSampler, mirror_some, overlay, scramble_rocking, turn_each
from rio_ros.learning.examples import Example

# Shares of the clips.
UNFAMILIAR = 0.08
VEHICLES = 0.04
STANDING = 0.04
KNOCKED = 0.05


class Batch(NamedTuple):
    tokens: Tensor  # (members, steps, clips, ROWS, 3)
    velocity: Tensor  # (members, steps, clips, 3)
    labelled: Tensor  # (members, steps, clips)
    familiar: Tensor  # (members, 1, clips)
    yaw: Tensor  # (members, 1, clips) rad, for the equivariance loss

    @staticmethod
    def dealt(columns: Sequence[Array], members: int) -> "Batch":
        """From columns (steps, clips, ...), with the clips shared out among the members."""
        return Batch(*(torch.from_numpy(column).unflatten(1, (members, -1)).transpose(0, 1) for column in columns))

    def share(self, rank: int, size: int, device: torch.device) -> "Batch":
        return Batch(*(column[:, :, rank::size].to(device) for column in self))


class Batches:
    """Each member gets its own clips. A batch depends only on the seed and its step, so training can resume."""

    def __init__(self, examples: list[Example], network: Backbone, seed: int) -> None:
        """A device that is not rigid is also mirrored, and shown standing, knocked and on wheels."""
        self._network, self._seed, carried = network, seed, not network.rigid
        random, steps = np.random.default_rng(seed), network.clip_steps
        warp = 0 if any(network.thrust_axis) else LARGEST_WARP  # a multirotor would lean differently at another pace
        self._own = ClipSampler([example for example in examples if example.familiar], steps, warp)
        self._extras: list[tuple[ClipSampler, float]] = []
        if unfamiliar := [example for example in examples if not example.familiar]:
            self._extras.append((ClipSampler(unfamiliar, steps), UNFAMILIAR))
        if carried:
            self._extras.append((ClipSampler(synthetic.standing(random), steps), STANDING))
            self._extras.append((ClipSampler(synthetic.vehicles(random), steps), VEHICLES))
        self._knocks = ClipSampler([synthetic.knocks(random)], steps) if carried else None

    def at(self, step: int) -> Batch:
        random = np.random.default_rng([self._seed, step])
        members, count = self._network.members, self._network.members * self._network.clips_per_batch
        shares = [share for _, share in self._extras]
        *extra_counts, own_count = random.multinomial(count, [*shares, 1 - sum(shares)])
        own = self._own.draw(random, own_count)
        if self._knocks:
            scramble_rocking(random, own)
            overlay(own, self._knocks.draw(random, random.binomial(own_count, KNOCKED)))
        extras = [sampler.draw(random, n) for (sampler, _), n in zip(self._extras, extra_counts, strict=True)]
        clips = Clips.join([own, *extras])
        if self._knocks:
            mirror_some(random, clips)
        if not self._network.equivariant:
            turn_each(random, clips)
        order = random.permutation(count)
        columns = (*clips[:3], clips.familiar[None], random.uniform(0, 2 * np.pi, (1, count)).astype(np.float32))
        return Batch.dealt([column.take(order, axis=1) for column in columns], members)
