"""Samples in, states out."""

from collections.abc import Iterator
from dataclasses import replace

from rio_ros.core.adaptation import TALLY, Adapter, Lookahead
from rio_ros.core.arrays import Array
from rio_ros.core.checking import Checker
from rio_ros.core.hacf import Aligner, Steps
from rio_ros.core.integration import Integrator
from rio_ros.core.lessons import Lesson, Tutor
from rio_ros.core.model import Model
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.settings import LOOKS_AHEAD, Settings
from rio_ros.core.states import joined
from rio_ros.core.uncertainty import Uncertainty

REPLAY_CHUNK = 20_000  # samples
NOTHING_TO_LEARN = "This model is equivariant already, so the paper's adaptation changes nothing. Try causal."


class Odometer:
    """Check, level, predict while adapting, calibrate, integrate. Results are arrays of `STATE`."""

    def __init__(self, model: Model, settings: Settings | None = None) -> None:
        self.model, self.settings, self.report = model, settings or Settings(), Report()
        self._adapter = Adapter(model, self.settings.adaptation)
        self.teacher: Tutor | None = None  # set before the first sample, if at all
        self._track = -1
        if self.settings.adaptation == "paper" and model.network.equivariant:
            self.report.say("paper", NOTHING_TO_LEARN)
        self.reset()

    def push(self, samples: Samples) -> Array:
        """Take any number of samples, and return the states that they complete."""
        return joined([states for segment in self._checker.push(samples) for states in self._follow(segment)])

    def finish(self) -> Array:
        """The states that were still held back when the input ended."""
        return joined(
            [states for segment in self._checker.finish() for states in self._follow(segment)] + self._flush()
        )

    def reset(self) -> None:
        """The next sample starts a new track at the origin."""
        self._checker, self._lookahead = Checker(self.settings, self.report), Lookahead()
        self._aligner: Aligner | None = None

    def set_adaptation(self, mode: str) -> None:
        """Each mode starts from the trained or taught weights."""
        if mode != self.settings.adaptation:
            self.settings, self._adapter.mode = replace(self.settings, adaptation=mode), mode
            self._adapter.restore()

    def adapted_model(self) -> Model:
        return self._adapter.adapted_model

    @property
    def samples_wanted(self) -> int:
        """About how many more samples complete the next state."""
        return self._aligner.resampler.samples_wanted if self._aligner else 1

    def _follow(self, segment: Segment) -> list[Array]:
        looks_ahead = self.settings.adaptation in LOOKS_AHEAD
        earlier = self._flush() if segment.begins or not looks_ahead else []
        if segment.begins or self._aligner is None:
            self._aligner = self._begin(segment)
        steps = self._aligner.push(segment)
        ready = self._lookahead.push(segment, steps) if looks_ahead else [(segment, steps)] if steps else []
        return earlier + [states for part in ready for states in self._estimate(*part)]

    def _begin(self, segment: Segment) -> Aligner:
        if segment.begins == "track":
            self._track += 1
            self._uncertainty = Uncertainty(self.model.calibration, self.report)
            self._integrator = Integrator(self.report)
            self._adapter.restore()
        else:
            self._integrator.bridge(segment.gap_s)
        self._adapter.restart()
        if self.teacher:
            self.teacher.restart()
        return Aligner(segment)

    def _estimate(self, segment: Segment, waiting: Steps) -> Iterator[Array]:
        while len(waiting):
            count = self.teacher.steps_wanted if self.teacher else len(waiting)
            steps, waiting = waiting[:count], waiting[count:]
            belief, tally = self._adapter.push(steps.tokens)
            states = self._integrator.push(segment, steps, self._uncertainty.push(belief, steps.at_rest))
            states["track"] = self._track
            for name, column in zip(TALLY, tally.T, strict=True):
                states[name] = column
            if self.teacher and (lesson := self.teacher.push(steps, belief)):
                self._learn(lesson)
            yield states

    def _learn(self, lesson: Lesson) -> None:
        self.model, self._uncertainty.calibration = lesson.model, lesson.model.calibration
        self._adapter.start_from(lesson.model)
        if lesson.gyro_bias:
            self._integrator.heading.taught_bias = lesson.gyro_bias

    def _flush(self) -> list[Array]:
        return [states for part in self._lookahead.flush() for states in self._estimate(*part)]


def replay(odometer: Odometer, samples: Samples) -> Array:
    """The states of a whole recording."""
    parts = [odometer.push(samples[start : start + REPLAY_CHUNK]) for start in range(0, len(samples), REPLAY_CHUNK)]
    return joined([*parts, odometer.finish()])
