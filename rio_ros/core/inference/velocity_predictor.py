"""A velocity network, adapting and calibrated, as the filter takes it."""

from typing import Any

import numpy as np

from rio_ros.core.adaptation import TALLY, Adapter
from rio_ros.core.arrays import Array
from rio_ros.core.estimation import platforms
from rio_ros.core.inference.predictors import Predictor
from rio_ros.core.inference.uncertainty import LOST_VARIANCE, Uncertainty
from rio_ros.core.model import Model
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.settings import Settings


class VelocityPredictor(Predictor):
    model: Model

    def __init__(self, model: Model, settings: Settings, report: Report) -> None:
        self._adapter, self._uncertainty = Adapter(model, settings, report), Uncertainty(model.calibration, report)
        self.platform, self.name = (platforms.RIGID, "other") if model.network.rigid else (platforms.CARRIED, "carried")
        super().__init__(model, settings, report)

    def predict(self, steps: Steps, features: Array, rows: Array) -> tuple[Any, dict[str, Array]]:
        prediction, tally = self._adapter.push(steps.tokens)
        estimates = self._uncertainty.push(prediction, steps.at_rest)
        rows["velocity"], rows["velocity_variance"] = estimates.velocity, estimates.variance
        rows["standing"], rows["stays_level"] = steps.at_rest, self.model.calibration.stays_level
        if (strange := rows["unfamiliar"]).any():  # as the platform's classifier has found
            # A person's velocity is then a worse guess than none, and only hints at the size of the error.
            missed = np.square(estimates.velocity[strange]).sum(axis=1, keepdims=True) / 2
            rows["velocity"][strange] = 0
            rows["velocity_variance"][strange] = (estimates.variance[strange] + missed).clip(LOST_VARIANCE)
        rows["unfamiliar"] |= estimates.unfamiliar
        return prediction, dict(zip(TALLY, tally.T, strict=True), ensemble_variance=estimates.ensemble_variance)

    def switch(self, mode: str) -> None:
        self._adapter.switch(mode)

    def start_from(self, model: Any) -> None:
        self.model, self._uncertainty.calibration = model, model.calibration
        self._adapter.start_from(model)

    def restart(self, *, new_track: bool) -> None:
        if new_track:
            self._uncertainty = Uncertainty(self.model.calibration, self._report)
            self._adapter.restore()
        self._adapter.restart()

    @property
    def adapted_model(self) -> Model:
        return self._adapter.adapted_model
