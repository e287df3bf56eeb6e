"""Converts samples to SI units with gravity. Whenever it is in doubt, it holds a start-up buffer for a new verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.validation.monitor import Monitor
from rio_ros.core.validation.orientation import upward
from rio_ros.core.validation.refusal import Refusal
from rio_ros.core.validation.settings import InputSettings
from rio_ros.core.validation.startup_buffer import StartupBuffer
from rio_ros.core.validation.unit_detection import AMBIGUOUS_GYRO, FALSE_TILT, Reading, Verdict, judge
from rio_ros.core.validation.vectors import length

HARMLESS_TURN = 0.15  # rad: if no more was misread before deg/s showed, a restart would cost more than it mends
MOST_WAITS = 3  # start-up buffers for which an ambiguous turn is held, in the hope of proof


class Units:
    def __init__(self, settings: InputSettings, report: Report) -> None:
        self._settings, self._report = settings, report
        self._monitor = Monitor(settings, report)
        self._reading = Reading()  # as last handed on
        self._startup = StartupBuffer()
        self._undecided: list[Samples] = []
        self._holding = True
        self._begun = False
        self._rate = 0.0
        self._turned = 0.0  # rad handed on, counted only while that is harmless
        self._up = np.zeros(3)  # in the body frame, from the last usable quaternion

    def push(self, segment: Segment) -> Iterator[Segment | Refusal]:
        if segment.begins:
            yield from self.finish()
            self._rate, self._holding, self._begun = segment.rate, True, False
        samples = segment.samples
        while len(samples):
            if not self._holding:
                passed = self._monitor.push(samples)
                if passed is None:
                    yield self._hand_on(samples)
                    return
                if passed:
                    yield self._hand_on(samples[:passed])
                # Other faults must last another second. But a false quaternion looks right whenever all is still.
                if self._monitor.false_tilt:
                    yield self._refuse([FALSE_TILT])
                samples, self._holding = samples[passed:], True
            opening, samples = self._startup.fill(samples)
            if opening:
                yield from self._settle(opening)

    def finish(self) -> Iterator[Segment | Refusal]:
        """Gives a verdict on whatever is held, as nothing will follow it."""
        held = self._startup.drain()
        if held and len(held) > 0.8 * self._rate:
            yield from self._settle(held)
        elif held and self._begun and not self._undecided:
            # So few samples may not overturn anything, but neither are they used against their own evidence.
            verdict = self._judge(held)
            if verdict.reading == self._reading and not verdict.faults:
                yield self._hand_on(held)
        if self._undecided:
            yield self._refuse([AMBIGUOUS_GYRO])

    def _judge(self, samples: Samples) -> Verdict:
        return judge(samples, self._settings, self._monitor.verdict)

    def _settle(self, opening: Samples) -> Iterator[Segment | Refusal]:
        verdict = self._judge(opening)
        still_open = self._undecided and verdict.reading.gyro_unit == "rad/s" and not verdict.gyro_proven
        faults = verdict.faults or ([AMBIGUOUS_GYRO] if still_open else [])
        self._undecided.append(opening)
        if faults:
            if faults != [AMBIGUOUS_GYRO] or len(self._undecided) == MOST_WAITS:
                yield self._refuse(faults)
            return
        self._announce(verdict.reading)
        harmless = self._turned < HARMLESS_TURN and verdict.reading == replace(self._reading, gyro_unit="deg/s")
        if self._begun and verdict.reading != self._reading and not harmless:
            message = "Later samples showed that the readings must be read differently, so the filters start again."
            self._report.say("reread", message, warning=True)
            self._begun = False
        held, self._undecided = Samples.join(self._undecided), []
        self._reading, self._holding = verdict.reading, False
        self._monitor.start(verdict, self._rate)
        yield self._hand_on(held)

    def _refuse(self, faults: list[str]) -> Refusal:
        self._undecided, self._begun = [], False
        return Refusal(faults)

    def _announce(self, reading: Reading) -> None:
        if reading.accel_unit != self._reading.accel_unit == "m/s2":
            self._report.say("accel_unit", f"The acceleration is in g, so it is multiplied by {GRAVITY} to give m/s².")
        if reading.gyro_unit != self._reading.gyro_unit == "rad/s":
            self._report.say("gyro_unit", "The gyro is in deg/s, so it is converted to rad/s.")
        if reading.gravity_removed and not self._reading.gravity_removed:
            message = (
                "The acceleration has no gravity in it, so gravity is restored from the quaternion. "
                f"That hides its unit, which is taken as {reading.accel_unit}: if it is not, set accel_unit."
            )
            self._report.say("gravity", message)

    def _hand_on(self, samples: Samples) -> Segment:
        reading = self._reading
        if reading.gyro_scale != 1 or reading.accel_scale != 1 or reading.gravity_removed:
            accel = samples.accel * reading.accel_scale
            if reading.gravity_removed:
                accel += GRAVITY * self._upward(samples)
            samples = replace(samples, gyro=samples.gyro * reading.gyro_scale, accel=accel)
        if self._turned < HARMLESS_TURN:
            self._turned += length(samples.gyro).sum() / self._rate
        begun, self._begun = self._begun, True
        return Segment(samples, self._rate, None if begun else "gap")

    def _upward(self, samples: Samples) -> Array:
        """Up in the body frame, carried over the rows that have no usable quaternion."""
        up = np.vstack([self._up, upward(samples)])
        known = np.flatnonzero(np.isfinite(up[:, 0]))
        up = up[known[known.searchsorted(np.arange(1, len(up)), "right") - 1]]
        self._up = up[-1]
        return np.asarray(up)
