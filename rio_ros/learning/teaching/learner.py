"""What a teacher asks of whatever learns from it."""

from typing import Any

from rio_ros.core.inference.predictors import AnyModel
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.learning.teaching.monitor import Monitor


class Learner:
    """By itself it learns nothing, as suits a model with no network."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.taught_s, self.has_learned = 0.0, False
        self.error: float | None = None  # m/s RMS against the teacher, before learning from it
        self.notes: list[str] = []  # on the teacher's clock and mounting, as last found
        self.restart()

    def restart(self) -> None:
        """A new stream of steps begins."""
        self.learning = self.disagrees = False

    def observe(self, steps: Steps, prediction: Any) -> None:
        """More steps, and what the model predicted for them."""

    def beat(self) -> None:
        """A small share of the work."""

    def conclude(self) -> AnyModel | None:
        """At the end of each batch: a better model, if there is one."""
        return None

    def history(self, trained: dict[str, Any]) -> dict[str, Any]:
        return trained | {"taught_s": trained.get("taught_s", 0) + round(self.taught_s)}
