"""What the odometer needs of a teacher. The learning itself is in `rio_ros.learning.teaching`."""

from typing import Any, Protocol

from rio_ros.core.arrays import Array
from rio_ros.core.inference.predictors import AnyModel
from rio_ros.core.preprocessing.hacf import Steps


class OnlineLearner(Protocol):
    def beats(self, steps: Steps) -> list[Steps]:
        """These steps, cut wherever the teacher may have something to say. The next two take one part at a time."""

    def measure(self, steps: Steps, rows: Array) -> None:
        """Fills the teacher's fields of the filter's `rows`."""

    def learn(self, model: AnyModel, steps: Steps, prediction: Any) -> AnyModel | None:
        """What `model` predicted for the steps just measured. A model that is returned applies from the next step."""

    def restart(self) -> None:
        """A new stream of steps begins. What was learned stays."""

    def remarks(self) -> list[str]:
        """What there is to tell the user about the teaching so far."""
