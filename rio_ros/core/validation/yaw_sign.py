"""Finds a mirrored axis on a vehicle, which turns about the vertical and so never moves gravity.

Its sideways acceleration is its speed times its yaw rate, and the speed changes as the forward acceleration says.
Where it brakes into a bend or speeds up out of one, that holds for one sign of the yaw rate only.
"""

from collections import deque

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.validation.vectors import cross, length

WINDOW, STRIDE = 16, 4  # blocks of about a second
RIGID = 0.08  # rad/s of standard deviation within a block, which a carried device exceeds
TURNING = 0.04  # rad/s of standard deviation in the yaw rate over a window
MAX_TILTING = 0.4  # times the yaw rate's standard deviation
RESIDUAL_FLOOR = 0.05  # m/s², which slopes and body roll cause
SLACK, PROVEN, MAX_EVIDENCE = 0.5, 3.0, 10.0  # for a cumulative sum of log ratios of squared residuals
OFFSETS = np.radians([-20, -10, 0, 10, 20])  # of the forward axes that are tried, from the likeliest


class YawSignDetector:
    def __init__(self) -> None:
        self.in_doubt = False
        self._evidence = 0.0
        self.start()

    def start(self) -> None:
        self._window: deque[tuple[Array, Array]] = deque(maxlen=WINDOW)
        self._rigid: deque[bool] = deque(maxlen=WINDOW)
        self._count = 0

    def update(self, gyro: Array, accel: Array, variance: float, block_s: float) -> None:
        """Takes one block's mean readings, and the variance of its gyro."""
        self._window.append((gyro, accel))
        self._rigid.append(variance < RIGID**2)
        self._count += 1
        if self._count >= WINDOW and not self._count % STRIDE and sum(self._rigid) > WINDOW / 2:
            ratio = _log_ratio(*np.array(self._window).swapaxes(0, 1), block_s=block_s)
            self._evidence = min(max(self._evidence + max(ratio - SLACK, 0) + 2 * min(ratio, 0), 0), MAX_EVIDENCE)
            self.in_doubt = self._evidence > (0 if self.in_doubt else PROVEN)


def _log_ratio(gyro: Array, accel: Array, *, block_s: float) -> float:
    """Positive if the opposite yaw rate explains the sideways acceleration better."""
    if np.ptp(gyro, axis=0).max() < TURNING:
        return 0.0
    up = accel.mean(0)
    up = up / (length(up) + 1e-9)
    yaw_rate = gyro @ up
    if yaw_rate.std() < max(TURNING, length(gyro - np.outer(yaw_rate, up)).std() / MAX_TILTING):
        return 0.0
    first = cross(up, np.eye(3)[abs(up).argmin()])
    level = (accel @ first + 1j * (accel @ cross(up, first))) / length(first)
    leftward = np.angle(level @ (yaw_rate - yaw_rate.mean()))
    # Real is forward and imaginary is sideways. The fit is the same if forward is really backward.
    body = level * np.exp(-1j * (leftward - np.pi / 2 + OFFSETS))[:, None]
    speed_change = block_s * (body.real.cumsum(1) - body.real / 2)
    # Unknown: the sideways bias, the starting speed and the forward bias.
    unknown = np.linalg.qr(np.c_[np.ones(WINDOW), yaw_rate, yaw_rate * np.arange(WINDOW)])[0]
    residuals = body.imag - np.array([1, -1])[:, None, None] * yaw_rate * speed_change
    residuals -= residuals @ unknown @ unknown.T
    given, opposite = (residuals**2).mean(2).min(1) + RESIDUAL_FLOOR**2
    return float(np.log(given / opposite))
