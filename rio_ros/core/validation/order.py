"""Puts samples in time order, and breaks the stream where its clock leaps."""

from collections.abc import Iterator

import numpy as np

from rio_ros.core.report import Report
from rio_ros.core.samples import Samples

DROPOUT_S = 0.1  # a longer step is reported, and believed only if the next stamps bear it out
GAP_S = 0.5  # a longer step is not interpolated, and a longer step back means that the input started over
WITNESSES = 3  # samples that must bear a step out


class Order:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._previous: Samples | None = None  # ends with the last sample handed on
        self._held: Samples | None = None  # from a step that awaits its witnesses

    def push(self, samples: Samples, *, last: bool = False) -> Iterator[tuple[bool, Samples]]:
        """Stretches whose stamps never fall, each after whether the clock leapt before it."""
        if self._held:
            samples, self._held = Samples.join([self._held, samples]), None
        if not len(samples):
            return
        time = samples.time
        if self._previous is not None and 0 < time[0] - self._previous.time[-1] <= DROPOUT_S:
            steps = time[1:] - time[:-1]
            if not len(steps) or (steps.min() > 0 and steps.max() <= DROPOUT_S):
                self._previous = samples
                yield False, samples
                return
        for leapt, rows in self._sort_out(samples, last):
            if rows and len(stretch := self._without_repeats(samples[np.array(rows)])):
                self._previous = stretch
                yield leapt, stretch

    def _sort_out(self, samples: Samples, last: bool) -> list[tuple[bool, list[int]]]:
        stamps = samples.time.tolist()
        latest = -np.inf if self._previous is None else float(self._previous.time[-1])
        rows: list[int] = []
        stretches: list[tuple[bool, list[int]]] = [(False, rows)]
        for row, stamp in enumerate(stamps):
            step = stamp - latest
            if not 0 <= step <= DROPOUT_S:
                witnesses = stamps[row + 1 : row + 1 + WITNESSES]
                if len(witnesses) < WITNESSES and not last and not -GAP_S <= step < 0:
                    self._held = samples[row:]
                    break
                if not _borne_out(stamp, latest, witnesses):
                    self._report.say("out_of_order", "Samples with stamps out of order were dropped.", warning=True)
                    continue
                if abs(step) > GAP_S:
                    rows = []
                    stretches.append((True, rows))
                else:
                    self._report.say("dropout", f"Samples are missing for {step:.2f} s. Short gaps are interpolated.")
            rows.append(row)
            latest = stamp
        return stretches

    def _without_repeats(self, samples: Samples) -> Samples:
        chain = samples if self._previous is None else Samples.join([self._previous[-1:], samples])
        repeats = np.flatnonzero(chain.time[1:] == chain.time[:-1]) + 1
        for readings in (chain.gyro, chain.accel):
            repeats = repeats[(readings[repeats] == readings[repeats - 1]).all(1)]
        if not len(repeats):
            return samples
        self._report.say("repeats", "Rows that repeat the one before, stamp and all, were dropped.", count=len(repeats))
        return samples[np.delete(np.arange(len(samples)), repeats - (len(chain) - len(samples)))]


def _borne_out(stamp: float, latest: float, witnesses: list[float]) -> bool:
    """Whether the clock really went from `latest` to `stamp`, or this one sample is out of line."""
    if stamp < latest:
        return stamp - latest < -GAP_S and bool(witnesses) and max(witnesses) < latest - GAP_S / 2
    return min(witnesses) > stamp - DROPOUT_S / 2 if witnesses else stamp - latest <= GAP_S or latest == -np.inf
