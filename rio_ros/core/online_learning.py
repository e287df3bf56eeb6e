"""What the odometer needs of a teacher. The learning itself is in `rio_ros.learning.teaching`."""

from typing import NamedTuple, Protocol

from rio_ros.core.arrays import Array
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.model import Model
from rio_ros.core.preprocessing.hacf import Steps


class TaughtBias(NamedTuple):
    """The gyro's bias about the one axis that a teacher's heading shows."""

    up: Array  # (3,) unit vector, body frame
    bias: float  # rad/s
    variance: float


class ModelUpdate(NamedTuple):
    """It holds no pose, so the track stays the IMU's own."""

    model: Model
    gyro_bias: TaughtBias | None


class OnlineLearner(Protocol):
    def beats(self, steps: Steps) -> list[Steps]:
        """These steps, cut wherever a lesson may fall. `push` takes one such part at a time."""

    def restart(self) -> None:
        """A new stream of steps begins. What was learned stays."""

    def push(self, steps: Steps, prediction: Prediction) -> ModelUpdate | None:
        """Steps, and what was believed about them. A lesson applies from the next step on."""

    def remarks(self) -> list[str]:
        """What there is to tell the user about the teaching so far."""
