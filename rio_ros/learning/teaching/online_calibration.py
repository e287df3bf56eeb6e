"""The calibration, from errors that were measured before the model learned from them."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from rio_ros.core.arrays import CHI2_95, STEP_RATE, Array
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.inference.uncertainty import STILL_VARIANCE
from rio_ros.core.model import Calibration
from rio_ros.core.rotations import planar
from rio_ros.learning.calibration import COVERAGE, FAMILIAR_FACTOR, errors_per_second
from rio_ros.learning.examples import Example
from rio_ros.learning.rig import holds_still, stays_level
from rio_ros.learning.teaching.labels import PARKED_SPEED

KEPT_STEPS = 120 * STEP_RATE
FEWEST_STEPS = 5 * STEP_RATE


class OnlineCalibration:
    def __init__(self) -> None:
        self._marks = np.empty((0, 3))  # squared error, variance and spread in (m/s)², for the latest steps in motion

    @property
    def error(self) -> float | None:
        """The RMS error of one second's mean velocity, in m/s."""
        return float(np.sqrt(self._marks[:, 0].mean())) if len(self._marks) else None

    def add(self, prediction: Prediction, example: Example, fresh: Array) -> None:
        """`belief` is what was published for the example's steps, and `fresh` picks those not marked before."""
        error, sound = errors_per_second(planar(prediction.velocity), example)
        variance = uniform_filter1d(prediction.variance[:, 0], STEP_RATE) + STILL_VARIANCE
        marks = np.column_stack([np.abs(error) ** 2, variance, prediction.ensemble_variance])
        # A long wait must not push out the errors in motion.
        parked = example.at_rest & (np.abs(planar(example.velocity)) < PARKED_SPEED)
        self._marks = np.concatenate([self._marks, marks[fresh & sound & ~parked]])[-KEPT_STEPS:]

    def calibrated(self, trained: Calibration, examples: list[Example]) -> Calibration:
        speeds = np.concatenate([np.linalg.norm(example.velocity[example.labelled], axis=1) for example in examples])
        calibration = replace(
            trained,
            top_speed=max(trained.top_speed, 2 * float(np.quantile(speeds, 0.999))),
            holds_still=holds_still(examples) and trained.holds_still,
            stays_level=stays_level(examples) and trained.stays_level,
        )
        if len(self._marks) < FEWEST_STEPS:
            return calibration
        error, variance, spread = self._marks.T
        return replace(
            calibration,
            variance_scale=float(np.quantile(error / variance, COVERAGE)) / CHI2_95,
            base_variance=0.0,  # the scale is fitted without these three
            disagreement_scale=0.0,
            relative_variance=0.0,
            familiar_spread=max(trained.familiar_spread, FAMILIAR_FACTOR * float(np.quantile(spread, 0.9))),
        )
