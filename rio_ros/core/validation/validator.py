"""The checks, in order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.core.report import Report
from rio_ros.core.samples import CHUNK_SAMPLES, Samples, Segment
from rio_ros.core.validation.ahrs import AhrsCheck
from rio_ros.core.validation.mirrored import inverted
from rio_ros.core.validation.ordering import GAP_S, Ordering
from rio_ros.core.validation.range_check import RangeCheck
from rio_ros.core.validation.rate_monitor import RateMonitor
from rio_ros.core.validation.refusal import Refusal
from rio_ros.core.validation.sensors import SensorCheck
from rio_ros.core.validation.settings import INVERTIBLE, InputSettings
from rio_ros.core.validation.spikes import SpikeFilter
from rio_ros.core.validation.stamps import StampSource
from rio_ros.core.validation.startup_buffer import STARTUP_S
from rio_ros.core.validation.unit_conversion import UnitConverter
from rio_ros.core.validation.unit_detection import Detection, detect_units

TOO_SHORT = f"The samples never run for {STARTUP_S} s without a break of over {GAP_S} s. Record for longer or faster."


class Validator:
    """Corrects what the data proves, says so in `report`, and raises RioError for what it cannot use.

    The result does not depend on how the samples are chunked. A refusal leaves the validator usable: good samples
    from the refused call come out of the next, and good input afterwards begins a new segment.
    """

    def __init__(self, settings: InputSettings, report: Report) -> None:
        self._settings, self._report = settings, report
        self._stamps = StampSource(settings.stamps, report)
        self._range = RangeCheck(settings.ignore_covariance_flag, report)
        self._order = Ordering(report)
        self._rate = RateMonitor(report)
        self._units = UnitConverter(settings, report)
        self._sensors = SensorCheck(report)
        self._spikes: SpikeFilter
        self._ahrs: AhrsCheck | None = None  # None until samples have come through since the last break
        self._input: Samples | None = None  # the latest, for its columns
        self._latest: float | None = None  # the last time emitted
        self._refused = False
        self._ready: list[Segment] = []

    @property
    def inverted_axis(self) -> str:
        """The mirrored axis that has been found and is being negated, as `invert_axis` would name it."""
        return INVERTIBLE[self._sensors.signs]

    def push(self, samples: Samples) -> list[Segment]:
        if not len(samples):
            return []
        # In chunks, which bounds the work that a change of mind throws away.
        pieces = [samples] if len(samples) <= CHUNK_SAMPLES else samples.chunks()
        return self._collect(item for piece in pieces for item in self._check(self._own_copy(piece)))

    def finish(self) -> list[Segment]:
        """Whatever is still held, at the end of the input."""
        if self._input is None:
            return []
        segments = self._collect(self._check(self._input[:0], last=True), last=True)
        if self._latest is None and not self._refused:
            raise self._error(Refusal([TOO_SHORT]))
        return segments

    def _check(self, samples: Samples, last: bool = False) -> Iterator[Segment | Refusal]:
        samples = self._stamps.push(samples, last=last)
        if len(samples):
            samples, refusal = self._range.push(samples)
            if refusal:
                yield refusal
        for jumped, stretch in self._order.push(samples, last=last):
            yield from self._convert(self._rate.push(jumped, stretch))
        if last:
            yield from self._convert(self._rate.finish())
            yield from self._units.finish()
            if refusal := self._range.finish():
                yield refusal

    def _convert(self, paced: Iterable[Segment | Refusal]) -> Iterator[Segment | Refusal]:
        for item in paced:
            yield from self._units.push(item) if isinstance(item, Segment) else [item]

    def _clean(self, segment: Segment) -> None:
        samples = segment.samples
        if segment.begins:
            self._emit(self._sensors.finish())
            self._sensors.start(segment.rate)
            self._spikes, self._ahrs = SpikeFilter(segment.rate, self._report), None
            if self._latest is not None and self._latest - GAP_S / 2 <= samples.time[0] <= self._latest:
                samples = samples[samples.time > self._latest]  # a burst, spread back over the break
        if len(samples) and len(samples := self._spikes.push(samples)):
            self._emit(self._sensors.push(samples))

    def _emit(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            samples, begins, gap_s = segment.samples, None, 0.0
            if self._ahrs is None or segment.begins:
                self._ahrs = AhrsCheck(samples, segment.rate, self._report)
                begins, gap_s = self._beginning(float(samples.time[0]))
            orientation = self._ahrs.push(samples)
            valid = Samples(samples.time, samples.gyro, samples.accel, orientation, clock_offset=samples.clock_offset)
            self._ready.append(Segment(valid, segment.rate, begins, gap_s, segment.gyro_broken, segment.accel_broken))
            self._latest = float(samples.time[-1])

    def _beginning(self, time: float) -> tuple[Literal["track", "gap"], float]:
        """The checks only say that the stream broke. How, follows from the samples that have come through."""
        if self._latest is None:
            return "track", 0.0
        gap_s = time - self._latest
        if gap_s <= 0:
            message = f"The stamps jumped back by {-gap_s:.3g} s, so a new track begins."
            self._report.say("restart", message, warning=True)
            return "track", 0.0
        if gap_s > GAP_S:
            message = f"There is a gap of {gap_s:.3g} s. The motion in it is unknown, so the covariance grows."
            self._report.say("gap", message, warning=True)
        return "gap", gap_s

    def _collect(self, items: Iterable[Segment | Refusal], last: bool = False) -> list[Segment]:
        overdue, refusal = bool(self._ready), None
        for item in items:
            if isinstance(item, Segment):
                self._clean(item)
            else:
                refusal, self._refused = refusal or item, True
        if last:
            self._emit(self._sensors.finish())
        if refusal and not overdue:
            raise self._error(refusal)
        segments, self._ready = self._ready, []
        return segments

    def _error(self, refusal: Refusal) -> RioError:
        more = detect_units(refusal.samples, self._settings, Detection()).faults if refusal.samples else []
        return RioError(" ".join(filter(None, [*refusal.causes, *more, self._stamps.fault])))

    def _own_copy(self, samples: Samples) -> Samples:
        """In double precision. Samples are held across calls, and the caller may reuse its arrays."""
        copy = Samples(
            **{name: np.array(column, float, order="C") for name, column in vars(samples).items() if column is not None}
        )
        if self._settings.invert_accel:
            copy = replace(copy, accel=-copy.accel)
        self._input = copy
        return inverted(copy, self._settings.invert_axis)


def validate_all(samples: Samples, settings: InputSettings, report: Report) -> list[Segment]:
    """The segments of a whole recording."""
    validator = Validator(settings, report)
    return validator.push(samples) + validator.finish()
