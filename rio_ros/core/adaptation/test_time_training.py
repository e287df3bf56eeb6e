"""The paper's test-time training: Adam on the equivariance loss, for every member of a copy of the ensemble."""

import copy
from collections.abc import Generator

import numpy as np
import torch

from rio_ros.core.adaptation.losses import TEST_TIME_ANGLES, equivariance_loss, turned
from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import VELOCITY, Backbone, Memory
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.model import Policy

# An update may move the velocities this far from the frozen ensemble's, as an RMS over the batch.
TRUST_REGION_M_S = 0.1
TRUST_REGION_SIGMAS = 1.0


class TestTimeTrainer:
    def __init__(self, trained: Backbone, policy: Policy) -> None:
        self._policy = policy
        self._network = copy.deepcopy(trained).requires_grad_(True)
        self._adam = torch.optim.Adam(self._network.parameters(), lr=policy.learning_rate, foreach=True)
        self.loss = 0.0

    def update(self, tokens: Array, frozen: Prediction, *, bounded: bool) -> Generator[None, None, Backbone | None]:
        """Train on the steps that `frozen` describes, which end `tokens`, pausing after each gradient step.

        Returns a copy of the new weights, or None if they were bad.
        """
        steps = len(frozen.ensemble_variance)
        shared = torch.from_numpy(tokens[None, :, None]).expand(self._network.members, -1, -1, -1, -1)
        yaws = torch.tensor((0.0, *TEST_TIME_ANGLES))
        every_way = turned(shared, yaws[:, None])  # the five yaws go along the clips axis
        for _ in range(self._policy.most_steps):
            with torch.enable_grad():
                velocity = self._network(every_way, Memory(), steps)[..., VELOCITY]
                loss = equivariance_loss(velocity[:, :, :1], velocity[:, :, 1:], yaws[1:])
            self.loss = float(np.nan_to_num(loss.item()))
            if loss == 0:  # every prediction is too slow to teach
                break
            loss.backward()
            self._adam.step()
            self._adam.zero_grad()
            yield

        with torch.no_grad():
            result = self._network(shared, Memory(), steps)[:, :, 0, VELOCITY].mean(0).numpy()
        strayed = np.sqrt(np.square(result - frozen.velocity).sum(axis=1).mean())
        trust_region = (
            TRUST_REGION_M_S + TRUST_REGION_SIGMAS * np.sqrt(frozen.ensemble_variance.mean()) if bounded else np.inf
        )
        return copy.deepcopy(self._network).requires_grad_(False) if strayed < trust_region else None
