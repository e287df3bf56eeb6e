"""A trained ensemble, with the constants that were chosen for it."""

from dataclasses import dataclass, field
from typing import Any

from rio_ros.core.backbones.base import Backbone


@dataclass(frozen=True)
class Policy:
    """When and how the weights adapt. Thresholds are on the frozen members' variance, in (m/s)²."""

    restore_below: float  # one step under this brings back the trained weights
    update_above: float  # a batch whose mean is under this is left alone
    most_steps: int
    learning_rate: float
    inertial_weight: float  # of the loss that compares velocity changes with the accelerometer
    agreement_weight: float  # of the loss that ties each member to the frozen ensemble's mean


# Cao et al. give no learning rate.
PAPER = Policy(
    restore_below=1e-4, update_above=0.04, most_steps=5, learning_rate=1e-4, inertial_weight=0, agreement_weight=0
)
DEFAULT_POLICY = PAPER


@dataclass(frozen=True)
class Calibration:
    """What turns the network's outputs into an honest covariance."""

    variance_scale: float = 1.0  # on the variance that the members predict
    spread_scale: float = 1.0  # on the variance between the members
    familiar_spread: float = 1e6  # (m/s)²; members that keep disagreeing by more have not seen such motion
    holds_still: bool = True  # a quiet IMU means standing: true of people, not of a cruising vehicle


@dataclass(frozen=True)
class Model:
    network: Backbone
    policy: Policy = PAPER
    calibration: Calibration = Calibration()
    name: str = "model"
    history: dict[str, Any] = field(default_factory=dict)  # the data, command and results behind it
