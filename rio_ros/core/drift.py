"""How far the position may be off: velocity errors that last, and heading errors on the way travelled."""

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.inference.uncertainty import Estimates

FIRST_VARIANCE = 0.01  # m²
PERSISTENCE_S = 3.0  # velocity errors add up as if drawn afresh so often
ALONG_SHARE = 1.0  # of the velocity's sigma that is a lasting error of scale or direction
FIXED_SHARE = 0.02  # that keeps one direction in the world
UNFAMILIAR_SHARE = 0.7  # the same when the model does not know the motion, and may miss all of it
SLOW = 0.3  # m/s; slower travel has no clear direction


class Drift:
    def __init__(self) -> None:
        # Variance of passing errors (xy, z), sigma of fixed errors (xy, z), and two levers in m as x + iy.
        self._sums = np.array([FIRST_VARIANCE, FIRST_VARIANCE, 0, 0, 0, 0, 0, 0])
        self._widest = 0.0

    def bridge(self, distance: float, climb: float) -> None:
        """One sigma of what may have been travelled unseen, in m."""
        self._sums[:2] += distance**2, climb**2
        self._widest += 2 * distance**2

    def push(self, velocity: Array, yaw_sigma: Array, estimates: Estimates, covariance: Array) -> None:
        """Fills `covariance` (T, 3, 3), given zeroed. `velocity` is x + iy in the odom frame."""
        variance = estimates.variance[:, 1:] * ~estimates.held[:, None]
        sigma = np.sqrt(variance)
        rates = np.empty((len(velocity), 8))
        rates[:, :2] = PERSISTENCE_S * variance
        rates[:, 2:4] = sigma * np.where(estimates.unfamiliar, UNFAMILIAR_SHARE, FIXED_SHARE)[:, None]
        levers = rates.view(complex)
        levers[:, 2] = velocity * (ALONG_SHARE * sigma[:, 0] / (np.abs(velocity) + SLOW))
        levers[:, 3] = velocity * (1j * np.minimum(yaw_sigma, 1))
        sums = self._sums + STEP_S * rates.cumsum(axis=0)
        self._sums = sums[-1].copy()

        squares, across = sums**2, sums[:, 6:]
        turned = squares[:, 6] + squares[:, 7]
        trace = 2 * (sums[:, 0] + squares[:, 2] + squares[:, 4] + squares[:, 5]) + turned
        # Lasting errors cancel on the way back only if they really lasted, so the total never shrinks.
        trace = np.maximum.accumulate(np.maximum(trace, self._widest))
        self._widest = trace[-1]
        covariance[:, :2, :2] = across[:, :, None] * across[:, None, :]
        circle = (trace - turned) / 2
        covariance[:, 0, 0] += circle
        covariance[:, 1, 1] += circle
        covariance[:, 2, 2] = sums[:, 1] + squares[:, 3]
