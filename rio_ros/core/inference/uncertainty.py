"""The ensemble's prediction as an estimate that can be trusted: calibrated, bounded, and wide where it is lost."""

from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.model import Calibration
from rio_ros.core.report import Report

MEMORY_S = 4.0  # over which the out-of-distribution probability is averaged
LOST_ABOVE, FOUND_BELOW = 0.6, 0.3  # of that average
STILL_VARIANCE = 1e-6  # (m/s)²
LOST_VARIANCE = 0.45**2  # (m/s)²; its 95 % ellipse holds the 1 m/s at which an unknown robot may glide unfelt
UNFAMILIAR = (
    "This motion is unfamiliar to the model, so the track is unreliable and its covariance is wide. "
    "Choose another model, or train one for this rig with `rio train`."
)


class Estimates(NamedTuple):
    velocity: Array  # (T, 3) m/s, HACF
    variance: Array  # (T, 3) (m/s)² of one second's mean; x and y are equal, so a yaw leaves it unchanged
    ensemble_variance: Array  # (T,)
    unfamiliar: Array  # (T,)
    held: Array  # (T,) the velocity is held at zero


def unscaled_variance(prediction: Prediction, calibration: Calibration) -> Array:
    """(T, 3) the network's own variance, plus the level terms that cover people and rigs that it has not seen."""
    variance = prediction.variance.take((0, 0, 1), axis=1)
    variance[:, :2] += (
        calibration.base_variance
        + calibration.disagreement_scale * prediction.ensemble_variance
        + calibration.relative_variance * np.square(prediction.velocity).sum(axis=1)
    )[:, None]
    return variance


class Uncertainty:
    def __init__(self, calibration: Calibration, report: Report) -> None:
        self.calibration, self._report = calibration, report
        self._ood, self._lately, self._lost = 0.0, 0.0, False

    def push(self, prediction: Prediction, at_rest: Array) -> Estimates:
        calibration = self.calibration
        # The scale was measured on familiar motion. On the rest, the network has learned its errors directly.
        scale = calibration.variance_scale + (1 - calibration.variance_scale) * prediction.ood
        variance = scale[:, None] * unscaled_variance(prediction, calibration) + STILL_VARIANCE
        held = at_rest & calibration.holds_still
        strange = np.maximum(prediction.ood, prediction.ensemble_variance > calibration.familiar_spread)
        floor = self._floors(strange.tolist(), variance[:, 0].tolist(), held.tolist())
        speed = np.sqrt(np.square(prediction.velocity).sum(axis=1))
        velocity = (
            prediction.velocity * (~held * calibration.top_speed / np.maximum(speed, calibration.top_speed))[:, None]
        )
        variance[held & (prediction.ood < 0.5)] = STILL_VARIANCE  # a strange hum may be a cruising car
        variance[:, :2] = np.maximum(variance[:, :2], floor[:, None])
        return Estimates(velocity, variance, prediction.ensemble_variance, floor > 0, held)

    def _floors(self, ood: list[float], variances: list[float], held: list[bool]) -> Array:
        """The least variance that each step may claim, which is zero while the motion is familiar.

        A quiet IMU changes nothing: an unfamiliar vehicle may be parked or cruising.
        """
        floors, share = [], STEP_S / MEMORY_S
        for strange, variance, still in zip(ood, variances, held, strict=True):
            if not still:
                self._ood += share * (strange - self._ood)
                self._lately += share * (variance - self._lately)
                was_lost, self._lost = self._lost, self._ood > (FOUND_BELOW if self._lost else LOST_ABOVE)
                if self._lost and not was_lost:
                    self._report.say("unfamiliar", UNFAMILIAR, warning=True)
            floors.append(max(self._lately, LOST_VARIANCE) if self._lost else 0.0)
        return np.array(floors)
