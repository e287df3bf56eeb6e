"""The members' outputs as one velocity with its variance."""

from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.backbones.base import LOG_SIGMA, STRANGENESS, VELOCITY
from rio_ros.core.hacf import Filter
from rio_ros.core.model import Calibration
from rio_ros.core.report import Report

CHI2_95 = 5.991  # the squared Mahalanobis radius that holds 95 % of a planar Gaussian
STRANGENESS_MEMORY_S = 5.0
STILL_VARIANCE = 1e-6  # (m/s)²


class Estimates(NamedTuple):
    velocity: Array  # (T, 3) m/s, HACF
    variance: Array  # (T, 3) (m/s)² of one second's mean; x and y are equal, so a yaw leaves it unchanged
    ensemble_variance: Array  # (T,)
    unfamiliar: Array  # (T,)
    held: Array  # (T,) the velocity is held at zero


def spread(outputs: Array) -> Array:
    """(T,) the variance of the members' velocities, summed over the axes."""
    velocities = outputs[..., VELOCITY]
    deviations = velocities - velocities.sum(axis=0) / len(outputs)
    variance: Array = np.einsum("mtc,mtc->t", deviations, deviations) / len(outputs)
    return variance


class Uncertainty:
    def __init__(self, calibration: Calibration, report: Report) -> None:
        self._calibration, self._report = calibration, report
        keep = float(np.exp(-STEP_S / STRANGENESS_MEMORY_S))
        self._lately = Filter([1 - keep], [1, -keep], np.zeros(1))

    def push(self, velocity: Array, frozen: Array, at_rest: Array) -> Estimates:
        """`frozen` is the trained members' outputs (members, T, OUTPUTS), which adaptation cannot flatter."""
        calibration, disagreement = self._calibration, spread(frozen)
        mean = frozen.mean(axis=0, dtype=np.float64)
        variance = calibration.variance_scale * np.exp(2 * mean[:, LOG_SIGMA].take((0, 0, 1), axis=1))
        variance += calibration.spread_scale * disagreement[:, None] / 2
        unfamiliar = self._lately(1 / (1 + np.exp(-mean[:, STRANGENESS]))) > 0.5
        held = at_rest & calibration.holds_still
        velocity = np.where(held[:, None], 0.0, velocity)
        variance[held] = STILL_VARIANCE
        return Estimates(velocity, variance, disagreement, unfamiliar, held)
