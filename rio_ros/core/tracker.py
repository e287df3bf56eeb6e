"""Steps in, states out, on whichever platform carries the IMU."""

from collections import deque
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.estimation.estimator import Estimator, Mounting
from rio_ros.core.inference.platform import PLATFORMS, UNDECIDED, AutoModel, PlatformDetector
from rio_ros.core.inference.predictors import AnyModel, Predictor, predictor_for
from rio_ros.core.inference.vehicle import VehicleModel
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.preprocessing.vibration import Vibration
from rio_ros.core.report import Report
from rio_ros.core.settings import Settings
from rio_ros.core.states import joined

MODELS = {"carried": "pedestrian", "foot": "foot", "vehicle": "vehicle", "other": "pedestrian"}
DESCRIPTIONS = {"carried": "carried by a person", "foot": "on a foot", "vehicle": "on a ground vehicle"}
OTHER = (
    "The IMU moves unlike a carried device, a foot or a ground vehicle, so the track is unreliable and its covariance "
    "is wide. Choose the model `drone` for a multirotor, or train one for this rig with `rio train`."
)
KEPT_STEPS = 30 * STEP_RATE


class Part(NamedTuple):
    steps: Steps
    features: Array
    rows: Array  # the filter's steps, before any model's fields are filled


class Tracker:
    """With `auto`, a change of platform runs the steps since it began through a new filter, which then takes over."""

    def __init__(self, model: AnyModel, settings: Settings, report: Report) -> None:
        self._auto = model if isinstance(model, AutoModel) else None
        self._settings, self._report = settings, report
        self.predictor = predictor_for(model, settings, report)
        self._predictors = {"": self.predictor}
        self._mounting: Mounting | None = None
        self.begin(new_track=True)

    def begin(self, *, new_track: bool) -> None:
        if new_track:
            self.predictor, self._named = self._predictors[""], ""
            self._estimator = Estimator(self.predictor.platform, self._report, self._mounting)
            self._detector = self._auto and PlatformDetector(self._auto.classifier)
            self._history, self._kept = deque[tuple[Part, Array]](), 0
        self.predictor.restart(new_track=new_track)
        self._vibration = Vibration()

    def mount(self, mounting: Mounting) -> None:
        self._mounting = mounting
        self._estimator.mount(mounting)

    def switch(self, mode: str) -> None:
        self._settings = replace(self._settings, adaptation=mode)
        for predictor in [*self._predictors.values(), self.predictor]:  # the present one has the last word
            predictor.switch(mode)

    def push(self, steps: Steps, rows: Array) -> tuple[Array, Any]:
        """The states, and the prediction behind as many of the last ones as the present model made."""
        wanted = self._auto or isinstance(self.predictor.model, VehicleModel)
        features = self._vibration.push(steps.tokens) if wanted else np.empty((len(steps), 0))
        if not self._detector:
            states, prediction = self._estimate(Part(steps, features, rows))
            states["platform"] = self.predictor.name
            return states, prediction

        found, parts = self._detector.push(features), []
        rows["unfamiliar"] = found.platform == PLATFORMS.index("other")
        rows["standing"] = found.standing * (found.platform == UNDECIDED)
        stage = 2 * found.platform + found.settled
        cuts = [0, *(np.flatnonzero(stage[1:] != stage[:-1]) + 1).tolist(), len(steps)]
        for start, end in pairwise(cuts):
            if found.platform[start] != UNDECIDED:
                self._choose(PLATFORMS[found.platform[start]], found.began[start], found.settled[start])
            part = Part(steps if len(cuts) == 2 else steps[start:end], features[start:end], rows[start:end])
            states, prediction = self._estimate(part._replace(rows=part.rows.copy()))
            states["platform"] = self._named
            self._remember(part, states)
            parts.append(states)
        return joined(parts), prediction

    def _estimate(self, part: Part) -> tuple[Array, Any]:
        prediction, columns = self.predictor.predict(*part)
        states = self._estimator.push(part.rows)
        for name, column in columns.items():
            states[name] = column
        return states, prediction

    def _choose(self, platform: str, began: int, settled: bool) -> None:
        if settled and platform != self._named:
            self._named = platform
            self._report.say(
                "platform",
                f"The IMU is {DESCRIPTIONS[platform]}." if platform != "other" else OTHER,
                warning=platform == "other",
            )
        if (predictor := self._predictor_for(platform)) is self.predictor:
            return
        self.predictor = predictor
        predictor.switch(self._settings.adaptation)
        predictor.restart(new_track=True)
        recent = slice(-min(began, KEPT_STEPS), None)
        parts, states = zip(*self._history, strict=True)
        steps, features, rows = zip(*parts, strict=True)
        replayed = Part(
            Steps.join(list(steps))[recent], np.concatenate(features)[recent], joined(list(rows))[recent].copy()
        )
        replayed.rows["unfamiliar"], replayed.rows["standing"] = platform == "other", 0
        predictor.predict(*replayed)
        self._estimator.change(predictor.platform, replayed.rows, joined(list(states))[recent])

    def _predictor_for(self, platform: str) -> Predictor:
        assert self._auto
        if (name := MODELS[platform]) not in self._predictors:
            self._predictors[name] = predictor_for(self._auto.load(name), self._settings, self._report)
        return self._predictors[name]

    def _remember(self, part: Part, states: Array) -> None:
        if len(states) > KEPT_STEPS:
            part, states = Part._make(column[-KEPT_STEPS:] for column in part), states[-KEPT_STEPS:]
        self._history.append((part, states.copy()))
        self._kept += len(states)
        while self._kept - len(self._history[0][1]) >= KEPT_STEPS:
            self._kept -= len(self._history.popleft()[1])
