"""A copy of the network that takes one small step of the usual training at a time."""

import copy

import numpy as np
import torch

from rio_ros.core.backbones.base import Backbone
from rio_ros.learning.batches import Batch
from rio_ros.learning.clips import ClipSampler, mirror_some, scramble_rocking, turn_each
from rio_ros.learning.cluster import fast_arithmetic
from rio_ros.learning.examples import Example
from rio_ros.learning.objective import objective
from rio_ros.learning.optimiser import COOL_DOWN, Optimiser
from rio_ros.learning.rig import is_rigid

CLIPS = 3  # for each member and step
RATE = 0.8  # of the training's highest learning rate
HALF_RATE_STEPS, LEAST_RATE = 600, 0.1
AVERAGED_STEPS = 40  # the weights that are handed out are a moving average, which is steadier than the last


class OnlineTrainer:
    def __init__(self, network: Backbone) -> None:
        self._network = copy.deepcopy(network).requires_grad_(True)
        self._average = copy.deepcopy(network)
        self._optimiser, self._random = Optimiser(self._network), np.random.default_rng(0)
        self.steps = 0

    @property
    def network(self) -> Backbone:
        return copy.deepcopy(self._average)

    def study(self, examples: list[Example]) -> None:
        """What the next steps draw from."""
        self._clips = ClipSampler(examples, self._network.clip_steps)
        self._network.rigid = self._average.rigid = is_rigid(examples)

    def step(self) -> None:
        network = self._network
        clips = self._clips.draw(self._random, network.members * CLIPS)
        # Minutes of one rig are soon learned by heart, so even a rigid one is varied as a carried device is.
        scramble_rocking(self._random, clips)
        mirror_some(self._random, clips)
        if not network.equivariant:
            turn_each(self._random, clips)
        columns = (*clips[:3], clips.familiar[None], np.zeros((1, len(clips.familiar)), np.float32))
        batch = Batch.dealt(columns, network.members)
        with torch.enable_grad(), fast_arithmetic():
            loss = objective(network, batch, joint=False)
        if not loss.isfinite():
            return
        torch.set_flush_denormal(True)
        loss.backward()
        rate = max(RATE / (1 + self.steps / HALF_RATE_STEPS), LEAST_RATE)
        self._optimiser.step(progress=1 - COOL_DOWN * rate)  # the point of its schedule that has this rate
        torch.set_flush_denormal(False)
        self.steps += 1
        with torch.no_grad():
            for average, latest in zip(self._average.parameters(), network.parameters(), strict=True):
                average.lerp_(latest, 1 / min(1 + self.steps / 8, AVERAGED_STEPS))
