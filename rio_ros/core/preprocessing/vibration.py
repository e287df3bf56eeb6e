"""How much the IMU moves in each band of frequencies. No mounting or heading changes these features."""

import math
from itertools import pairwise

import numpy as np
from scipy.signal import butter

from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, STEP_S, Array
from rio_ros.core.compiled import compiled

EDGES = (0.4, 1.2, 3.0, 7.0, 15.0, 35.0)  # Hz
CHANNELS = 4  # the gyro's level and vertical parts, then the accelerometer's
BANDS = len(EDGES) + 1
MEMORIES_S = (0.15, 1.0, 2.0, 15.0)  # the first two average the power, and the others the log of the first
SHAPE = (len(MEMORIES_S), CHANNELS, BANDS)
FEATURES = math.prod(SHAPE)
FLOORS = np.array([1e-4, 1e-4, 1e-3, 1e-3])  # rad/s and m/s², below any IMU's noise

_SECTIONS = np.concatenate(
    [
        butter(2, EDGES[0], "low", fs=SAMPLE_RATE, output="sos"),
        *(butter(1, band, "band", fs=SAMPLE_RATE, output="sos") for band in pairwise(EDGES)),
        butter(2, EDGES[-1], "high", fs=SAMPLE_RATE, output="sos"),
    ]
).T.copy()


class Vibration:
    """Follows one unbroken run of steps."""

    def __init__(self) -> None:
        self._delays, self._averages, self._steps = np.zeros((6, 2, BANDS)), np.zeros(SHAPE), 0

    def push(self, tokens: Array) -> Array:
        """(T, FEATURES) logs of RMS values in SI units, laid out as `SHAPE`."""
        features = np.empty((len(tokens), *SHAPE))
        _follow(np.ascontiguousarray(tokens), self._steps, self._delays, self._averages, features)
        self._steps += len(tokens)
        return features.reshape(-1, FEATURES)


@compiled
def _follow(tokens: Array, done: int, delays: Array, averages: Array, features: Array) -> None:
    power = np.empty((CHANNELS, BANDS))
    for step in range(len(tokens)):
        power.fill(0.0)
        for signal in range(6):
            first = SAMPLES_PER_STEP * (signal // 3)
            channel = 2 * (signal // 3) + (signal % 3 == 2)
            for sample in range(SAMPLES_PER_STEP):
                value = tokens[step, first + sample, signal % 3]
                for band in range(BANDS):  # one biquad each
                    out = _SECTIONS[0, band] * value + delays[signal, 0, band]
                    delays[signal, 0, band] = (
                        _SECTIONS[1, band] * value - _SECTIONS[4, band] * out + delays[signal, 1, band]
                    )
                    delays[signal, 1, band] = _SECTIONS[2, band] * value - _SECTIONS[5, band] * out
                    power[channel, band] += out * out / SAMPLES_PER_STEP
        for memory in range(len(MEMORIES_S)):
            share = max(STEP_S / MEMORIES_S[memory], 1 / (done + step + 1))  # a plain mean until the memory is full
            for channel in range(CHANNELS):
                for band in range(BANDS):
                    latest = power[channel, band] if memory < 2 else features[step, 0, channel, band]
                    average = averages[memory, channel, band] + share * (latest - averages[memory, channel, band])
                    averages[memory, channel, band] = average
                    if memory < 2:
                        average = 0.5 * math.log(average + FLOORS[channel] ** 2)
                    features[step, memory, channel, band] = average
