"""Learns one vehicle's speed from a teacher's poses."""

import math
from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.inference.vehicle import SLOWEST, Speeds, VehicleModel
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import planar
from rio_ros.learning.teaching.learner import Learner
from rio_ros.learning.teaching.monitor import Monitor
from rio_ros.learning.teaching.speed_regression import SpeedRegression

SPAN_S = 0.5  # over which the teacher's speed is taken, or longer if its poses are
FEATURE_LAG_S = 0.5
KEPT_STEPS = 20 * STEP_RATE
ERROR_SHARE = 0.1  # of the way to each batch's mean square


class VehicleLearner(Learner):
    def __init__(self, model: VehicleModel, monitor: Monitor) -> None:
        self._trained, self._regression = model, SpeedRegression(model.refinement)
        super().__init__(monitor)

    def restart(self) -> None:
        super().restart()
        self._seen: list[tuple[Array, ...]] = []
        self._learned_until = -math.inf

    def observe(self, steps: Steps, prediction: Speeds) -> None:
        self._seen.append((steps.time, prediction.regressors, prediction.speed, prediction.standing))

    def conclude(self) -> VehicleModel | None:
        self._seen = [tuple(np.concatenate(column)[-KEPT_STEPS:] for column in zip(*self._seen, strict=True))]
        (time, regressors, predicted, standing), poses = self._seen[0], self._monitor.trusted()
        self.learning = False
        if poses is None:
            return None
        poses = poses[poses.time >= max(self._learned_until, time[0])]
        poses = poses[np.unique((poses.time - poses.time[:1]) // SPAN_S, return_index=True)[1]]
        if len(poses.time) < 2:
            return None
        spans_s, self._learned_until = np.diff(poses.time), poses.time[-1]
        speeds = np.abs(np.diff(planar(poses.position))) / spans_s
        rows = time.searchsorted(poses.time[1:] - spans_s / 2 + FEATURE_LAG_S).clip(max=len(time) - 1)
        self.taught_s += float(spans_s.sum())
        if not (moving := (standing[rows] < 0.5) & (speeds > SLOWEST)).any():
            return None
        squared = float(np.square(speeds - predicted[rows])[moving].mean())
        self.error = math.sqrt(
            squared if self.error is None else self.error**2 + ERROR_SHARE * (squared - self.error**2)
        )
        self.learning = True
        if not (refinement := self._regression.fit(regressors[rows[moving]], speeds[moving], spans_s[moving])):
            return None
        self.has_learned = True
        return replace(self._trained, refinement=refinement, history=self.history(self._trained.history))
