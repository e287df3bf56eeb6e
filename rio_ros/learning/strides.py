"""Motion within a stride, which the accelerometer knows better than a coarse reference does."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_RATE, STEP_S, Array

SMOOTHING_STEPS = 0.5 * STEP_RATE


def with_strides(velocity: Array, tokens: Array) -> Array:
    """(T, 3) `velocity` over seconds, and the integrated acceleration within a stride."""
    inertial = integrated(tokens)
    return np.asarray(inertial + gaussian_filter1d(velocity - inertial, SMOOTHING_STEPS, axis=0, mode="nearest"))


def integrated(tokens: Array) -> Array:
    change = tokens[:, rows.ACCEL].mean(axis=1, dtype=np.float64) * STEP_S
    return change.cumsum(axis=0) - change / 2
