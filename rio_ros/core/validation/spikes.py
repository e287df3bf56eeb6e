"""Drops a few huge samples that come out of calm readings and leave no trace. Real impacts ring, or recur."""

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.validation.vectors import squared

LIVELY_ACCEL, LIVELY_GYRO = 25.0, 6.0  # m/s² and rad/s: walking seldom exceeds these
HUGE = 2.0  # times lively
IMPOSSIBLE = 12.0  # times lively: beyond the range of IMUs, so dropped however it comes
LONGEST_S, LONGEST_ROWS = 0.025, 5  # a spike lasts no longer than the greater of these
MOST_LIVELY = 0.05  # of the second before, apart from spikes


class Spikes:
    """For one unbroken stretch of samples."""

    def __init__(self, rate: float, report: Report) -> None:
        self._report = report
        self._longest, self._memory = max(LONGEST_ROWS, int(LONGEST_S * rate)), int(rate)
        self._seen = 0
        self._lively = np.array([-2 - self._memory])  # numbers of the recent samples that were lively, yet no spikes
        self._held: Samples | None = None  # huge samples whose end has not come

    def push(self, samples: Samples) -> Samples:
        if self._held:
            samples, self._held = Samples.join([self._held, samples]), None
        accel, gyro = squared(samples.accel), squared(samples.gyro)
        if accel.max() <= LIVELY_ACCEL**2 and gyro.max() <= LIVELY_GYRO**2:
            self._seen += len(accel)
            return samples
        size = np.sqrt(np.maximum(accel / LIVELY_ACCEL**2, gyro / LIVELY_GYRO**2))
        spike = self._find(size)
        undecided = int(np.argmin(np.append(spike[::-1], False)))
        if undecided:
            self._held = samples[-undecided:]
        decided = len(size) - undecided
        size, spike = size[:decided], spike[:decided]
        self._lively = np.append(self._lively, self._seen + np.flatnonzero((size > 1) & ~spike))[-self._memory :]
        self._seen += decided
        spike |= size > IMPOSSIBLE
        if not spike.any():
            return samples[:decided]
        self._report.say("spikes", "Spikes in the readings were dropped.", warning=True, count=int(spike.sum()))
        return samples[:decided][~spike]

    def _find(self, size: Array) -> Array:
        """Which samples are spikes, if calm follows the last of them."""
        spike = np.zeros(len(size), bool)
        edges = np.flatnonzero(np.diff(size > 1, prepend=False, append=False)).tolist()
        lively, huge = self._lively.tolist(), (size > HUGE).tolist()
        most = max(1, int(MOST_LIVELY * self._memory))
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            first = self._seen + start
            calm = lively[-1] < first - 1 and (len(lively) <= most or lively[-most - 1] < first - self._memory)
            if calm and end - start <= self._longest and all(huge[start:end]):
                spike[start:end] = True
            else:
                lively.extend(range(first, self._seen + end))
        return spike
