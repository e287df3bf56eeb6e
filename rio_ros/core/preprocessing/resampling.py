"""Samples at any rate to whole 50 ms steps at 200 Hz."""

import math

import numpy as np
from scipy.signal import butter, sosfilt, sosfilt_zi

from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, STEP_S, Array
from rio_ros.core.samples import Samples

ALIASING_RATE = 220  # Hz; faster input can hold vibration that 200 Hz would fold into the gait's band
CUTOFF = 50  # Hz
STAMP_ROUNDING = 1e-6  # s; a float holds an epoch stamp no better


class Resampler:
    """Interpolates onto a grid that starts at the first stamp. Fast input goes through a finer grid and a low-pass."""

    def __init__(self, start: float, rate: float) -> None:
        self._start, self._rate = start, rate
        self._oversampling = math.ceil(2 * rate / SAMPLE_RATE) if rate > ALIASING_RATE else 1
        self._low_pass = butter(4, CUTOFF, fs=SAMPLE_RATE * self._oversampling, output="sos")
        self._filter_state: Array | None = None
        self._steps_done = 0
        self._time, self._readings = np.empty(0), np.empty((0, 6))  # not used up yet; s since the start

    @property
    def samples_wanted(self) -> int:
        """About how many more samples complete the next step."""
        step_ends = (self._steps_done + 1) * STEP_S - 1 / SAMPLE_RATE
        latest = self._time[-1] if len(self._time) else 0.0
        return max(1, math.ceil((step_ends - latest) * self._rate - 0.25))

    def push(self, samples: Samples) -> tuple[Array, Array]:
        """The completed steps' end times (T,) and their gyro and acceleration (T, 10, 6)."""
        time = np.concatenate([self._time, samples.time - self._start])
        readings = np.concatenate([self._readings, np.concatenate([samples.gyro, samples.accel], axis=1)])
        steps = int((time[-1] + STAMP_ROUNDING) * SAMPLE_RATE + 1) // SAMPLES_PER_STEP
        if steps == self._steps_done:
            self._time, self._readings = time, readings
            return np.empty(0), np.empty((0, SAMPLES_PER_STEP, 6))

        fine = self._oversampling
        per_step = SAMPLES_PER_STEP * fine
        grid = np.arange(self._steps_done * per_step + 1 - fine, steps * per_step + 1 - fine) / (SAMPLE_RATE * fine)
        row = np.interp(grid, time, np.arange(len(time)))
        before = row.astype(np.intp)
        earlier, later = readings.take(before, axis=0), readings.take(before + 1, axis=0, mode="clip")
        even = earlier + (row - before)[:, None] * (later - earlier)
        if fine > 1:
            even = self._without_vibration(even)[fine - 1 :: fine]

        self._steps_done = steps
        self._time, self._readings = time[before[-1] :], readings[before[-1] :]
        return self._start + grid[per_step - 1 :: per_step], even.reshape(-1, SAMPLES_PER_STEP, 6)

    def _without_vibration(self, even: Array) -> Array:
        if self._filter_state is None:
            self._filter_state = sosfilt_zi(self._low_pass)[:, :, None] * even[0]
        smooth: Array
        smooth, self._filter_state = sosfilt(self._low_pass, even, axis=0, zi=self._filter_state)
        return smooth
