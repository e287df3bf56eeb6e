"""Runs an ensemble along one stream of tokens."""

import torch

from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import Backbone, Memory

STEPS_PER_PASS = 512  # keeps the activations in cache, and memory flat


class Ensemble:
    def __init__(self, network: Backbone) -> None:
        self.network = network
        self._memory = Memory()

    @torch.inference_mode()
    def push(self, tokens: Array) -> Array:
        """Tokens (T, ROWS, 3) to every member's outputs (members, T, OUTPUTS)."""
        shared = torch.from_numpy(tokens[None, :, None]).expand(self.network.members, -1, -1, -1, -1)
        outputs = [self.network(part, self._memory, part.shape[1]) for part in shared.split(STEPS_PER_PASS, 1)]
        return torch.cat(outputs, 1).numpy()[:, :, 0]
