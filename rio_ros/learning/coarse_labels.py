"""Labels for a carried device whose reference is too coarse to show its strides, as GNSS is."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfiltfilt

from rio_ros.core.arrays import STEP_RATE
from rio_ros.core.rotations import planar
from rio_ros.learning.examples import Example
from rio_ros.learning.strides import integrated, with_strides

STRIDE_BAND = butter(2, (0.7, 3.0), "band", fs=STEP_RATE, output="sos")
TURN_BAND = butter(2, (0.1, 0.5), "band", fs=STEP_RATE, output="sos")
SHOWS_STRIDES, SHOWS_TURNS = 0.7, 0.6  # correlations between the reference and the accelerometer
TURN_WINDOW_STEPS = 60 * STEP_RATE


def refined(example: Example) -> Example:
    """With the accelerometer's strides, and with a direction only where turns have tied the reference to the IMU."""
    pair = planar(integrated(example.tokens)), planar(example.velocity)
    ours, theirs = (sosfiltfilt(STRIDE_BAND, each) * example.labelled for each in pair)
    if np.vdot(ours, theirs).real >= SHOWS_STRIDES * np.linalg.norm(ours) * np.linalg.norm(theirs):
        return example
    ours, theirs = (sosfiltfilt(TURN_BAND, each) * example.labelled for each in pair)
    products = np.real([ours * theirs.conj(), abs(ours) ** 2, abs(theirs) ** 2])
    shared, first, second = uniform_filter1d(products, TURN_WINDOW_STEPS)
    velocity = with_strides(example.velocity, example.tokens).astype(np.float32)
    return replace(example, velocity=velocity, directed=shared > SHOWS_TURNS * np.sqrt(np.abs(first * second)))
