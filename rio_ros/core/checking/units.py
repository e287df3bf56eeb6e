"""Converts samples to SI units with gravity, and keeps watch for evidence that it reads them wrongly."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.checking.blocks import Blocks
from rio_ros.core.checking.evidence import (
    ACCEL_SCALES,
    AMBIGUOUS_GYRO,
    BEYOND_RANGE,
    FAST,
    GRAVITY_BAND,
    GYRO_SCALES,
    Reading,
    Verdict,
    judge,
)
from rio_ros.core.checking.opening import Opening
from rio_ros.core.checking.order import Break
from rio_ros.core.checking.orientation import upward
from rio_ros.core.checking.refusal import Refusal
from rio_ros.core.checking.vectors import length
from rio_ros.core.checking.settings import InputSettings
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment

ALARMS = (4.0, 8.0, 16.0, 32.0)  # gyro values that hold the samples back, once each, while rad/s is only presumed
HARMLESS = 0.5  # rad/s: a block that turns more slowly on average cannot show the gyro's unit
MOST_WAITS = 3  # start-up buffers for which an ambiguous turn is held, in the hope of proof


class Units:
    def __init__(self, settings: InputSettings, report: Report) -> None:
        self._settings, self._report = settings, report
        self._verdict: Verdict | None = None  # the latest without faults
        self._reading = Reading()  # as last handed on
        self._opening = Opening()
        self._undecided: list[Samples] = []
        self._blocks: Blocks | None = None  # None while samples are held for a verdict
        self._begins: Break = "track"
        self._rate = 0.0
        self._alarms = list(ALARMS)
        self._vouched = HARMLESS  # the mean turn rate up to which blocks need no closer look
        self._up = np.zeros(3)  # in the body frame, from the last usable quaternion

    def push(self, segment: Segment) -> Iterator[Segment | Refusal]:
        if segment.begins:
            yield from self.finish()
            self._begins = "track" if self._begins == "track" else segment.begins
            self._rate, self._blocks = segment.rate, None
        samples = segment.samples
        while len(samples):
            if self._blocks:
                trusted = self._watch(samples, self._blocks)
                if trusted is None:
                    yield self._hand_on(samples)
                    return
                if trusted:
                    yield self._hand_on(samples[:trusted])
                samples, self._blocks = samples[trusted:], None
            opening, samples = self._opening.fill(samples)
            if opening:
                yield from self._settle(opening)

    def finish(self) -> Iterator[Segment | Refusal]:
        """Gives a verdict on whatever is held, as nothing will follow it."""
        held = self._opening.drain()
        if self._undecided:
            yield self._refuse([AMBIGUOUS_GYRO])
        elif held and (self._begins or self._verdict is None):
            yield from self._settle(held, last=True) if len(held) > 0.8 * self._rate else ()
        elif held and self._verdict and self._verdict.reading == self._reading:
            verdict = judge(held, self._settings, self._verdict)
            # Less than a second may not overturn anything, but neither is it used against its own evidence.
            if verdict.reading == self._reading and not verdict.faults:
                yield self._hand_on(held)

    def _settle(self, opening: Samples, last: bool = False) -> Iterator[Segment | Refusal]:
        verdict = judge(opening, self._settings, self._verdict)
        turned_less = self._undecided and verdict.reading.gyro_unit == "rad/s" and not verdict.gyro_proven
        faults = verdict.faults or ([AMBIGUOUS_GYRO] if turned_less else [])
        self._undecided.append(opening)
        if faults == [AMBIGUOUS_GYRO] and len(self._undecided) < MOST_WAITS and not last:
            return
        if faults:
            yield self._refuse(faults)
            return
        if verdict.reading != self._reading and not self._begins:
            self._begins = "gap"
            message = "Later samples showed that the readings must be read differently, so the filters start again."
            self._report.say("reread", message, warning=True)
        self._announce(verdict.reading)
        self._verdict, self._reading, self._blocks = verdict, verdict.reading, Blocks(self._rate)
        held, self._undecided = Samples.join(self._undecided), []
        yield self._hand_on(held)

    def _refuse(self, faults: list[str]) -> Refusal:
        self._undecided, self._begins = [], self._begins or "gap"
        return Refusal(faults)

    def _announce(self, reading: Reading) -> None:
        if reading.accel_unit != self._reading.accel_unit == "m/s2":
            self._report.say("accel_unit", f"The acceleration is in g, so it is multiplied by {GRAVITY} to give m/s².")
        if reading.gyro_unit != self._reading.gyro_unit == "rad/s":
            self._report.say("gyro_unit", "The gyro is in deg/s, so it is converted to rad/s.")
        if reading.gravity_removed and not self._reading.gravity_removed:
            message = f"The acceleration (taken as {reading.accel_unit}) has no gravity, so the quaternion restores it."
            self._report.say("gravity", message)

    def _watch(self, samples: Samples, blocks: Blocks) -> int | None:
        """How many samples pass before the present reading falls into doubt. None if all do."""
        presumed = self._reading.gyro_unit == "rad/s" and not (self._verdict and self._verdict.gyro_proven)
        alarm = None
        if presumed and self._alarms and abs(samples.gyro).max() > self._alarms[0]:
            alarm = int((abs(samples.gyro) > self._alarms[0]).any(1).argmax())
        start = -blocks.waiting
        if whole := blocks.push(samples if alarm is None else samples[:alarm]):
            for first, speed in self._doubtful(whole, blocks.size, presumed):
                verdict = judge(whole[first : first + blocks.size], self._settings, self._verdict)
                self._verdict = self._verdict if verdict.faults else verdict
                if verdict.faults or verdict.reading != self._reading:
                    return start + first + blocks.size
                self._vouched = min(max(self._vouched, 1.1 * speed), FAST / 2)
        if alarm is None or (self._verdict and self._verdict.gyro_proven):
            return None if alarm is None else self._watch(samples[alarm:], blocks)
        self._alarms.pop(0)
        return alarm

    def _doubtful(self, whole: Samples, size: int, presumed: bool) -> Iterator[tuple[int, float]]:
        """The first row and the mean turn rate of each block that deserves a verdict."""
        gyro_scale, accel_scale = self._scales()
        accel = length(np.einsum("bni->bi", whole.accel.reshape(-1, size, 3))) * accel_scale / size
        speeds = length(whole.gyro).reshape(-1, size).mean(1)
        for block, (mean, speed) in enumerate(zip(accel.tolist(), speeds.tolist(), strict=True)):
            unproven = presumed and speed > self._vouched and not (self._verdict and self._verdict.gyro_proven)
            plausible = GRAVITY_BAND[0] < mean < GRAVITY_BAND[1] and speed * gyro_scale < BEYOND_RANGE
            if unproven or self._reading.gravity_removed or not plausible:
                yield block * size, speed

    def _scales(self) -> tuple[float, float]:
        return GYRO_SCALES[self._reading.gyro_unit], ACCEL_SCALES[self._reading.accel_unit]

    def _hand_on(self, samples: Samples) -> Segment:
        if self._scales() != (1, 1) or self._reading.gravity_removed:
            gyro_scale, accel_scale = self._scales()
            accel = samples.accel * accel_scale
            if self._reading.gravity_removed:
                accel += GRAVITY * self._upward(samples)
            samples = replace(samples, gyro=samples.gyro * gyro_scale, accel=accel)
        begins, self._begins = self._begins, None
        return Segment(samples, self._rate, begins)

    def _upward(self, samples: Samples) -> Array:
        """Up in the body frame, carried over the rows that have no usable quaternion."""
        up = np.vstack([self._up, upward(samples)])
        known = np.flatnonzero(np.isfinite(up[:, 0]))
        up = up[known[known.searchsorted(np.arange(1, len(up)), "right") - 1]]
        self._up = up[-1]
        return np.asarray(up)
