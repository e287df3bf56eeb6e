"""The recent odom track with running sums of its noise, so that any two moments can be compared at once."""

import math

import numpy as np

from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.core.rotations import planar, to_matrix

KEPT_S = 60
PERSISTENCE_S = 3.0  # velocity errors add up as if drawn afresh so often
FACTOR_NOISE = 3e-4  # per m travelled: the variance that scale and heading gain
UNFAMILIAR_NOISE = 5.0  # times as much in position, as such errors last longer

# A mark is one complex row. The last five columns are sums since the track began.
TIME, PLACE, HEIGHT, FORWARD, NOISE, CLIMB_NOISE, TURN_NOISE, TURN_MOMENT, TURN_INERTIA = range(9)


class Trail:
    def __init__(self) -> None:
        self._marks = np.empty((0, 9), complex)
        self._covariance, self._yaw_variance = np.zeros((1, 3)), np.zeros(1)

    def push(self, states: Array) -> Array:
        """The marks (T, 9) of one track's next states."""
        marks = np.zeros((len(states), 9), complex)
        marks[:, TIME], marks[:, HEIGHT] = states["time"], states["position"][:, 2]
        marks[:, PLACE] = place = planar(states["position"])
        marks[:, FORWARD] = planar(to_matrix(states["orientation"])[:, :, 0])
        last = self._marks[-1:] if len(self._marks) else marks[:1].copy()
        moved = marks[:, :HEIGHT] - np.concatenate([last, marks[:-1]])[:, :HEIGHT]

        covariance = np.concatenate([self._covariance, states["position_covariance"].diagonal(0, 1, 2)])
        yaw_variance = np.concatenate([self._yaw_variance, states["orientation_variance"][:, 2]])
        self._covariance, self._yaw_variance = covariance[-1:], yaw_variance[-1:]
        lasting = np.where(states["unfamiliar"], UNFAMILIAR_NOISE, 1) * PERSISTENCE_S * STEP_S
        noise = lasting[:, None] * states["velocity_covariance"].diagonal(0, 1, 2)
        noise += (moved[:, TIME, None].real > 2 * STEP_S) * (covariance[1:] - covariance[:-1]).clip(0)
        turn_noise = FACTOR_NOISE * np.abs(moved[:, PLACE]) + (yaw_variance[1:] - yaw_variance[:-1]).clip(0)
        rates = [noise[:, 0], noise[:, 2], turn_noise, turn_noise * place, turn_noise * np.abs(place) ** 2]
        marks[:, NOISE:] = last[:, NOISE:] + np.array(rates).T.cumsum(axis=0)
        self._marks = np.concatenate([self._marks[-KEPT_S * STEP_RATE :], marks])
        return marks

    def at(self, time: float) -> Array | None:
        """The mark of a moment no later than the latest state. None if that is forgotten, or long before the track."""
        times = self._marks[:, TIME].real
        if time < times[0] - 1:
            return None
        after = int(times.searchsorted(time))
        earlier, later = self._marks[max(after - 1, 0)], self._marks[after]
        span = (later - earlier)[TIME].real or math.inf
        mark: Array = later - (later - earlier) * (times[after] - time) / span
        return mark
