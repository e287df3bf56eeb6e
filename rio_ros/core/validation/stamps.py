"""Chooses the clock: header stamps, or receive times where those stand still."""

from dataclasses import replace

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples

TIMEOUT_S = 0.5  # of receive time; longer than any burst of equal stamps
MAX_ROWS = 1000


class StampSource:
    def __init__(self, choice: str, report: Report) -> None:
        self._report = report
        self._choice = choice  # "auto" becomes one of the others, or "unset": receive times for stamps of zero
        self._held: Samples | None = None
        self.fault = ""  # what was wrong with the header stamps, for refusals

    def push(self, samples: Samples, *, last: bool = False) -> Samples:
        if self._choice == "auto":
            samples = Samples.join([self._held, samples]) if self._held else samples
            self._held = None
            if len(samples) and not self._decide(samples, last):
                self._held = samples
                return samples[:0]
        if self._choice in ("header", "auto") or not len(samples):
            return samples
        if samples.receive_time is None:
            raise RioError("This input has no receive times. Set stamps to auto.")
        replaced = (np.nan_to_num(samples.time) == 0) | (self._choice == "receive")
        if self.fault and replaced.any():
            self._report.say("stamps", self.fault, warning=True, count=int(replaced.sum()))
        return replace(samples, time=np.where(replaced, samples.receive_time, samples.time))

    def _decide(self, samples: Samples, last: bool) -> bool:
        """Whether the first samples settle the choice."""
        if samples.receive_time is None:
            self._choice = "header"
            return True
        waited = np.flatnonzero(samples.receive_time[:MAX_ROWS] > samples.receive_time[0] + TIMEOUT_S)
        first = samples[: int(waited[0]) + 1 if len(waited) else MAX_ROWS]
        stamps = np.nan_to_num(first.time)
        if (stamps != stamps[0]).any():
            self._choice = "header"
        elif not (len(waited) or len(first) == MAX_ROWS or last):
            return False
        elif stamps[0] == 0:
            self._choice, self.fault = "unset", "The header stamps are zero, so receive times are used."
        elif (first.accel != first.accel[0]).any():
            self._choice, self.fault = "receive", "The header stamps stand still, so receive times are used."
        else:  # one sample, repeated
            self._choice = "header"
        return True
