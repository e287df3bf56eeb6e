"""Samples in, states out."""

from dataclasses import replace

import numpy as np

from rio_ros.core.adaptation import Adapter
from rio_ros.core.arrays import Array
from rio_ros.core.checking import Checker
from rio_ros.core.hacf import Aligner
from rio_ros.core.integration import Integrator
from rio_ros.core.model import Model
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.settings import Settings
from rio_ros.core.states import STATE
from rio_ros.core.uncertainty import Uncertainty

REPLAY_CHUNK = 20_000  # samples


class Odometer:
    def __init__(self, model: Model, settings: Settings | None = None) -> None:
        self.model, self.settings, self.report = model, settings or Settings(), Report()
        self._adapter = Adapter(model, self.settings.adaptation)
        self._track = -1
        self.reset()

    def push(self, samples: Samples) -> Array:
        return self._follow(self._checker.push(samples))

    def finish(self) -> Array:
        return self._follow(self._checker.finish())

    def reset(self) -> None:
        self._checker = Checker(self.settings, self.report)
        self._aligner = None

    def set_adaptation(self, mode: str) -> None:
        self.settings = replace(self.settings, adaptation=mode)

    def adapted_model(self) -> Model:
        return replace(self.model, network=self._adapter.network)

    @property
    def samples_wanted(self) -> int:
        return self._aligner.resampler.samples_wanted if self._aligner else 1

    def _follow(self, segments: list[Segment]) -> Array:
        parts = []
        for segment in segments:
            if segment.begins == "track":
                self._track += 1
                self._integrator = Integrator(self.report)
                self._uncertainty = Uncertainty(self.model.calibration, self.report)
            elif segment.begins == "gap":
                self._integrator.bridge(segment.gap_s)
            if segment.begins:
                self._aligner = Aligner(segment)
                self._adapter.restart()
            if (steps := self._aligner.push(segment)) is not None:
                estimates = self._uncertainty.push(*self._adapter.push(steps), steps.at_rest)
                parts.append(self._integrator.push(segment, steps, estimates))
                parts[-1]["track"] = self._track
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, STATE), *parts])


def replay(odometer: Odometer, samples: Samples) -> Array:
    """The states of a whole recording."""
    parts = [odometer.push(samples[start : start + REPLAY_CHUNK]) for start in range(0, len(samples), REPLAY_CHUNK)]
    return np.concatenate([*parts, odometer.finish()])
