"""Muon for the hidden layers' matrices and AdamW for the rest: a given error takes far fewer steps than with Adam."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from rio_ros.core.backbones.base import Backbone

MUON_RATE_FACTOR = 5.0
MOMENTUM = 0.92
WEIGHT_DECAY = 0.1
WARM_UP = 0.02  # shares of the whole training
COOL_DOWN = 0.7


def scheduled(progress: float) -> float:
    """The share of the highest learning rate, as `progress` runs from 0 to 1 over the training."""
    return min(0.1 + progress / WARM_UP, 1, (1 - progress) / COOL_DOWN)


class Optimiser:
    def __init__(self, network: Backbone, highest_rate: float = 0) -> None:
        self._parameters = list(network.parameters())
        self._highest_rate = highest_rate or network.learning_rate
        self._rate = self._parameters[0].new_zeros(())  # a tensor, so that a replayed GPU step sees it change
        shapes = defaultdict(list)
        for matrix in network.hidden_matrices():
            shapes[matrix.shape].append(matrix)
        self._groups = list(shapes.values())  # matrices of one shape are orthogonalised together
        self._momenta = [torch.zeros_like(torch.cat(list(group))) for group in self._groups]
        others = set(self._parameters) - set(network.hidden_matrices())
        self._adam = torch.optim.AdamW(
            [parameter for parameter in self._parameters if parameter in others],
            self._rate,
            betas=(0.9, 0.98),
            weight_decay=WEIGHT_DECAY,
            fused=True,
            capturable=self._rate.is_cuda,
        )

    def set_rate(self, share: float) -> None:
        self._rate.fill_(self._highest_rate * share)

    @torch.no_grad()
    def step(self) -> None:
        """Apply and clear the gradients."""
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._adam.step()
        rate = MUON_RATE_FACTOR * self._rate
        for group, momentum in zip(self._groups, self._momenta, strict=True):
            gradient = torch.cat([matrix.grad for matrix in group if matrix.grad is not None])
            momentum.lerp_(gradient, 1 - MOMENTUM)
            widening = max(1, gradient.shape[2] / gradient.shape[1]) ** 0.5
            change = widening * _orthogonalised(gradient.lerp(momentum, MOMENTUM)) + WEIGHT_DECAY * torch.cat(
                list(group)
            )
            for matrix, its_change in zip(group, (rate * change).chunk(len(group)), strict=True):
                matrix.sub_(its_change)
        for parameter in self._parameters:
            parameter.grad = None

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict()["state"], "momenta": self._momenta}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state["adam"]})
        self._adam.param_groups[0]["lr"] = self._rate
        self._momenta = [momentum.to(self._rate.device) for momentum in state["momenta"]]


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
