"""Tilt, gyro bias and rest, from the gyro and the accelerometer."""

from typing import NamedTuple

import numpy as np
from vqf import VQF

from rio_ros.core.arrays import SAMPLE_RATE, Array

TILT_TIME_S = 6.0  # twice VQF's default: less of the walker's own acceleration is mistaken for tilt
LARGEST_BIAS_DEG_S = 5.0  # uncalibrated gyros exceed VQF's default of 2
SETTLING_SAMPLES = SAMPLE_RATE  # fits inside the checking stage's start-up buffer


class Attitudes(NamedTuple):
    orientation: Array  # (N, 4) xyzw, body to a level frame whose yaw is arbitrary and drifts
    bias: Array  # (N, 3) rad/s, body frame
    at_rest: Array  # (N,)


class AttitudeFilter:
    def __init__(self) -> None:
        self._vqf = VQF(1 / SAMPLE_RATE, tauAcc=TILT_TIME_S, biasClip=LARGEST_BIAS_DEG_S, biasSigmaInit=1.0)
        self._settled = False

    def push(self, gyro: Array, accel: Array) -> Attitudes:
        """(N, 3) readings at 200 Hz."""
        if not self._settled:
            self._settle(gyro[:SETTLING_SAMPLES], accel[:SETTLING_SAMPLES])
        result = self._vqf.updateBatch(np.ascontiguousarray(gyro), np.ascontiguousarray(accel))
        return Attitudes(result["quat6D"].take((1, 2, 3, 0), axis=1), result["bias"], result["restDetected"])

    def _settle(self, gyro: Array, accel: Array) -> None:
        """Play the first second backwards, so that a start in mid-stride is level from its first sample."""
        self._vqf.setMotionBiasEstEnabled(False)
        self._vqf.updateBatch(-np.ascontiguousarray(gyro[::-1]), np.ascontiguousarray(accel[::-1]))
        self._vqf.setMotionBiasEstEnabled(True)
        self._settled = True
