"""Muon for the hidden layers' matrices and AdamW for the rest: a given error takes far fewer steps than with Adam."""

from typing import Any

import torch
from torch import Tensor

from rio_ros.core.backbones.base import Backbone

MUON_RATE_FACTOR = 5.0
MOMENTUM = 0.92
WEIGHT_DECAY = 0.1
WARM_UP = 0.02  # shares of the whole training
COOL_DOWN = 0.7


class Optimiser:
    def __init__(self, network: Backbone) -> None:
        self._learning_rate = network.learning_rate
        self._parameters = list(network.parameters())
        self._matrices = network.hidden_matrices()
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        others = set(self._parameters) - set(self._matrices)
        self._adam = torch.optim.AdamW(
            [parameter for parameter in self._parameters if parameter in others],
            betas=(0.9, 0.98),
            weight_decay=WEIGHT_DECAY,
            foreach=True,
        )

    @torch.no_grad()
    def step(self, progress: float) -> None:
        """Apply and clear the gradients. `progress` runs from 0 to 1 over the training."""
        rate = self._learning_rate * min(0.1 + progress / WARM_UP, 1, (1 - progress) / COOL_DOWN)
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
            assert matrix.grad is not None
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            widening = max(1, matrix.shape[2] / matrix.shape[1]) ** 0.5
            matrix.mul_(1 - MUON_RATE_FACTOR * rate * WEIGHT_DECAY)
            matrix.sub_(_orthogonalised(matrix.grad.lerp(momentum, MOMENTUM)), alpha=MUON_RATE_FACTOR * rate * widening)
        for parameter in self._parameters:
            parameter.grad = None

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def restore(self, state: dict[str, Any], device: torch.device) -> None:
        self._adam.load_state_dict(state["adam"])
        self._momenta = [momentum.to(device) for momentum in state["momenta"]]


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Each member's matrix with its singular values drawn towards 1, by Jordan et al.'s Newton-Schulz polynomial."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(
            matrices, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445
        )
    return matrices
