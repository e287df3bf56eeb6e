"""Samples in, states out."""

from dataclasses import replace

from rio_ros.core.adaptation import TALLY, Adapter
from rio_ros.core.arrays import Array
from rio_ros.core.inference.uncertainty import Uncertainty
from rio_ros.core.integration import Integrator
from rio_ros.core.model import Model
from rio_ros.core.online_learning import OnlineLearner
from rio_ros.core.preprocessing.front_end import FrontEnd, Pieces
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.settings import Settings
from rio_ros.core.states import joined
from rio_ros.core.tether import Tether


class Odometer:
    """Check and level, predict while adapting, calibrate, integrate. Results are arrays of `STATE`."""

    def __init__(self, model: Model, settings: Settings | None = None) -> None:
        self.model, self.settings, self.report = model, settings or Settings(), Report()
        self.teacher: OnlineLearner | None = None  # set before the first sample, if at all
        self._adapter, self._track = Adapter(model, self.settings, self.report), -1
        self.reset()

    def push(self, samples: Samples) -> Array:
        """Take any number of samples, and return the states that they complete."""
        return self._follow(self._front_end.push(samples, self._adapter.looks_ahead))

    def finish(self) -> Array:
        """The states that were still held back when the input ended."""
        return self._follow(self._front_end.finish(self._adapter.looks_ahead))

    def _follow(self, pieces: Pieces) -> Array:
        states = []
        for segment, steps in pieces:
            if steps is None:
                self._begin(segment)
            else:
                parts = self.teacher.beats(steps) if self.teacher else [steps]
                states += [self._estimate(segment, part) for part in parts]
        return joined(states)

    def _estimate(self, segment: Segment, steps: Steps) -> Array:
        prediction, tally = self._adapter.push(steps.tokens)
        estimates = self._uncertainty.push(prediction, steps.at_rest)
        if self._uncertainty.calibration.stays_level:
            estimates.velocity[:, 2] = self._tether.restrain(estimates.velocity[:, 2], estimates.held)
        states = self._integrator.push(segment, steps, estimates)
        states["track"] = self._track
        for name, column in zip(TALLY, tally.T, strict=True):
            states[name] = column
        if self.teacher and (update := self.teacher.push(steps, prediction)):
            self.model, self._uncertainty.calibration = update.model, update.model.calibration
            self._adapter.start_from(update.model)
            self._integrator.heading.learn(update.gyro_bias)
        return states

    def _begin(self, segment: Segment) -> None:
        if segment.begins == "track":
            self._track += 1
            self._uncertainty = Uncertainty(self.model.calibration, self.report)
            self._integrator, self._tether = Integrator(self.report), Tether()
            self._adapter.restore()
        else:
            self._integrator.bridge(segment.gap_s)
        self._adapter.restart()
        if self.teacher:
            self.teacher.restart()

    def reset(self) -> None:
        """The next sample starts a new track at the origin."""
        self._front_end = FrontEnd(self.settings, self.report)

    def set_adaptation(self, mode: str) -> None:
        """Each mode starts from the trained or taught weights."""
        self.settings = replace(self.settings, adaptation=mode)
        self._adapter.switch(mode)

    def adapted_model(self) -> Model:
        return self._adapter.adapted_model

    @property
    def samples_wanted(self) -> int:
        """About how many more samples complete the next state."""
        return self._front_end.samples_wanted


def replay(odometer: Odometer, samples: Samples) -> Array:
    """The states of a whole recording."""
    return joined([*map(odometer.push, samples.chunks()), odometer.finish()])
