"""Samples at any rate to whole 50 ms steps at 200 Hz."""

import math
from typing import NamedTuple

import numpy as np
from scipy.signal import butter, sosfilt, sosfilt_zi

from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, STEP_S, Array
from rio_ros.core.samples import Samples

ALIASING_RATE = 220  # Hz; faster input can hold vibration that 200 Hz would fold into the gait's band
CUTOFF = 50  # Hz
MISSED_PERIODS = 2.5  # a longer time between two samples is a dropout, not jitter
MIN_STAMP_STEP_S = 0.001
STAMP_ROUNDING = 1e-6  # s; a float holds an epoch stamp no better


class Resampled(NamedTuple):
    """T completed steps."""

    time: Array  # (T,) s, their ends on the input's clock
    readings: Array  # (T, 10, 6) gyro and acceleration
    last_rows: Array  # (T,) which of the pushed samples completed each step
    dropout_s: Array  # (T,) the length of the dropout that the step was interpolated across, or 0


NO_STEPS = Resampled(np.empty(0), np.empty((0, SAMPLES_PER_STEP, 6)), np.empty(0, np.intp), np.empty(0))


class Resampler:
    """Interpolates onto a grid that starts at the first stamp. Fast input goes through a finer grid and a low-pass."""

    def __init__(self, start: float, rate: float) -> None:
        self._start, self._rate = start, rate
        self._oversampling = math.ceil(2 * rate / SAMPLE_RATE) if rate > ALIASING_RATE else 1
        self._low_pass = butter(4, CUTOFF, fs=SAMPLE_RATE * self._oversampling, output="sos")
        self._filter_state: Array | None = None
        self._delay_s = _delay(self._low_pass) / (SAMPLE_RATE * self._oversampling) if rate > ALIASING_RATE else 0.0
        self._steps_done, self._stamp = 0, -np.inf
        self._time, self._readings = np.empty(0), np.empty((0, 6))  # not used up yet; s since the start
        self._offsets: Array | None = None  # of `_time`, once the clock has stepped

    @property
    def samples_wanted(self) -> int:
        """About how many more samples complete the next step."""
        step_ends = (self._steps_done + 1) * STEP_S - 1 / SAMPLE_RATE
        latest = self._time[-1] if len(self._time) else 0.0
        return max(1, math.ceil((step_ends - latest) * self._rate - 0.25))

    def resample(self, samples: Samples) -> Resampled:
        earlier_rows, time = len(self._time), np.concatenate([self._time, samples.time - self._start])
        if samples.clock_offset is not None:
            earlier = np.zeros(earlier_rows) if self._offsets is None else self._offsets
            self._offsets = np.concatenate([earlier, samples.clock_offset])
        readings = np.concatenate([self._readings, np.concatenate([samples.gyro, samples.accel], axis=1)])
        steps = int((time[-1] + STAMP_ROUNDING) * SAMPLE_RATE + 1) // SAMPLES_PER_STEP
        if steps == self._steps_done:
            self._time, self._readings = time, readings
            return NO_STEPS

        fine = self._oversampling
        per_step = SAMPLES_PER_STEP * fine
        grid = np.arange(self._steps_done * per_step + 1 - fine, steps * per_step + 1 - fine) / (SAMPLE_RATE * fine)
        row = np.interp(grid, time, np.arange(len(time)))
        before = row.astype(np.intp)
        earlier, later = readings.take(before, axis=0), readings.take(before + 1, axis=0, mode="clip")
        even = earlier + (row - before)[:, None] * (later - earlier)
        if fine > 1:
            even = self._without_vibration(even)[fine - 1 :: fine]

        ends = grid[per_step - 1 :: per_step]
        stamps = self._start + ends - self._delay_s
        if self._offsets is not None:
            stamps -= np.interp(ends, time, self._offsets)
            self._offsets = self._offsets[before[-1] :]
            least = np.arange(len(stamps) + 1) * MIN_STAMP_STEP_S  # bursts of input could make them fall
            stamps = (np.maximum.accumulate(np.append(self._stamp, stamps) - least) + least)[1:]
        last = time.searchsorted(ends - STAMP_ROUNDING).clip(max=len(time) - 1)
        dropout_s = time[last] - time[last - (last > 0)]
        dropout_s[dropout_s < MISSED_PERIODS / self._rate] = 0

        self._steps_done, self._stamp = steps, stamps[-1]
        self._time, self._readings = time[before[-1] :], readings[before[-1] :]
        return Resampled(stamps, even.reshape(-1, SAMPLES_PER_STEP, 6), last - earlier_rows, dropout_s)

    def _without_vibration(self, even: Array) -> Array:
        if self._filter_state is None:
            self._filter_state = sosfilt_zi(self._low_pass)[:, :, None] * even[0]
        smooth: Array
        smooth, self._filter_state = sosfilt(self._low_pass, even, axis=0, zi=self._filter_state)
        return smooth


def _delay(sections: Array) -> float:
    """The group delay of slow signals, in samples."""
    numerator, denominator = ((part @ [0, 1, 2] / part.sum(1)).sum() for part in np.hsplit(sections, 2))
    return float(numerator - denominator)
