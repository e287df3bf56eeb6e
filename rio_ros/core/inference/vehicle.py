"""What a ground vehicle's vibration says: whether it stands, and how fast it goes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.inference.perceptron import Perceptron
from rio_ros.core.preprocessing.vibration import BANDS, CHANNELS

LOG_SPEED, LOG_SIGMA, STANDING = range(3)  # the network's outputs: of the speed, of that log's error, and log-odds
OUTPUTS = 3
SLOWEST = 0.02  # m/s, added to a speed before its log is taken
RECENT = slice(CHANNELS * BANDS, 2 * CHANNELS * BANDS)  # the features of the last second
REGRESSORS = CHANNELS * BANDS + 2


class Refinement(NamedTuple):
    """One rig's log speed as a linear function of `Speeds.regressors`, as a teacher has shown it."""

    weights: Array  # (REGRESSORS,)
    covariance: Array  # (REGRESSORS, REGRESSORS) of those
    sigma: float  # of the log speed, on motion like the teaching


@dataclass(frozen=True)
class VehicleModel:
    perceptron: Perceptron
    scale_sigma: float  # of the log speed: the error that lasts on one vehicle
    refinement: Refinement | None = None
    name: str = "model"
    history: dict[str, Any] = field(default_factory=dict)


class Speeds(NamedTuple):
    speed: Array  # (T,) m/s
    sigma: Array  # (T,) of its log
    standing: Array  # (T,) a probability
    ensemble_variance: Array  # (T,) (m/s)²
    regressors: Array  # (T, REGRESSORS)


def predict_speeds(model: VehicleModel, features: Array) -> Speeds:
    outputs = model.perceptron(features)
    mean = outputs.sum(axis=0) / len(outputs)
    log_speed, scatter = (
        mean[:, LOG_SPEED],
        np.square(outputs[..., LOG_SPEED] - mean[:, LOG_SPEED]).sum(0) / len(outputs),
    )
    variance = np.exp(2 * mean[:, LOG_SIGMA].clip(-3, 1)) + scatter
    regressors = np.ones((len(features), REGRESSORS))
    regressors[:, 1], regressors[:, 2:] = log_speed, features[:, RECENT]
    if rig := model.refinement:
        log_speed = regressors @ rig.weights
        variance = rig.sigma**2 + (regressors @ rig.covariance * regressors).sum(axis=1)
    speed = np.exp(log_speed.clip(-4, 4.5))
    return Speeds(speed, np.sqrt(variance), (1 + np.tanh(mean[:, STANDING] / 2)) / 2, scatter * speed**2, regressors)
