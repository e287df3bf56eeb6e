"""A trained ensemble, with the constants that were chosen for it."""

from dataclasses import dataclass, field, replace
from typing import Any

from rio_ros.core.backbones.base import Backbone


@dataclass(frozen=True)
class Policy:
    """When and how a model adapts. Thresholds are on the frozen members' variance, in (m/s)²."""

    restore_below: float  # one step under this brings back the trained weights
    update_above: float  # a batch whose mean is under this leaves the network alone
    most_steps: int  # for each batch
    learning_rate: float
    learns_course: bool = False  # whether the misalignment is estimated too
    loss: str = "equivariance"  # the paper's, by Adam on all weights; or "newton", by Gauss-Newton on the output gains


# Cao et al. give no learning rate. This one is the best on validation data, by benchmarks/paper.py.
PAPER = Policy(restore_below=1e-4, update_above=0.04, most_steps=5, learning_rate=3e-5)


def default_policy(network: Backbone) -> Policy:
    """What suits a newly trained network. Calibration then sets the two thresholds."""
    if network.equivariant and not network.rigid:
        return replace(PAPER, most_steps=1, learning_rate=0.5, learns_course=True, loss="newton")
    return replace(PAPER, learns_course=not network.rigid)


@dataclass(frozen=True)
class Calibration:
    """What turns the network's outputs into an honest estimate."""

    variance_scale: float = 1.0
    base_variance: float = 0.0  # (m/s)², added before that scale: the network is never as sure as it sometimes feels
    familiar_spread: float = 1e6  # (m/s)²; members that keep disagreeing by more have not seen such motion
    top_speed: float = 10.0  # m/s; a faster output is an artefact of bad input
    holds_still: bool = True  # a quiet IMU means standing: true of people, not of a cruising vehicle
    stays_level: bool = False  # the training data held no lasting climb
    disagreement_scale: float = 0.0  # of the ensemble variance, added to the variance
    relative_variance: float = 0.0  # of the squared speed, added likewise


@dataclass(frozen=True)
class Model:
    network: Backbone
    policy: Policy = PAPER
    calibration: Calibration = field(default_factory=Calibration)
    course: tuple[float, ...] = (0.0, 0.0, 0.0)  # the misalignment, body frame; zero unless saved after adapting
    name: str = "model"
    history: dict[str, Any] = field(default_factory=dict)  # the data, settings and results behind it
