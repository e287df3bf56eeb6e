"""The small networks that read vibration features. They run in NumPy, and train in torch on the same code."""

from dataclasses import dataclass
from typing import Any

from rio_ros.core.arrays import Array


def forward(layers: list[Any], values: Any) -> Any:
    """(T, inputs) to (members, T, outputs). `layers` alternates weights (members, inputs, outputs) and biases."""
    for weight, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        values = (values @ weight + bias).clip(0)
    return values @ layers[-2] + layers[-1]


@dataclass(frozen=True)
class Perceptron:
    """An ensemble of multilayer perceptrons."""

    layers: list[Array]

    def __call__(self, features: Array) -> Array:
        return forward(self.layers, features)
