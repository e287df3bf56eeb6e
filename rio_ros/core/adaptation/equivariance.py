"""The paper's test-time training: Adam on the equivariance loss, for every member of a copy of the ensemble."""

import copy
from collections.abc import Generator

import numpy as np
import torch
from torch import Tensor

from rio_ros.core import tokens as rows
from rio_ros.core.adaptation.losses import TEST_TIME_ANGLES, equivariance_loss, turned
from rio_ros.core.adaptation.trainer import BATCH_STEPS, Update
from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import VELOCITY, Backbone, Memory
from rio_ros.core.inference.ensemble import Ensemble, Prediction
from rio_ros.core.model import Policy

# An update may move the velocities this far from the frozen ensemble's, as an RMS over the batch.
TRUST_REGION_M_S = 0.1
TRUST_REGION_SIGMAS = 1.0


class EquivarianceTrainer:
    def __init__(self, trained: Backbone) -> None:
        self._trained, self.loss = trained, 0.0
        self.restore()
        self.restart()

    @property
    def network(self) -> Backbone:
        return self._adapted or self._trained

    def restore(self) -> None:
        self._adapted: Backbone | None = None
        self._ensemble: Ensemble | None = None  # runs `_adapted`
        self._training: tuple[Backbone, torch.optim.Adam] | None = None

    def restart(self) -> None:
        self._recent = np.empty((0, rows.ROWS, 3), np.float32)  # a batch of tokens, and the context before it
        self._ensemble = None

    def observe(self, tokens: Array, frozen: Prediction, terms: Array) -> None:
        self._recent = np.concatenate([self._recent, tokens])[-BATCH_STEPS - self._trained.context :]

    def predict(self, tokens: Array, frozen: Prediction, terms: Array) -> Array:
        if self._adapted is None:
            return frozen.velocity
        if self._ensemble is None:  # new weights need their own activations for the context
            self._ensemble = Ensemble(self._adapted)
            return self._ensemble.push(self._recent[-len(tokens) - self._trained.context :]).velocity[-len(tokens) :]
        return self._ensemble.push(tokens).velocity

    def conclude(self, frozen: Prediction, policy: Policy, *, train: bool, bounded: bool) -> Update:
        if not train:
            return False
        steps = len(frozen.velocity)
        tokens = torch.from_numpy(self._recent[None, :, None]).expand(self._trained.members, -1, -1, -1, -1)
        if self._training is None:
            network = copy.deepcopy(self.network).requires_grad_(True)
            self._training = network, torch.optim.Adam(self.parameters(network), policy.learning_rate, foreach=True)
        network, adam = self._training
        for step in range(policy.most_steps):
            network.zero_grad()
            loss = yield from self._gradient(network, tokens, steps)
            if loss == 0:  # every prediction is too slow to teach
                if step == 0:
                    return False
                break
            self.loss = float(np.nan_to_num(loss))
            adam.step()
            yield

        with torch.no_grad():
            result = network(tokens, Memory(), steps)[:, :, 0, VELOCITY].mean(0).numpy()
        strayed = np.sqrt(np.square(result - frozen.velocity).sum(axis=1).mean())
        trust_region = TRUST_REGION_M_S + TRUST_REGION_SIGMAS * np.sqrt(frozen.ensemble_variance.mean())
        if not strayed < (trust_region if bounded else np.inf):
            self._training = None
            return None
        self._adapted, self._ensemble = copy.deepcopy(network).requires_grad_(False), None
        return True

    def parameters(self, network: Backbone) -> list[torch.nn.Parameter]:
        """Those that are trained."""
        return list(network.parameters())

    def loss_of(self, velocity: Tensor, velocity_of_turned: Tensor, yaw: Tensor) -> Tensor:
        return equivariance_loss(velocity, velocity_of_turned, yaw)

    def _gradient(self, network: Backbone, tokens: Tensor, steps: int) -> Generator[None, None, float]:
        """Accumulates the gradient of the mean loss over the angles, one angle for each tick. Returns that loss."""
        with torch.enable_grad():
            velocity = network(tokens, Memory(), steps)[..., VELOCITY]
        shared, total = velocity.detach().requires_grad_(), 0.0
        shared.grad = torch.zeros_like(shared)
        for yaw in torch.tensor(TEST_TIME_ANGLES):
            with torch.enable_grad():
                of_turned = network(turned(tokens, yaw), Memory(), steps)[..., VELOCITY]
                loss = self.loss_of(shared, of_turned, yaw) / len(TEST_TIME_ANGLES)
            torch.autograd.backward(loss)
            total += loss.item()
            yield
        velocity.backward(shared.grad)
        return total
