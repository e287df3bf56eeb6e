"""Drops a few huge samples that come out of calm readings and leave no trace. Real impacts ring, or recur."""

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.validation.vectors import squared

ACTIVE_ACCEL, ACTIVE_GYRO = 25.0, 6.0  # m/s² and rad/s: walking seldom exceeds these
HUGE = 2.0  # times active
RINGING = 0.8  # times active: the sample after a real impact is still above this
IMPOSSIBLE = 12.0  # times active: beyond the range of IMUs, so dropped however it comes
LONGEST_S, LONGEST_ROWS = 0.025, 5  # a spike lasts no longer than the greater of these
MAX_ACTIVE = 0.05  # of the second before, apart from spikes


class SpikeFilter:
    """For one unbroken stretch of samples."""

    def __init__(self, rate: float, report: Report) -> None:
        self._report = report
        self._longest, self._memory = max(LONGEST_ROWS, int(LONGEST_S * rate)), int(rate)
        self._seen = 0
        self._active = np.array([-2 - self._memory])  # numbers of the recent samples that were active, yet no spikes
        self._held: Samples | None = None  # huge samples whose end has not come

    def push(self, samples: Samples) -> Samples:
        if self._held:
            samples, self._held = Samples.join([self._held, samples]), None
        accel, gyro = squared(samples.accel), squared(samples.gyro)
        if accel.max() <= ACTIVE_ACCEL**2 and gyro.max() <= ACTIVE_GYRO**2:
            self._seen += len(accel)
            return samples
        size = np.sqrt(np.maximum(accel / ACTIVE_ACCEL**2, gyro / ACTIVE_GYRO**2))
        spike = self._find(size)
        undecided = int(np.argmin(np.append(spike[::-1], False)))
        if undecided:
            self._held = samples[-undecided:]
        decided = len(size) - undecided
        size, spike = size[:decided], spike[:decided]
        self._active = np.append(self._active, self._seen + np.flatnonzero((size > 1) & ~spike))[-self._memory :]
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
        active, huge = self._active.tolist(), (size > HUGE).tolist()
        most = max(1, int(MAX_ACTIVE * self._memory))
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            first = self._seen + start
            calm = active[-1] < first - 1 and (len(active) <= most or active[-most - 1] < first - self._memory)
            rings = end < len(size) and size[end] > RINGING
            if calm and not rings and end - start <= self._longest and all(huge[start:end]):
                spike[start:end] = True
            else:
                active.extend(range(first, self._seen + end))
        return spike
