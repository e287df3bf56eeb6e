"""What the adapter needs of a way to train without labels."""

from collections.abc import Generator
from typing import Protocol

from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import Backbone
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.model import Policy

BATCH_STEPS = 128

# Pauses after each tick's share of the work. Returns whether the weights changed, or None after a rollback.
Update = Generator[None, None, bool | None]


class Trainer(Protocol):
    loss: float  # at the latest update

    @property
    def network(self) -> Backbone:
        """With the weights as they are now."""

    def observe(self, tokens: Array, frozen: Prediction, terms: Array) -> None:
        """Keep what is needed of these steps, which lie within one batch."""

    def predict(self, tokens: Array, frozen: Prediction, terms: Array) -> Array:
        """Their velocities (T, 3) under the present weights."""

    def conclude(self, frozen: Prediction, policy: Policy, *, train: bool, bounded: bool) -> Update:
        """The batch that `frozen` describes is over. If `bounded`, the weights must stay in the trust region."""

    def restore(self) -> None:
        """Back to the trained weights."""

    def restart(self) -> None:
        """A new stream begins. What was learned stays."""
