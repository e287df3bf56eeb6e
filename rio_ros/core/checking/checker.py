"""The checks, in order."""

import numpy as np

from rio_ros.core.checking.settings import InputSettings
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment


class Checker:
    def __init__(self, settings: InputSettings, report: Report) -> None:
        self._held: list[Samples] = []
        self._latest = -np.inf
        self._rate = 0.0

    def push(self, samples: Samples) -> list[Segment]:
        samples = Samples(samples.time, samples.gyro, samples.accel)
        samples = samples[np.isfinite(samples.time + samples.gyro.sum(1) + samples.accel.sum(1))]
        latest = np.maximum.accumulate(np.r_[self._latest, samples.time])
        samples, self._latest = samples[samples.time > latest[:-1]], latest[-1]
        if not len(samples):
            return []
        if self._rate:
            return [Segment(samples, self._rate)]
        self._held.append(samples)
        return self.finish() if self._latest - self._held[0].time[0] >= 1 else []

    def finish(self) -> list[Segment]:
        if sum(map(len, self._held)) < 2:
            return []
        samples, self._held = Samples.join(self._held), []
        count = min(len(samples) - 1, int(np.searchsorted(samples.time, samples.time[0] + 1)))
        self._rate = float(count / (samples.time[count] - samples.time[0]))
        return [Segment(samples, self._rate, "track")]
