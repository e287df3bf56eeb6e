"""One rig's speed from its vibration, by Bayesian linear regression on a teacher's speeds."""

import math
from collections import deque

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.inference.vehicle import REGRESSORS, SLOWEST, Refinement

FEATURE_SIGMA, NETWORK_SIGMA = 0.3, 0.5  # the prior's, of the weights
NOISE = 0.3  # √s, of the log speed
LAG_FITS = 3
LEAST_SIGMA = 0.03
MEMORY = 0.995  # of the evidence, kept at each fit
FEWEST_ERRORS = 20
KEPT_ERRORS = 400


class SpeedRegression:
    def __init__(self, start: Refinement | None) -> None:
        # Without evidence the speed is the network's, times a constant that may be anything.
        self._prior = np.diag(np.array([100.0, NETWORK_SIGMA, *[FEATURE_SIGMA] * (REGRESSORS - 2)]) ** -2.0)
        self._prior_weights = np.eye(REGRESSORS)[1]
        if start:
            self._prior, self._prior_weights = np.linalg.inv(start.covariance), start.weights
        self._information, self._evidence = np.zeros_like(self._prior), np.zeros(REGRESSORS)
        self._fits: deque[Array] = deque(maxlen=LAG_FITS)
        self._errors: deque[float] = deque(maxlen=KEPT_ERRORS)

    def fit(self, regressors: Array, speeds: Array, spans_s: Array) -> Refinement | None:
        """More samples in motion, each the mean over its span. None until the fit's error is known."""
        target = np.log(speeds + SLOWEST)
        weight = spans_s / NOISE**2
        if self._fits:
            # An outage lasts, so the error that counts is that of a fit made some time before.
            self._errors.extend((target - regressors @ self._fits[0]).tolist())
            weight = weight / np.maximum(1, np.abs(target - regressors @ self._fits[-1]) / NOISE)
        self._information = MEMORY * self._information + regressors.T * weight @ regressors
        self._evidence = MEMORY * self._evidence + regressors.T * weight @ target
        covariance = np.linalg.inv(self._prior + self._information)
        self._fits.append(covariance @ (self._prior @ self._prior_weights + self._evidence))
        if len(self._errors) < FEWEST_ERRORS:
            return None
        sigma = math.hypot(LEAST_SIGMA, math.sqrt(math.pi / 2) * np.abs(self._errors).mean())
        return Refinement(self._fits[-1], covariance, sigma)
