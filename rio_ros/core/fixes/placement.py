"""A Kalman filter on where the track lies: map displacement = factor × odom displacement, as complex numbers.

The factor holds heading and scale. The model is linear in it, so an unknown yaw is just a factor of 0 ± 1.
"""

import cmath
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.fixes import trail

GATE = 25.0  # squared sigmas
SCALE_SIGMA = 0.15
SCALES = (0.5, 2.0)  # beyond these it is the fix that is wrong
HEIGHT_SLACK = 10.0  # m; lifts go unseen
LEAST_LEVEL = 0.25  # of the body's x axis; any steeper and it has no clear yaw


class Fix(NamedTuple):
    time: float
    position: Array  # (3,) m
    covariance: Array  # (3, 3) m²
    yaw: float | None
    yaw_variance: float


@dataclass(frozen=True)
class Placement:
    mark: Array  # the trail at the latest fix
    mean: Array  # (4,) x and y in the map at that mark, then the factor's real and imaginary parts
    covariance: Array  # (4, 4)
    height: float
    height_variance: float
    oriented: bool = False
    fixes: int = 1

    @staticmethod
    def first(fix: Fix, mark: Array) -> "Placement":
        covariance = np.eye(4) / 2
        covariance[:2, :2] = fix.covariance[:2, :2]
        placed = Placement(mark, np.array([*fix.position[:2], 0, 0]), covariance, fix.position[2], fix.covariance[2, 2])
        return placed._with_yaw(fix) or placed

    @property
    def factor(self) -> complex:
        return complex(*self.mean[2:])

    @property
    def shown_factor(self) -> complex:
        """Until the yaw is known the track keeps its size, along the best guess."""
        return self.factor if self.oriented else cmath.rect(1, cmath.phase(self.factor))

    def without_yaw(self) -> "Placement":
        covariance = np.eye(4) / 2
        covariance[:2, :2] = self.covariance[:2, :2]
        return replace(self, mean=self.mean * [1, 1, 0, 0], covariance=covariance, oriented=False, fixes=1)

    def predict(self, marks: Array) -> tuple[Array, Array, Array, Array]:
        """Means (T, 4), covariances (T, 4, 4), heights (T,) and their variances at later marks."""
        since, place = marks - self.mark, marks[:, trail.PLACE]
        motion = np.tile(np.eye(4), (len(marks), 1, 1))
        motion[:, :2, 2:] = _multiplier(since[:, trail.PLACE])
        # Noise that entered the factor at some place has acted on all the way since.
        turn_noise, moment = since[:, trail.TURN_NOISE].real, since[:, trail.TURN_MOMENT]
        lever = turn_noise * place - moment
        swept = ((lever - moment) * place.conj() + since[:, trail.TURN_INERTIA] + since[:, trail.NOISE]).real
        noise = np.array([swept, swept, turn_noise, turn_noise]).T[:, None] * np.eye(4)
        noise[:, :2, 2:], noise[:, 2:, :2] = _multiplier(lever), _multiplier(lever.conj())
        return (
            motion @ self.mean,
            motion @ self.covariance @ motion.transpose(0, 2, 1) + noise,
            self.height + since[:, trail.HEIGHT].real,
            self.height_variance + since[:, trail.CLIMB_NOISE].real,
        )

    def corrected(self, fix: Fix, mark: Array) -> "Placement | None":
        """None if the fix is too far from this placement to be believed."""
        mean, covariance, height, variance = (part[0] for part in self.predict(mark[None]))
        rise, both = fix.position[2] - height, variance + fix.covariance[2, 2]
        if abs(rise) > HEIGHT_SLACK + math.sqrt(GATE * both):
            return None
        gain = variance / both
        moved = Placement(
            mark, mean, covariance, height + gain * rise, gain * fix.covariance[2, 2], self.oriented, self.fixes + 1
        )
        placed = moved._observe(np.eye(2, 4), fix.position[:2] - mean[:2], fix.covariance[:2, :2])
        placed = placed and placed._with_scale()
        return placed and placed._with_yaw(fix)

    def _with_scale(self) -> "Placement | None":
        """The scale is near one, which becomes a linear fact once the factor has a direction."""
        scale, sigma = abs(self.factor), math.sqrt(self.covariance[2:, 2:].trace() / 2)
        if not SCALES[0] - 3 * sigma < scale < SCALES[1] + 2 * sigma:
            return None
        if self.oriented or scale < 2.5 * sigma:
            return self
        outward = np.array([[0, 0, *self.mean[2:] / scale]])
        return replace(self, oriented=True)._observe(outward, np.array([1 - scale]), SCALE_SIGMA**2)

    def _with_yaw(self, fix: Fix) -> "Placement | None":
        forward = complex(self.mark[trail.FORWARD])
        if fix.yaw is None or abs(forward) < LEAST_LEVEL or fix.yaw_variance > 1:
            return self
        turn = cmath.rect(1, fix.yaw - cmath.phase(forward))
        if self.oriented:
            sideways = 1j / self.factor.conjugate()
            surprise = np.array([cmath.phase(turn / self.factor)])
            return self._observe(np.array([[0, 0, sideways.real, sideways.imag]]), surprise, fix.yaw_variance)
        covariance, axes = self.without_yaw().covariance, _multiplier(np.array([turn]))[0]
        covariance[2:, 2:] = axes * [SCALE_SIGMA**2, fix.yaw_variance] @ axes.T
        mean = np.array([*self.mean[:2], turn.real, turn.imag])
        return replace(self, mean=mean, covariance=covariance, oriented=True)

    def _observe(self, rows: Array, surprise: Array, noise: Array | float) -> "Placement | None":
        seen = rows @ self.covariance
        weight = np.linalg.inv(seen @ rows.T + noise)
        if not surprise @ weight @ surprise < GATE:
            return None
        covariance = self.covariance - seen.T @ weight @ seen
        return replace(self, mean=self.mean + seen.T @ weight @ surprise, covariance=(covariance + covariance.T) / 2)


def _multiplier(numbers: Array) -> Array:
    """(T, 2, 2) matrices that multiply an (x, y) as these complex numbers would."""
    return np.array([[numbers.real, numbers.imag], [-numbers.imag, numbers.real]]).T
