"""Velocities to a pose with its covariance."""

import math

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.drift import Drift
from rio_ros.core.heading import Heading
from rio_ros.core.height import Leveller
from rio_ros.core.inference.uncertainty import Estimates
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar, to_matrix, turned, yaw_between
from rio_ros.core.samples import Segment
from rio_ros.core.spells import SPELL_STEPS, Spells
from rio_ros.core.states import STATE

TILT_VARIANCE = math.radians(1.5) ** 2
GYRO_VARIANCE = 0.003**2  # (rad/s)², the noise in one step's mean
UNSEEN_SPEED, UNSEEN_CLIMB, UNSEEN_TURN = 1.0, 0.2, 0.3  # m/s, m/s and rad/s in a gap, one sigma
LONGEST_GAP_S = 100.0  # a longer one is more likely a leap of the clock
SHORTEST_GAP_S = 0.25  # a shorter one means that the samples are now read differently
NOTABLE_BIAS = math.radians(0.5)  # rad/s

BIAS, CATCH_UP, FALSE_CLIMB, YAW_VARIANCE, RATE_VARIANCE = slice(3), 3, 4, 5, 6  # columns of a correction
_EYE = np.eye(3)


class Integrator:
    """Follows one track from the origin. Each spell is corrected by what the spells before it have shown."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._spells, self.heading, self._leveller, self._drift = Spells(), Heading(), Leveller(), Drift()
        self._correction = self._next_correction(0.0)
        self._orientation, self._travel = np.array([0.0, 0, 0, 1]), 0j  # at the latest step
        self._position, self._yaw, self._broken = np.zeros(3), 0.0, False

    def bridge(self, gap_s: float) -> None:
        """The next steps come from a fresh attitude filter, after `gap_s` without samples."""
        unseen_s = min(gap_s, LONGEST_GAP_S)
        speed = math.hypot(UNSEEN_SPEED, abs(self._travel))
        self._drift.bridge(speed * unseen_s, UNSEEN_CLIMB * unseen_s)
        self.heading.bridge(UNSEEN_TURN * unseen_s, same_gyro=gap_s > SHORTEST_GAP_S)
        self._spells, self._correction, self._broken = Spells(), self._next_correction(0.0), True

    def push(self, segment: Segment, steps: Steps, estimates: Estimates) -> Array:
        if self._broken:
            self._yaw, self._broken = yaw_between(self._orientation, steps.orientation[0]), False
        correction = self._corrections(segment, steps, estimates)
        # The attitude filter took out its own bias. Put that back, and take out the better one.
        excess = steps.gyro_bias - correction[:, BIAS]
        yaw_rate = (to_matrix(steps.orientation)[:, 2] * excess).sum(axis=1) + correction[:, CATCH_UP]
        yaw = self._yaw + STEP_S * yaw_rate.cumsum()
        half_turn = np.exp(0.5j * yaw)
        travel = planar(estimates.velocity) * half_turn**2

        states = np.zeros(len(steps), STATE)
        velocity = states["velocity"]
        velocity[:, 0], velocity[:, 1] = travel.real, travel.imag
        velocity[:, 2] = estimates.velocity[:, 2] - correction[:, FALSE_CLIMB] * ~estimates.held
        states["position"] = position = self._position + STEP_S * velocity.cumsum(axis=0)
        states["orientation"] = orientation = turned(steps.orientation, half_turn)
        states["time"], states["angular_velocity"] = steps.time, steps.angular_velocity + excess

        self._drift.push(travel, np.sqrt(correction[:, YAW_VARIANCE]), estimates, states["position_covariance"])
        states["velocity_covariance"] = estimates.variance[:, None] * _EYE
        orientation_variance = states["orientation_variance"]
        orientation_variance[:, :2], orientation_variance[:, 2] = TILT_VARIANCE, correction[:, YAW_VARIANCE]
        states["angular_velocity_variance"], states["at_rest"] = correction[:, RATE_VARIANCE], steps.at_rest
        states["ensemble_variance"], states["unfamiliar"] = estimates.ensemble_variance, estimates.unfamiliar
        self._position, self._yaw, self._orientation, self._travel = position[-1], yaw[-1], orientation[-1], travel[-1]
        return states

    def _corrections(self, segment: Segment, steps: Steps, estimates: Estimates) -> Array:
        """One row for each step, or a single row for all."""
        waiting, corrections = self._spells.waiting_steps, [self._correction]
        for spell in self._spells.push(steps, estimates):
            self.heading.observe(spell, segment.samples, steps)
            corrections.append(self._next_correction(self._leveller.observe(spell)))
        if len(corrections) == 1:
            return self._correction
        self._correction = corrections[-1]
        return np.concatenate(corrections)[np.arange(waiting, waiting + len(steps)) // SPELL_STEPS]

    def _next_correction(self, false_climb: float) -> Array:
        heading = self.heading
        bias = heading.bias.tolist()
        if (size := math.hypot(*bias)) > NOTABLE_BIAS and "gyro_bias" not in self._report.notices:
            message = f"The gyro has a bias of {math.degrees(size):.1f}°/s or more, which is being removed."
            self._report.say("gyro_bias", f"{message} A few seconds lying still at the start measure it best.")
        rate_variance = GYRO_VARIANCE + heading.bias_error**2
        return np.array([[*bias, heading.catch_up, false_climb, heading.variance, rate_variance]])
