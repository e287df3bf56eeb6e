"""What rest, tilt and the driver say about the gyro's bias. Vectors are in the body frame, in rad/s."""

import math

import numpy as np

from rio_ros.core.arrays import DEGREE, Array
from rio_ros.core.spells import SPELL_S, Spell

USUAL_BIAS = 0.4 * DEGREE  # on each axis, before anything is known
WANDER_S = 40_000.0  # the bias is that uncertain again after about so long
TILT_MEMORY_S = 8.0
TILT_NOISE = 0.8 * DEGREE  # the attitude filter's estimate can be so far off in motion
REST_NOISE = 0.02 * DEGREE  # over one second, on a table
SHORTEST_REST_S = 0.5
SLOWEST_TURN = 0.3 * DEGREE  # a quiet IMU that reads so far from a known bias is turning
TURN_SHARE = 0.9  # a turn is about the vertical, and a bias about any axis
LONGEST_TURN_S = 30.0  # if that goes on for longer, the known bias was wrong


class GyroBias:
    """A Kalman filter with one variance for all axes."""

    def __init__(self) -> None:
        self._mean, self.variance = np.zeros(3), USUAL_BIAS**2
        self._tilt = np.zeros(3)  # what gravity has shown beyond the mean
        self._told = np.zeros(3)  # and what the driver has
        self._turning_s = 0.0

    @property
    def _measured(self) -> bool:
        return self.variance < SLOWEST_TURN**2

    @property
    def unexplained(self) -> float:
        """A large bias about level axes suggests one as large about the vertical."""
        return math.hypot(*self._tilt.tolist())

    @property
    def mean(self) -> Array:
        return self._mean + self._told + self._tilt * (1 - 1 / (1 + (self.unexplained / TILT_NOISE) ** 4))

    def observe_tilt(self, spell: Spell) -> None:
        """Gravity shows nothing about the vertical, so the attitude filter's guess at that part is left out."""
        self.variance += SPELL_S / WANDER_S * (USUAL_BIAS**2 - self.variance)
        surprise = spell.tilt_bias - self._mean - self._told - self._tilt
        trust = min(1.0, self.variance / (USUAL_BIAS / 2) ** 2)
        self._tilt += trust * SPELL_S / TILT_MEMORY_S * (surprise - spell.up * (spell.up @ surprise))

    def observe_rest(self, spell: Spell) -> bool:
        """Whether the IMU really lay still."""
        if spell.rest_s < SHORTEST_REST_S:
            self._turning_s = 0.0
            return False
        noise = (REST_NOISE**2 + spell.rest_noise) / spell.rest_s
        surprise, firm = math.dist(spell.rest_gyro, self._mean), noise < SLOWEST_TURN**2
        if surprise > SLOWEST_TURN + 3 * math.sqrt(self.variance + noise):
            self._turning_s += spell.rest_s * firm
            turn_like = not firm and abs(spell.up @ (spell.rest_gyro - self._mean)) > TURN_SHARE * surprise
            if (self._measured or turn_like) and self._turning_s < LONGEST_TURN_S:
                return False
            self.variance = surprise**2
        gain = self.variance / (self.variance + noise)
        self._mean += gain * (spell.rest_gyro - self._mean)
        self._tilt *= 1 - gain
        self._told *= 1 - gain
        self.variance, self._turning_s = gain * noise, 0.0
        return firm

    def follow_driver(self, up: Array, bias: float, variance: float) -> None:
        """Gains no certainty, so that rest or the walk can overrule a driver that drifts."""
        surprise, both = bias - up @ self._mean, self.variance + variance
        refuted = self._measured and surprise**2 > 9 * both
        self._told += up * ((0.0 if refuted else surprise * (self.variance / both) ** 2) - up @ self._told)
