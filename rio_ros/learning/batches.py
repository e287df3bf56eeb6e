"""What each training step sees."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import Backbone
from rio_ros.learning import augmentation, synthetic
from rio_ros.learning.clips import CPU, LARGEST_WARP, Clips, ClipSampler, Draws, balanced
from rio_ros.learning.examples import Example

# Shares of the clips.
UNFAMILIAR = 0.08
SIMULATED = {"standing": 0.03, "circling": 0.04, "walking": 0.01, "vehicles": 0.03}
KNOCKED = 0.05
GESTURING = 0.1
RIDING = 0.03

RIDE_SPEED = 3.0  # m/s; a slower vehicle under a walker cannot be told from the walk


class Batch(NamedTuple):
    tokens: Tensor  # (members, steps, clips, ROWS, 3)
    velocity: Tensor  # (members, steps, clips, 3)
    labelled: Tensor  # (members, steps, clips)
    directed: Tensor  # (members, 1, clips)
    familiar: Tensor  # (members, 1, clips)
    yaw: Tensor  # (members, 1, clips) rad, for the equivariance loss

    @staticmethod
    def dealt(clips: Clips, draws: Draws, members: int) -> "Batch":
        """The clips, shared out among the members."""
        columns = (*clips[:3], clips.directed[None], clips.familiar[None], draws.uniform(0, math.tau)[None])
        return Batch(*(column.unflatten(1, (members, -1)).transpose(0, 1) for column in columns))


class Batches:
    """Each member gets its own clips. A batch depends only on the seed and its step, so training can resume."""

    def __init__(
        self,
        examples: list[Example],
        network: Backbone,
        seed: int,
        *,
        clips: int = 0,
        augment: bool = True,
        device: torch.device = CPU,
    ) -> None:
        self._network, self._seed, self.clips = network, seed, clips or network.clips_per_batch
        self._carried = augment and not network.rigid
        # A multirotor would lean differently at another pace.
        self._warp = LARGEST_WARP if augment and not any(network.thrust_axis) else 0
        self._device, steps = device, network.clip_steps

        unfamiliar = [example for example in examples if not example.familiar]
        groups = [(unfamiliar, UNFAMILIAR)] if unfamiliar else []
        self._rides = None
        if self._carried:
            simulated = _simulated()
            groups += [(simulated[kind], share) for kind, share in SIMULATED.items()]
            self._filters = augmentation.Filters(steps, device)
            self._knocks = ClipSampler(simulated["knocks"], steps, device=device)
            self._gestures = ClipSampler(simulated["standing"], steps, device=device)
            if drives := [example for example in unfamiliar if _driving(example).mean() > 0.5]:
                self._rides = ClipSampler(drives, steps, np.concatenate(list(map(_driving, drives))), device)
        groups.append(([example for example in examples if example.familiar], 1 - sum(share for _, share in groups)))
        chances = np.concatenate([share * balanced(group) for group, share in groups])
        self._sampler = ClipSampler([example for group, _ in groups for example in group], steps, chances, device)

    def at(self, step: int) -> Batch:
        return self.made(self.numbers(step).to(self._device))

    def numbers(self, step: int) -> Tensor:
        """(numbers, members, clips): all that is random in a step."""
        members = self._network.members
        return Draws.numbers(np.random.default_rng([self._seed, step]), members * self.clips).unflatten(
            1, (members, -1)
        )

    def made(self, numbers: Tensor) -> Batch:
        """Runs the same operations whatever the numbers, so that a GPU can replay them."""
        draws = Draws(numbers.flatten(1))
        clips = self._sampler.draw(draws, self._warp)
        if self._carried:
            self._vary(draws, clips)
        if not self._network.equivariant:
            augmentation.turn_each(draws, clips)
        return Batch.dealt(clips, draws, self._network.members)

    def _vary(self, draws: Draws, clips: Clips) -> None:
        self._filters.vary_gait(draws, clips)
        augmentation.scramble_rocking(draws, clips)
        augmentation.regrip_some(draws, clips)
        self._filters.saturate_some(draws, clips)
        for sampler, share in ((self._knocks, KNOCKED), (self._gestures, GESTURING)):
            augmentation.overlay(clips, sampler.draw(draws), draws.chance(share), rocking=False)
        if self._rides:
            riding = draws.chance(RIDING)
            augmentation.overlay(clips, self._rides.draw(draws), riding, rocking=True)
            clips.familiar[:] &= ~riding
        augmentation.mirror_some(draws, clips)


@cache
def _simulated() -> dict[str, list[Example]]:
    random = np.random.default_rng(0)
    return {
        "standing": synthetic.standing(random),
        "circling": synthetic.circling(random),
        "walking": synthetic.walking(random),
        "vehicles": synthetic.vehicles(random),
        "knocks": [synthetic.knocks(random)],
    }


def _driving(example: Example) -> Array:
    return np.asarray(example.labelled & (np.linalg.norm(example.velocity, axis=1) > RIDE_SPEED))
