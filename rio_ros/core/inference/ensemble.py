"""Runs an ensemble along one stream of tokens."""

from typing import NamedTuple

import numpy as np
import torch

from rio_ros.core.arrays import Array
from rio_ros.core.backbones import equivariant
from rio_ros.core.backbones.base import LOG_SIGMA, OOD, VELOCITY, Backbone, Memory
from rio_ros.core.inference.equivariant_step import EquivariantStep

STEPS_PER_PASS = 800  # keeps the activations in cache, and memory flat


class Prediction(NamedTuple):
    """What the members say together about T steps."""

    velocity: Array  # (T, 3) m/s, HACF
    variance: Array  # (T, 2) (m/s)², uncalibrated: for each level axis, then for the vertical
    ensemble_variance: Array  # (T,) (m/s)², the variance of the members' velocities, summed over the axes
    ood: Array  # (T,) the probability that the motion is unlike the training data


class Ensemble:
    def __init__(self, network: Backbone) -> None:
        self.network = network
        self._memory = Memory()
        self._step: EquivariantStep | None = None

    def push(self, tokens: Array) -> Prediction:
        return _combined(self.each_member(tokens))

    def push_with_terms(self, tokens: Array) -> tuple[Prediction, Array]:
        """Also the terms (T, 2, members * terms) whose sum is the predicted level velocity."""
        outputs, terms = self._run(tokens)
        return _combined(outputs), terms.reshape(-1, 2, len(tokens)).T / len(outputs)

    def each_member(self, tokens: Array) -> Array:
        """Tokens (T, ROWS, 3) to outputs (members, T, OUTPUTS)."""
        return self._run(tokens)[0]

    def _run(self, tokens: Array) -> tuple[Array, Array]:
        network = self.network
        if self._step and len(tokens) == 1:
            return self._step(tokens[0])
        shared = torch.from_numpy(tokens[None, :, None]).expand(network.members, -1, -1, -1, -1)
        # A caller's autocast would make the track depend on the chunks.
        with torch.inference_mode(), torch.autocast("cpu", enabled=False):
            parts = shared.split(STEPS_PER_PASS, 1)
            outputs, terms = zip(*(network.forward_with_terms(p, self._memory, p.shape[1]) for p in parts), strict=True)
            if self._step is None and isinstance(network, equivariant.Network):
                self._step = EquivariantStep(network, self._memory)
            return torch.cat(outputs, 1)[:, :, 0].numpy(), torch.cat(terms, 3)[..., 0].numpy()


def _combined(outputs: Array) -> Prediction:
    outputs = outputs.astype(np.float64)
    mean = outputs.sum(axis=0) / len(outputs)
    scatter = np.square(outputs[..., VELOCITY] - mean[:, VELOCITY]).sum(axis=0) / len(outputs)
    # Members whose errors were independent would show them all here. Sharing their data, they show a part.
    variance = np.exp(2 * np.minimum(mean[:, LOG_SIGMA], 5)) + scatter @ _LEVEL_AND_VERTICAL
    return Prediction(mean[:, VELOCITY], variance, scatter.sum(axis=1), (1 + np.tanh(mean[:, OOD] / 2)) / 2)


_LEVEL_AND_VERTICAL = np.array([[1.0, 0], [1, 0], [0, 2]])
