"""Runs an ensemble along one stream of tokens."""

from typing import NamedTuple

import numpy as np
import torch

from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import LOG_SIGMA, OOD, VELOCITY, Backbone, Memory
from rio_ros.core.tape import Tape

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
        self._started = False
        self._step: tuple[Array, Tape, Array] | None = None  # the input's buffer, the recording and the output's

    def push(self, tokens: Array) -> Prediction:
        outputs = self.each_member(tokens).astype(np.float64)
        mean = outputs.sum(axis=0) / len(outputs)
        scatter = np.square(outputs[..., VELOCITY] - mean[:, VELOCITY]).sum(axis=0) / len(outputs)
        # Members whose errors were independent would show them all here. Sharing their data, they show a part.
        variance = np.exp(2 * np.minimum(mean[:, LOG_SIGMA], 5)) + scatter @ _LEVEL_AND_VERTICAL
        return Prediction(mean[:, VELOCITY], variance, scatter.sum(axis=1), (1 + np.tanh(mean[:, OOD] / 2)) / 2)

    @torch.inference_mode()
    def each_member(self, tokens: Array) -> Array:
        """Tokens (T, ROWS, 3) to outputs (members, T, OUTPUTS)."""
        if len(tokens) > 1 or not self._started:  # the first pass makes the memory's buffers
            self._started = True
            return self._run(tokens).numpy()
        if self._step is None:
            token, tape = tokens.copy(), Tape()
            with tape:
                outputs = self._run(token)
            self._step = token, tape, outputs.numpy()
        else:
            self._step[0][:] = tokens
            self._step[1].replay()
        return self._step[2].copy()

    def _run(self, tokens: Array) -> torch.Tensor:
        shared = torch.from_numpy(tokens[None, :, None]).expand(self.network.members, -1, -1, -1, -1)
        with torch.autocast("cpu", enabled=False):  # a caller's would make the track depend on the chunks
            outputs = [self.network(part, self._memory, part.shape[1]) for part in shared.split(STEPS_PER_PASS, 1)]
        return torch.cat(outputs, 1)[:, :, 0]


_LEVEL_AND_VERTICAL = np.array([[1.0, 0], [1, 0], [0, 2]])
