"""The course: which way the wearer travels, as the device sees it. Three weights, learned without labels.

People hold a device steadily for minutes. So the steps on which the network is sure of its direction can teach
the steps on which it is not. The accelerometer has a veto, for those who turn the device or walk backwards.
"""

import numpy as np

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLES_PER_STEP, STEP_S, Array
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.rotations import planar

MEMORY_S = 60.0
SMOOTHING_S = 0.2  # takes the stride's own surge and sway out of a velocity
DOUBT_SMOOTHING_S = 0.5
WALKING_SPEED = 0.3  # m/s; slower steps teach nothing
HEDGED_SPEED = 0.5  # m/s; below it, a low speed is more and more likely a real stop
SCATTER = 0.1  # m/s, of real velocities about a steady course
CHANGE_S = 1.5  # velocity changes that the accelerometer can vouch for
VETO_MEMORY_S = 20.0
VETO_PRIOR = 0.002  # (m/s)²; smaller corrections are taken on trust


class Average:
    """An exponential moving average, one step at a time."""

    __slots__ = ("_share", "value")

    def __init__(self, memory_s: float) -> None:
        self._share, self.value = STEP_S / (memory_s + STEP_S / 2), 0j

    def __call__(self, latest: complex) -> complex:
        self.value += self._share * (latest - self.value)
        return self.value


class Change:
    """Keeps what changes within seconds, but not within a stride. An offset or a steady drift leaves no trace."""

    def __init__(self) -> None:
        self._offset, self._drift, self._smooth = Average(CHANGE_S), Average(2 * CHANGE_S), Average(SMOOTHING_S)

    def __call__(self, latest: complex) -> complex:
        latest -= self._offset(latest)
        return self._smooth(latest - self._drift(latest))


class Misalignment:
    """Planar vectors are complex numbers. A new instance is needed whenever the HACF starts again."""

    def __init__(self, weights: tuple[float, ...]) -> None:
        self._velocity, self._speed = Average(SMOOTHING_S), Average(SMOOTHING_S)
        self._doubt = Average(DOUBT_SMOOTHING_S)
        self._integral = 0j
        self._proposed, self._measured = Change(), Change()
        self._agreement, self._energy = Average(VETO_MEMORY_S), Average(VETO_MEMORY_S)
        self.restore(weights)

    def restore(self, weights: tuple[float, ...]) -> None:
        self.weights = np.array(weights)  # body frame; its length, up to 1, says how steady the course has been
        self._usual_speed, self._usual_doubt = 0.0, 1.0
        self._lessons: list[tuple[float, ...]] = []  # speed, doubt and body-frame direction, for each step
        self._sums = np.zeros(6)  # of the lessons by their worth, and of that worth

    def steer(self, prediction: Prediction, tokens: Array) -> Array:
        """The velocities (T, 3), drawn towards the course as far as the network doubts them."""
        level = planar(tokens)
        accel = level[:, rows.ACCEL].sum(axis=1) * (STEP_S / SAMPLES_PER_STEP)
        columns = (
            planar(prediction.velocity),
            prediction.variance[:, 0],
            accel,
            level[:, rows.HEADING],
            level[:, rows.BODY_AXES],
        )
        weights = self.weights.tolist()
        steered = [self._step(weights, *row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        velocity = prediction.velocity.copy()
        velocity[:, :2] = np.array(steered).view(float).reshape(-1, 2)
        return velocity

    def update(self) -> bool:
        """Refit the weights, in closed form, to all that was seen so far. False if there was nothing new."""
        if not self._lessons:
            return False
        lessons = np.array(self._lessons)
        worth = (lessons[:, 0] / lessons[:, 1]) ** 2  # the inverse variance of the direction, sharpened
        fading = np.exp(-len(worth) * STEP_S / MEMORY_S)
        self._sums = fading * self._sums + np.append(worth @ lessons, worth.sum())
        self._usual_speed, self._usual_doubt, *direction = (self._sums[:-1] / self._sums[-1]).tolist()
        self.weights = np.array(direction)
        self._lessons = []
        return True

    def skip(self) -> None:
        """Drop the steps seen since the last update."""
        self._lessons = []

    def _step(
        self,
        weights: list[float],
        velocity: complex,
        variance: float,
        accel: complex,
        heading: complex,
        axes: list[complex],
    ) -> complex:
        smooth = self._velocity(velocity / heading) * heading  # averaged in the turning frame, so turns do not lag
        speed, doubt = self._speed(abs(smooth)).real, self._doubt(variance).real + 1e-6
        if speed > WALKING_SPEED:
            direction = smooth.conjugate() / (abs(smooth) + 1e-9)
            self._lessons.append((speed, doubt, *[(direction * axis).real for axis in axes]))

        course = weights[0] * axes[0] + weights[1] * axes[1] + weights[2] * axes[2]
        steadiness = min(abs(course), 1.0)
        pull = doubt / (doubt + SCATTER**2 + 2 * (1 - steadiness) * speed**2)
        # A network in doubt hedges, by saying a lower speed.
        hedging = min(max(doubt / self._usual_doubt - 1, 0.0), 1.0) * min(speed / HEDGED_SPEED, 1.0)
        speed += hedging * max(self._usual_speed - speed, 0.0)
        correction = pull * (speed * course / abs(course) - smooth) if steadiness else 0j

        # The share of the correction that least squares would keep, to match the integrated acceleration.
        self._integral += accel
        proposed, measured = self._proposed(correction), self._measured(self._integral - accel / 2 - velocity)
        agreement, energy = self._agreement(proposed.conjugate() * measured).real, self._energy(abs(proposed) ** 2).real
        return velocity + correction * min(max((agreement + VETO_PRIOR) / (energy + VETO_PRIOR), 0.0), 1.0)
