"""Makes stamps rise strictly. Bursts are spread over the time in which they must have been measured."""

from dataclasses import replace

import numpy as np

from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.validation.ordering import GAP_S
from rio_ros.core.validation.rate import BURST_SPACING
from rio_ros.core.validation.startup_buffer import MAX_ROWS


class BurstSpreader:
    """For one unbroken stretch of samples."""

    def __init__(self, rate: float, report: Report) -> None:
        self._period, self._report = 1 / rate, report
        self._latest = -np.inf
        self._burst: Samples | None = None  # the latest burst, which may not be complete
        self.bursty = False

    def push(self, samples: Samples) -> Samples:
        if self.bursty:
            return self._spread(Samples.join([self._burst, samples]) if self._burst else samples, last=False)
        time, latest, self._latest = samples.time, self._latest, samples.time[-1]
        if time[0] > latest and not np.count_nonzero(time[1:] == time[:-1]):
            return samples
        rising = np.diff(time, prepend=latest) > 0
        message = "Samples with the same stamp as the one before were dropped."
        self._report.say("equal_stamps", message, count=int((~rising).sum()))
        return samples[rising]

    def finish(self) -> Samples | None:
        return self._spread(self._burst, last=True) if self._burst else None

    def _spread(self, samples: Samples, last: bool) -> Samples:
        time = samples.time
        ends = np.flatnonzero(time[1:] - time[:-1] > BURST_SPACING * self._period)
        whole = int(ends[-1]) + 1 if len(ends) else 0
        if last:
            ends, whole = np.array([len(time) - 1]), len(time)
        self._burst = samples[whole : whole + MAX_ROWS]
        if not whole:
            return samples[:0]
        if self._latest == -np.inf:  # reaches back no further than the break before it
            self._latest = time[ends[0]] - min((ends[0] + 1) * self._period, GAP_S / 2)
        # A burst's last sample waited least, so it keeps its stamp.
        even = np.interp(np.arange(whole), np.append(-1, ends), np.append(self._latest, time[ends]))
        rising = np.diff(even, prepend=self._latest) > 0  # fails only for what is left of a burst already emitted
        self._latest = even[-1]
        return replace(samples[:whole], time=even)[rising]
