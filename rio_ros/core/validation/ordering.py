"""Puts samples in time order, bridges a clock that steps back, and breaks the stream at a gap, loop or seek."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rio_ros.core.report import Report
from rio_ros.core.samples import Samples

DROPOUT_S = 0.1  # a longer step either way is reported, and believed only if the next stamps confirm it
GAP_S = 0.6  # a longer step forward is not interpolated
OVERLAP_S = 0.5  # samples that come again from no further back are duplicates, not a seek
MAX_CLOCK_STEP_S = 10.0  # a longer step back is a loop or a seek
CONFIRMING = 3  # samples that must confirm a step
CATCH_UP = 0.8  # after a clock step, output stamps lose this many seconds a second until they meet the input's


class Ordering:
    """Its output is on a clock that does not step: see `Samples.clock_offset`."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._held: Samples | None = None  # from a step that is not yet confirmed
        self._restart()

    def _restart(self) -> None:
        self._history: deque[Samples] = deque()  # as they came, back to `MAX_CLOCK_STEP_S` or the last clock step
        self._first, self._latest = np.inf, -np.inf  # stamps
        self._offset = 0.0  # s, the sum of the clock's steps
        self._caught_up = -np.inf  # the time at which output stamps meet the input's again

    def push(self, samples: Samples, *, last: bool = False) -> Iterator[tuple[bool, Samples]]:
        """Stretches whose times never fall, each after whether the stream broke before it."""
        if self._held:
            samples, self._held = Samples.join([self._held, samples]), None
        if not len(samples):
            return
        time = samples.time
        if 0 < time[0] - self._latest <= DROPOUT_S:
            steps = time[1:] - time[:-1]
            if not len(steps) or (steps.min() > 0 and steps.max() <= DROPOUT_S):
                yield False, self._emit(samples)
                return
        yield from self._sort_out(samples, last)

    def _sort_out(self, samples: Samples, last: bool) -> Iterator[tuple[bool, Samples]]:
        stamps, latest, broke = samples.time.tolist(), self._latest, False
        rows: list[int] = []
        for row, stamp in enumerate(stamps):
            step = stamp - latest
            if not 0 <= step <= DROPOUT_S:
                following = stamps[row + 1 : row + 1 + CONFIRMING]
                if len(following) < CONFIRMING and not last and abs(step) > DROPOUT_S:
                    self._held = samples[row:]
                    break
                if not _confirmed(stamp, latest, following):
                    self._drop()
                    continue
                if 0 < step <= GAP_S:
                    self._report.say("dropout", f"Samples are missing for {step:.2f} s. Short gaps are interpolated.")
                else:
                    yield from self._flush(broke, samples, rows)
                    rows, broke = [], step > 0
                    if step < 0:
                        ahead = samples[row : row + 1 + CONFIRMING]
                        replayed = -step > MAX_CLOCK_STEP_S or stamp <= self._first or self._seen(ahead)
                        if replayed and -step <= OVERLAP_S:
                            self._drop()
                            continue
                        if broke := replayed:
                            self._restart()
                        else:
                            self._bridge(ahead)
            rows.append(row)
            latest = stamp
        yield from self._flush(broke, samples, rows)

    def _drop(self) -> None:
        self._report.say("out_of_order", "Samples with stamps out of order were dropped.", warning=True)

    def _seen(self, ahead: Samples) -> bool:
        """Whether one of these samples has come before. Constant readings prove nothing."""
        if (ahead.accel == ahead.accel[0]).all():
            return False
        for earlier in reversed(self._history):
            if earlier.time[0] <= ahead.time[-1]:
                rows = earlier.time.searchsorted(ahead.time).clip(max=len(earlier) - 1)
                if ((earlier.time[rows] == ahead.time) & (earlier.accel[rows] == ahead.accel).all(1)).any():
                    return True
                if earlier.time[0] <= ahead.time[0]:
                    break
        return False

    def _bridge(self, ahead: Samples) -> None:
        """Makes the first of these samples follow the latest by one period."""
        step = self._latest - ahead.time[0] + max((ahead.time[-1] - ahead.time[0]) / (len(ahead) - 1), 1e-4)
        self._caught_up = max(self._caught_up, self._latest + self._offset) + step / CATCH_UP
        self._offset += step
        self._history.clear()
        message = f"The clock stepped back by {step:.3g} s. The track goes on. Let the clock slew rather than step."
        self._report.say("clock_step", message, warning=True)

    def _flush(self, broke: bool, samples: Samples, rows: list[int]) -> Iterator[tuple[bool, Samples]]:
        if rows and len(stretch := self._without_repeats(samples[np.array(rows)])):
            yield broke, self._emit(stretch)

    def _emit(self, samples: Samples) -> Samples:
        self._first, self._latest = min(self._first, samples.time[0]), float(samples.time[-1])
        self._history.append(samples)
        while self._history[0].time[-1] < self._latest - MAX_CLOCK_STEP_S:
            self._history.popleft()
        if not self._offset:
            return samples
        time = samples.time + self._offset
        return replace(samples, time=time, clock_offset=self._offset - CATCH_UP * (self._caught_up - time).clip(0))

    def _without_repeats(self, samples: Samples) -> Samples:
        chain = Samples.join([self._history[-1][-1:], samples]) if self._history else samples
        repeats = np.flatnonzero(chain.time[1:] == chain.time[:-1]) + 1
        for readings in (chain.gyro, chain.accel):
            repeats = repeats[(readings[repeats] == readings[repeats - 1]).all(1)]
        if not len(repeats):
            return samples
        self._report.say("repeats", "Rows that repeat the one before, stamp and all, were dropped.", count=len(repeats))
        return samples[np.delete(np.arange(len(samples)), repeats - (len(chain) - len(samples)))]


def _confirmed(stamp: float, latest: float, following: list[float]) -> bool:
    """Whether the clock really went from `latest` to `stamp`, or this one sample is out of line."""
    if stamp < latest:
        if latest - stamp <= DROPOUT_S or not following:
            return False
        steps = np.diff([stamp, *following])
        return bool(steps.min() >= 0 and steps.max() <= DROPOUT_S) or max(following) < latest - MAX_CLOCK_STEP_S
    return min(following) > stamp - DROPOUT_S / 2 if following else stamp - latest <= GAP_S or latest == -np.inf
