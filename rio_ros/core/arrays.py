"""The array alias, constants and small helpers that every stage shares."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DEGREE = math.pi / 180  # rad
GRAVITY = 9.80665  # m/s²
CHI2_95 = 5.991  # the squared Mahalanobis radius that holds 95 % of a planar Gaussian
SAMPLE_RATE = 200  # Hz, after resampling
SAMPLES_PER_STEP = 10
STEP_RATE = SAMPLE_RATE // SAMPLES_PER_STEP  # Hz: one velocity and one state per step
STEP_S = 1 / STEP_RATE


def resampled(at: Array, time: Array, values: Array) -> Array:
    """(N, C) values interpolated linearly, and held beyond their ends."""
    return np.stack([np.interp(at, time, column) for column in values.T], axis=1)


def clipped(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))
