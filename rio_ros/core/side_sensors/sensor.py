"""What the sensors beside the IMU share: a queue of readings, their unit, and telling the user of trouble."""

import math
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Notice, Report
from rio_ros.core.side_sensors.schedule import DUE, FROZEN, LATE, OLDEST_S, SCHEDULE, SILENT, SOUND, WILD, schedule

KEPT_PAST_S, KEPT_AHEAD_S = 5.0, 600.0
MOST_KEPT = 100_000  # of earlier calls' readings, which pile up while the IMU gives no steps
FAULTS = {
    SILENT: ("silent", "Nothing comes from the {}. Check the driver, and that its stamps are on the IMU's clock."),
    LATE: (
        "late",
        f"Readings of the {{}} are over {OLDEST_S:g} s late. Check that they are stamped on the IMU's clock.",
    ),
    FROZEN: ("frozen", "The reading of the {} is frozen. Check the sensor and its driver."),
    WILD: ("wild", "Readings of the {} are wild: impossible or very noisy. Check the sensor and its unit."),
}
OWN_TROUBLE = len(FAULTS) + 1  # the first code that a sensor may use for its `events`


class Sensor:
    name: ClassVar[str]
    width: ClassVar[int] = 1
    sizes: ClassVar[tuple[float, float]]  # of a possible reading, in SI units
    other_units: ClassVar[dict[str, float]] = {}  # factors to SI, far enough apart for a reading's size to tell
    least_scatter: ClassVar[float]
    wild_scatter: ClassVar[float]
    frozen_s: ClassVar[float] = 10.0
    events: ClassVar[dict[int, Notice]] = {}

    def __init__(self, report: Report) -> None:
        self._report, self._now, self._trouble = report, math.nan, SOUND
        self._stamps, self._values = np.empty(0), np.empty((0, self.width))
        self._notices = self.events | {
            code: Notice(kind, f"{message.format(self.name)} The IMU carries on alone meanwhile.", warning=True)
            for code, (kind, message) in FAULTS.items()
        }
        self.count = 0
        self.restart(new_track=True)

    @property
    def trouble(self) -> Notice | None:
        """Why the sensor is not used now, if it is not."""
        return self._notices.get(self._trouble)

    def observe(self, time: ArrayLike, values: ArrayLike) -> None:
        stamps, readings = np.array(time, float, ndmin=1), np.array(values, float, ndmin=1)
        if (
            stamps.ndim != 1
            or readings.size != self.width * len(stamps)
            or readings.shape[1:] not in ((), (self.width,))
        ):
            shape = "(N,)" if self.width == 1 else f"(N, {self.width})"
            raise RioError(
                f"The {self.name} got the shapes {stamps.shape} and {readings.shape}. Give (N,) and {shape}."
            )
        self.count += len(stamps)
        kept = ~((self._stamps < self._now - KEPT_PAST_S) | (self._stamps > self._now + KEPT_AHEAD_S))
        stamps = np.concatenate([self._stamps[kept][-MOST_KEPT:], stamps])
        readings = np.concatenate([self._values[kept][-MOST_KEPT:], self._in_si(readings.reshape(-1, self.width))])
        order = np.argsort(stamps, kind="stable")
        order = order[np.isfinite(stamps[order])]
        self._stamps, self._values = stamps[order], readings[order]

    def restart(self, *, new_track: bool) -> None:
        """A new stream of steps begins."""
        if new_track:
            self._schedule = np.zeros(1, SCHEDULE)
            memory = self._schedule[0]
            memory.least_scatter, memory.wild_scatter = self.least_scatter, self.wild_scatter
            memory.frozen_s, memory.stamp = self.frozen_s, math.nan

    def measure(self, steps: Steps, rows: Array) -> None:
        """Fills its fields of the filter's `rows`."""
        self._due, self._now = np.zeros(len(steps), DUE), steps.time[-1]
        schedule(self._schedule, self._stamps, self._values, np.ascontiguousarray(steps.time), self._due)
        self._fill(self._due, steps, rows)

    def review(self, states: Array) -> None:
        """Takes the states of the steps last measured, and reports each trouble as it begins."""
        troubles = self._troubles(self._due, states)
        for row in np.flatnonzero(troubles != np.append(self._trouble, troubles[:-1])):
            if notice := self._notices.get(troubles[row]):
                message = f"At {states['time'][row]:.1f} s: {notice.message}"
                self._report.say(f"{self.name}_{notice.kind}", message, warning=notice.warning)
        self._trouble = int(troubles[-1])

    def _fill(self, due: Array, steps: Steps, rows: Array) -> None:
        raise NotImplementedError

    def _troubles(self, due: Array, states: Array) -> Array:
        return due["trouble"]

    def _in_si(self, readings: Array) -> Array:
        """With NaN for what is impossible in any unit."""
        size, factors = np.abs(readings).max(axis=1), np.full(len(readings), np.nan)
        for unit, factor in ({"": 1.0} | self.other_units).items():
            fits = np.isnan(factors) & (size >= self.sizes[0] / factor) & (size < self.sizes[1] / factor)
            factors[fits] = factor
            if unit and 2 * fits.sum() > len(fits):
                self._report.say(f"{self.name}_unit", f"The {self.name} reads in {unit}, which is converted.", count=0)
        return np.asarray(readings * factors[:, None])
