"""All that is known of the gyro's bias, as a yaw correction that changes smoothly."""

import math

import numpy as np

from rio_ros.core.arrays import DEGREE, Array, clipped
from rio_ros.core.heading.directions import Directions
from rio_ros.core.heading.driver import DriverDrift
from rio_ros.core.heading.gyro_bias import USUAL_BIAS, WANDER_S, GyroBias
from rio_ros.core.online_learning import TaughtBias
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.samples import Samples
from rio_ros.core.spells import SPELL_S, Spell

USUAL_REACH = 1.5  # standard deviations of bias that the walk may reveal
REACH_PER_BIAS = 3 / DEGREE  # and more, for each rad/s that gravity shows about level axes
HINDSIGHT_S = 70.0  # a better bias also takes back the drift of about so long before
CATCH_UP_S = 4.0
FASTEST_CATCH_UP = 3 * DEGREE  # rad/s
LEAST_BIAS_ERROR = 0.02 * DEGREE  # rad/s
WANDER = (0.3 * DEGREE) ** 2  # rad²/s in motion, from noise and errors of scale


class Heading:
    def __init__(self) -> None:
        self._known, self._directions, self._driver = GyroBias(), Directions(), DriverDrift()
        self.bias = np.zeros(3)  # rad/s, body frame
        self.bias_error = USUAL_BIAS  # rad/s about the vertical, one sigma
        self.catch_up = 0.0  # rad/s of yaw to add during the next spell
        self._taught_bias: TaughtBias | None = None
        self._owed = 0.0  # rad of yaw still to add
        self._lever = np.zeros(3)  # s for which each body axis has lately pointed up
        self._known_yaw = 0.0
        self._drift, self._wander = 0.0, (0.5 * DEGREE) ** 2  # rad, one sigma, from the bias; rad² from all else

    @property
    def variance(self) -> float:
        """Of the yaw since the start, in rad². At most that of a yaw that could be anything."""
        return min(self._drift**2 + self._wander + self._owed**2, math.pi**2 / 3)

    def bridge(self, turn: float, *, same_gyro: bool) -> None:
        """The device has turned unseen by about `turn` rad."""
        self._wander += turn**2
        self._directions.forget_directions()
        self._driver, self._lever = DriverDrift(), np.zeros(3)
        if not same_gyro:
            self._known, self._directions, self.bias = GyroBias(), Directions(), np.zeros(3)
            self._taught_bias = None

    def learn(self, taught: TaughtBias | None) -> None:
        self._taught_bias = taught or self._taught_bias

    def observe(self, spell: Spell, samples: Samples, steps: Steps) -> None:
        known, up, end = self._known, spell.up, spell.end
        if told := self._driver.observe(samples, steps.time[end], steps.orientation[end], spell.to_gyro_frame):
            known.follow_driver(up, *told)
        rested = known.observe_rest(spell)
        known.observe_tilt(spell)

        mean, sigma = known.mean, math.sqrt(known.variance)
        turn = SPELL_S * float(up @ mean)
        reach = math.hypot(USUAL_REACH, REACH_PER_BIAS * known.unexplained)
        self._directions.observe(spell, self._known_yaw - turn / 2, SPELL_S * sigma * up, reach)
        self._known_yaw -= turn
        remainder, variance = self._directions.estimate(up, reach)
        bias, variance = self._with_taught(mean + sigma * remainder, known.variance * variance, up)
        self._steer(bias, math.sqrt(variance + LEAST_BIAS_ERROR**2), up, rested)

    def _with_taught(self, bias: Array, variance: float, up: Array) -> tuple[Array, float]:
        """Weighs a teacher's measurement against our own. It ages as the bias wanders."""
        if not (taught := self._taught_bias):
            return bias, variance
        self._taught_bias = taught._replace(variance=taught.variance + SPELL_S / WANDER_S * USUAL_BIAS**2)
        gain, upright = variance / (variance + taught.variance), float(up @ taught.up)
        return bias + gain * (taught.bias - taught.up @ bias) * taught.up, variance * (1 - gain * upright**2)

    def _steer(self, bias: Array, error: float, up: Array, rested: bool) -> None:
        self._lever = self._lever * (1 - SPELL_S / HINDSIGHT_S) + SPELL_S * up
        moving_s = 0.0 if rested else SPELL_S
        drift = self._drift + SPELL_S * self.bias_error
        hindsight = clipped(float(self._lever @ (self.bias - bias)), 3 * drift)
        self._owed += hindsight - self.catch_up * SPELL_S
        self.catch_up = clipped(self._owed / CATCH_UP_S, FASTEST_CATCH_UP)
        revision = (error - self.bias_error) * math.hypot(*self._lever.tolist())
        self._drift = max(0.0, self._drift + moving_s * self.bias_error + revision)
        self._wander += moving_s * WANDER
        self.bias, self.bias_error = bias, error
        if rested:
            self._lever = np.zeros(3)
