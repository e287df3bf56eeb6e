"""Fits the small networks that read vibration features."""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor

from rio_ros.core.inference.perceptron import Perceptron, forward
from rio_ros.learning.vibration_data import Rows, vary

HIDDEN = (48, 24)
MEMBERS = 3
BATCH = 256
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.1
CENTRE, SCALE = -3.5, 2.0  # bring the features to about unit size

type Loss = Callable[[Tensor, Tensor], Tensor]  # of outputs (members, N, O) and labels (N, L)


def fit_perceptron(rows: Rows, loss: Loss, start: Perceptron | int, steps: int, spread: float) -> Perceptron:
    """`start` is a network to refine, or a new one's number of outputs. `spread` is as in `vary`."""
    if isinstance(start, int):
        layers = []
        for inputs, outputs in itertools.pairwise((rows.features.shape[1], *HIDDEN, start)):
            layers += [torch.randn(MEMBERS, inputs, outputs) / inputs**0.5, torch.zeros(MEMBERS, 1, outputs)]
    else:
        layers = _for_inputs([torch.tensor(layer, dtype=torch.float32) for layer in start.layers], SCALE, CENTRE)
    adam = torch.optim.AdamW([layer.requires_grad_() for layer in layers], weight_decay=WEIGHT_DECAY, fused=True)
    for step in range(steps):
        adam.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 50, 1 - step / steps)
        chosen = torch.randint(len(rows.features), (BATCH,))
        loss(forward(layers, (vary(rows.features[chosen], spread) - CENTRE) / SCALE), rows.labels[chosen]).backward()
        torch.nn.utils.clip_grad_norm_(layers, 1.0)
        adam.step()
        adam.zero_grad()
    return Perceptron([layer.detach().double().numpy() for layer in _for_inputs(layers, 1 / SCALE, -CENTRE / SCALE)])


def _for_inputs(layers: list[Tensor], factor: float, offset: float) -> list[Tensor]:
    """The layers that give for x what these give for `factor` × x + `offset`."""
    return [layers[0] * factor, layers[1] + offset * layers[0].sum(1, keepdim=True), *layers[2:]]
