"""Settles the rate after each break, and again whenever it seems to have changed."""

from collections.abc import Iterator

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.validation.bursts import BurstSpreader
from rio_ros.core.validation.ordering import GAP_S
from rio_ros.core.validation.rate import ADVISED_HZ, TOLERANCE, is_bursty, measure_rate, rate_faults, stale_faults
from rio_ros.core.validation.refusal import Refusal
from rio_ros.core.validation.startup_buffer import STARTUP_S, StartupBuffer

WINDOW_S = 2.0  # how often the rate is measured again
CHANGE = 1.4  # a rate that differs by this factor needs new filters
MAX_BAD_BUFFERS = 3  # start-up buffers for which a rate that was good may be bad, as on a radio link
ENOUGH_ROWS = 100  # to refuse the rate of a fragment
LONE_SAMPLES = 5  # this many in a row, each between two gaps, are a very low rate


class RateMonitor:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._startup = StartupBuffer()
        self._spreader: BurstSpreader | None = None  # None until the stretch since the last break has begun
        self._begun = False
        self._rate = 0.0
        self._window: list[Array] = []  # stamps since the rate was last measured; empty while it is in doubt
        self._window_rows = 0  # how many those are
        self._bad_buffers = 0
        self._lone: list[Samples] = []

    def push(self, jumped: bool, samples: Samples) -> Iterator[Segment | Refusal]:
        if jumped:
            yield from self.finish()
        while len(samples):
            if self._window:
                steady = self._monitor(samples.time)
                if steady is None:
                    yield from self._emit(samples)
                    return
                yield from self._emit(samples[:steady])
                samples = samples[steady:]
            startup, samples = self._startup.fill(samples)
            if startup:
                yield from self._settle(startup)

    def finish(self) -> Iterator[Segment | Refusal]:
        """Ends the current stretch."""
        held = self._startup.drain()
        if held and self._spreader:
            yield from self._emit(held)
        elif held:
            yield from self._drop(held)
        yield from self._break()

    def _drop(self, fragment: Samples) -> Iterator[Refusal]:
        """A stretch too short to use. Rates far outside the limits give nothing else."""
        message = f"Stretches of less than {STARTUP_S} s between breaks were dropped, as no filter settles on them."
        self._report.say("fragments", message, warning=True, count=len(fragment))
        self._lone = [*self._lone, fragment] if len(fragment) == 1 else []
        if len(self._lone) == LONE_SAMPLES:
            lone, self._lone = Samples.join(self._lone), []
            if np.diff(lone.time).min() > GAP_S:
                yield Refusal(rate_faults(lone.time), lone)
        elif not self._rate and len(fragment) > ENOUGH_ROWS and (faults := rate_faults(fragment.time)):
            yield Refusal(faults, fragment)

    def _break(self) -> Iterator[Segment]:
        if self._spreader and (burst := self._spreader.finish()):
            yield Segment(burst, self._rate, None if self._begun else "gap")
        self._spreader, self._window, self._begun = None, [], False

    def _settle(self, startup: Samples) -> Iterator[Segment | Refusal]:
        self._lone = []
        faults = rate_faults(startup.time) or stale_faults(startup)
        self._bad_buffers = self._bad_buffers + 1 if faults else 0
        if faults and self._rate and self._bad_buffers <= MAX_BAD_BUFFERS:
            self._spreader = self._spreader or BurstSpreader(self._rate, self._report)
            yield from self._emit(startup)
            return
        if faults:
            yield from self._break()
            yield Refusal(faults, startup)
            return
        rate = measure_rate(startup.time)
        if self._spreader and self._differs(rate):
            message = f"The sample rate changed from {self._rate:.0f} to {rate:.0f} Hz, so the filters start again."
            self._report.say("rate_change", message, warning=True)
            yield from self._break()
        if not self._spreader:
            news = not self._rate or self._differs(rate)
            self._spreader, self._rate = BurstSpreader(rate, self._report), rate
            if news and rate < ADVISED_HZ * (1 - TOLERANCE):
                message = f"The sample rate is only {rate:.0f} Hz, which costs accuracy. Raise it to 100 Hz if you can."
                self._report.say("low_rate", message, warning=True)
        if not self._spreader.bursty and is_bursty(startup.time):
            self._spreader.bursty = True
            self._report.say("bursts", "The stamps come in bursts, so they are spaced out evenly.")
        self._window, self._window_rows = [startup.time[-1:]], 0
        yield from self._emit(startup)

    def _emit(self, samples: Samples) -> Iterator[Segment]:
        if self._spreader and len(samples) and len(spaced := self._spreader.push(samples)):
            begun, self._begun = self._begun, True
            yield Segment(spaced, self._rate, None if begun else "gap")

    def _monitor(self, time: Array) -> int | None:
        """How many samples pass before the rate falls into doubt. None if all do."""
        done = 0
        while True:
            room = int(2 * WINDOW_S * self._rate) - self._window_rows  # ends the window when stamps stand still
            end = min(int(time.searchsorted(self._window[0][0] + WINDOW_S)) + 1, done + room)
            self._window.append(time[done:end])
            if end > len(time):
                self._window_rows += len(time) - done
                return None
            window, self._window_rows, done = np.concatenate(self._window), 0, end
            self._window = [window[-1:]] if self._steady(window) else []
            if not self._window:
                return done

    def _steady(self, time: Array) -> bool:
        if self._spreader and not self._spreader.bursty and is_bursty(time):
            return False
        if abs((time[-1] - time[0]) * self._rate / (len(time) - 1) - 1) < TOLERANCE / 2:
            return True
        return not rate_faults(time) and not self._differs(measure_rate(time))

    def _differs(self, rate: float) -> bool:
        return not 1 / CHANGE < rate / self._rate < CHANGE
