"""Array aliases and the constants that every stage shares."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

GRAVITY = 9.80665  # m/s²
CHI2_95 = 5.991  # the squared Mahalanobis radius that holds 95 % of a planar Gaussian
SAMPLE_RATE = 200  # Hz, after resampling
SAMPLES_PER_STEP = 10
STEP_RATE = SAMPLE_RATE // SAMPLES_PER_STEP  # Hz: one velocity and one state per step
STEP_S = 1 / STEP_RATE
