"""Converts samples to SI units with gravity. In doubt, it holds a start-up buffer and detects the units again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.validation.ahrs import upward
from rio_ros.core.validation.refusal import Refusal
from rio_ros.core.validation.settings import InputSettings
from rio_ros.core.validation.startup_buffer import StartupBuffer
from rio_ros.core.validation.unit_detection import AMBIGUOUS_GYRO, FALSE_TILT, Detection, Units, detect_units
from rio_ros.core.validation.unit_monitor import UnitMonitor
from rio_ros.core.validation.vectors import length

HARMLESS_TURN = 0.15  # rad: if no more was misread before deg/s showed, a restart would cost more than it mends
MAX_WAITS = 3  # start-up buffers for which an ambiguous turn is held, in the hope of proof


class UnitConverter:
    def __init__(self, settings: InputSettings, report: Report) -> None:
        self._settings, self._report = settings, report
        self._monitor = UnitMonitor(settings)
        self._units = Units()  # as last emitted
        self._startup = StartupBuffer()
        self._undecided: list[Samples] = []
        self._holding = True
        self._begun = False
        self._rate = 0.0
        self._turned = 0.0  # rad emitted, counted only while that is harmless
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
                    yield self._emit(samples)
                    return
                if passed:
                    yield self._emit(samples[:passed])
                # Other faults must last another second. But a false quaternion looks right whenever all is still.
                if self._monitor.false_tilt:
                    yield self._refuse([FALSE_TILT])
                samples, self._holding = samples[passed:], True
            startup, samples = self._startup.fill(samples)
            if startup:
                yield from self._settle(startup)

    def finish(self) -> Iterator[Segment | Refusal]:
        """Detects the units of whatever is held, as nothing will follow it."""
        held = self._startup.drain()
        if held and len(held) > 0.8 * self._rate:
            yield from self._settle(held)
        elif held and self._begun and not self._undecided:
            # So few samples may not overturn anything, but neither are they used against their own evidence.
            detection = self._detect(held)
            if detection.units == self._units and not detection.faults:
                yield self._emit(held)
        if self._undecided:
            yield self._refuse([AMBIGUOUS_GYRO])

    def _detect(self, samples: Samples) -> Detection:
        return detect_units(samples, self._settings, self._monitor.detection)

    def _settle(self, startup: Samples) -> Iterator[Segment | Refusal]:
        detection = self._detect(startup)
        still_open = self._undecided and detection.units.gyro_unit == "rad/s" and not detection.gyro_proven
        faults = detection.faults or ([AMBIGUOUS_GYRO] if still_open else [])
        self._undecided.append(startup)
        if faults:
            if faults != [AMBIGUOUS_GYRO] or len(self._undecided) == MAX_WAITS:
                yield self._refuse(faults)
            return
        self._announce(detection.units)
        harmless = self._turned < HARMLESS_TURN and detection.units == replace(self._units, gyro_unit="deg/s")
        if self._begun and detection.units != self._units and not harmless:
            message = "Later samples showed that the readings must be read differently, so the filters start again."
            self._report.say("reread", message, warning=True)
            self._begun = False
        held, self._undecided = Samples.join(self._undecided), []
        self._units, self._holding = detection.units, False
        self._monitor.start(detection, self._rate)
        yield self._emit(held)

    def _refuse(self, faults: list[str]) -> Refusal:
        self._undecided, self._begun = [], False
        return Refusal(faults)

    def _announce(self, units: Units) -> None:
        if units.accel_unit != self._units.accel_unit == "m/s2":
            self._report.say("accel_unit", f"The acceleration is in g, so it is multiplied by {GRAVITY} to give m/s².")
        if units.gyro_unit != self._units.gyro_unit == "rad/s":
            self._report.say("gyro_unit", "The gyro is in deg/s, so it is converted to rad/s.")
        if units.gyro_unit != self._units.gyro_unit == "deg/s":
            self._report.retract("gyro_unit")
        if units.gravity_removed and not self._units.gravity_removed:
            message = (
                "The acceleration has no gravity in it, so gravity is restored from the quaternion. "
                f"That hides its unit, which is taken as {units.accel_unit}: if it is not, set accel_unit."
            )
            self._report.say("gravity", message)

    def _emit(self, samples: Samples) -> Segment:
        units = self._units
        if units.gyro_scale != 1 or units.accel_scale != 1 or units.gravity_removed:
            accel = samples.accel * units.accel_scale
            if units.gravity_removed:
                accel += GRAVITY * self._upward(samples)
            samples = replace(samples, gyro=samples.gyro * units.gyro_scale, accel=accel)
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
