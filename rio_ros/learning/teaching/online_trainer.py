"""A copy of the network that takes one small step of the usual training at a time."""

import copy

import numpy as np
import torch

from rio_ros.core.backbones.base import Backbone
from rio_ros.learning.augmentation import mirror_some, scramble_rocking, turn_each
from rio_ros.learning.batches import Batch
from rio_ros.learning.clips import ClipSampler, Draws
from rio_ros.learning.cluster import fast_arithmetic
from rio_ros.learning.examples import Example
from rio_ros.learning.objective import objective
from rio_ros.learning.optimiser import Optimiser
from rio_ros.learning.rig import is_rigid

CLIPS = 3  # for each member and step
CLIP_STEPS = 160
EAGER_CALLS = 400  # an hour of teaching then takes 1,600 steps
STEPS_PER_STUDY = 12  # taking in the examples costs as much as a few steps
RATE = 0.8  # of the training's highest learning rate
HALF_RATE_STEPS, LEAST_RATE = 600, 0.1
AVERAGED_STEPS = 40  # the weights that are handed out are a moving average, which is steadier than the last


class OnlineTrainer:
    def __init__(self, network: Backbone) -> None:
        self._network = copy.deepcopy(network).requires_grad_(True)
        self._average = copy.deepcopy(network)
        self._optimiser, self._random = Optimiser(self._network), np.random.default_rng(0)
        self._examples: list[Example] = []  # those that the sampler has yet to take in
        self.steps, self._studied_at, self._calls, self._credit = 0, 0, 0, 0.0

    @property
    def network(self) -> Backbone:
        return copy.deepcopy(self._average)

    def study(self, examples: list[Example]) -> None:
        """What the next steps draw from."""
        self._examples = examples

    def step(self) -> None:
        """Takes a gradient step at each call at first, and ever more seldom as there is less left to learn."""
        self._calls += 1
        self._credit += min(1, EAGER_CALLS / self._calls)
        if self._credit >= 1:
            self._credit -= 1
            self._descend()

    def _descend(self) -> None:
        network = self._network
        if self._examples and (not self.steps or self.steps - self._studied_at >= STEPS_PER_STUDY):
            self._clips = ClipSampler(self._examples, min(network.clip_steps, CLIP_STEPS))
            network.rigid = self._average.rigid = is_rigid(self._examples)
            self._examples, self._studied_at = [], self.steps
        draws = Draws(Draws.numbers(self._random, network.members * CLIPS))
        clips = self._clips.draw(draws)
        # Minutes of one rig are soon learned by heart, so even a rigid one is varied as a carried device is.
        scramble_rocking(draws, clips)
        mirror_some(draws, clips)
        if not network.equivariant:
            turn_each(draws, clips)
        batch = Batch.dealt(clips, draws, network.members)
        with torch.enable_grad(), fast_arithmetic():
            loss = objective(network, batch, joint=False)
        if not loss.isfinite():
            return
        torch.set_flush_denormal(True)
        loss.backward()
        self._optimiser.set_rate(max(RATE / (1 + self.steps / HALF_RATE_STEPS), LEAST_RATE))
        self._optimiser.step()
        torch.set_flush_denormal(False)
        self.steps += 1
        with torch.no_grad():
            for average, latest in zip(self._average.parameters(), network.parameters(), strict=True):
                average.lerp_(latest, 1 / min(1 + self.steps / 8, AVERAGED_STEPS))
