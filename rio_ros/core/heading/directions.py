"""The bias that rest has not shown, found from the way people walk: straight, and in directions walked before.

Each candidate bias turns the walk differently, and keeps its own histogram of courses modulo 90° as three Fourier
terms. It gains weight when that histogram foretells the next course. Where no directions recur, none gains.
"""

import cmath
import math

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.spells import SPELL_S, Spell

CANDIDATES = 512
FARTHEST = 12.0  # standard deviations
KERNEL = {4: 1.1, 8: 1.0, 12: 0.8}  # the weight of each harmonic: a peak about 4° wide
MEMORY_S = 150.0  # of walking: how long a direction is remembered
RECENT_S = 12.0  # and how long until it counts, or any gentle curve would vouch for itself
BLANK_S = 10.0  # the histogram starts as so much walking in all directions
EVIDENCE_S = 600.0
TRUST = 0.5  # independent courses per second
STRAY = 0.2  # likelihood of a course that fits nothing
CORNER = math.radians(16)  # from one spell to the next
CURVE = math.radians(1.2)  # rad/s per unit of reach; a steady turn faster than this is real
CURVE_MEMORY_S = 6.0


def _candidates() -> tuple[Array, Array]:
    """Biases (CANDIDATES, 3) and their lengths: in opposite pairs, in all directions, and denser towards zero."""
    index = np.arange(CANDIDATES // 2) + 0.5
    height, turn = 2 * (index * 0.7548776662 % 1) - 1, math.tau * index * 0.5698402910  # the R2 sequence
    ring, length = np.sqrt(1 - height**2), FARTHEST * (index / len(index)) ** 2
    half = length[:, None] * np.stack([ring * np.cos(turn), ring * np.sin(turn), height], axis=1)
    return np.asfortranarray(np.concatenate([half, -half])), np.tile(length, 2)


_BIASES, _LENGTHS = _candidates()
_EVEN_PRIOR, _TENTH_POWERS = 1.5 * np.log(_LENGTHS), _LENGTHS**10
_KEEP = 1 - SPELL_S / np.array([MEMORY_S, RECENT_S], np.float32)[:, None, None]
_HARMONICS = np.array(list(KERNEL), np.float32)[:, None]
_WEIGHTS = np.array([*KERNEL.values()] * 2, np.float32)  # of the cosines, then of the sines


class Directions:
    """Biases are in standard deviations of the bias filter, so the search narrows as that filter learns."""

    def __init__(self) -> None:
        self._evidence = np.zeros(CANDIDATES)
        self.forget_directions()

    def forget_directions(self) -> None:
        self._exposure = np.zeros(3)
        self._histograms = np.zeros((2, len(_WEIGHTS), CANDIDATES), np.float32)  # all remembered; the recent part
        self._walked_s, self._turn_rate, self._previous = 0.0, 0.0, 0j

    def observe(self, spell: Spell, yaw: float, exposure: Array, reach: float) -> None:
        """`yaw` undoes the filter's own bias so far. A candidate adds its product with `exposure` in this spell."""
        self._exposure += exposure
        previous, self._previous = self._previous, spell.velocity if spell.on_foot else 0j
        if not (previous and spell.on_foot):
            return
        turn = cmath.phase(spell.velocity / previous)
        straightness = _bell(turn / CORNER)
        self._turn_rate += (straightness * turn - SPELL_S * self._turn_rate) / CURVE_MEMORY_S
        weight = SPELL_S * straightness * _bell(self._turn_rate / (CURVE * reach))

        course = cmath.phase(spell.velocity) + yaw - _BIASES @ (self._exposure - exposure / 2)
        # In single precision, where sines are ten times cheaper.
        angles = _HARMONICS * course.astype(np.float32)
        terms = np.concatenate([np.cos(angles), np.sin(angles)])
        density = _WEIGHTS @ (terms * (self._histograms[0] - self._histograms[1])) / (self._walked_s + BLANK_S) + 1
        self._evidence *= 1 - SPELL_S / EVIDENCE_S
        self._evidence += TRUST * weight * np.log(np.maximum(density, 0) + STRAY)

        self._histograms *= _KEEP
        self._histograms += weight * terms
        self._walked_s = self._walked_s * (1 - SPELL_S / MEMORY_S) + weight

    def estimate(self, up: Array, reach: float) -> tuple[Array, float]:
        """The mean bias (3,) and its variance about `up`, given that it is no longer than about `reach`."""
        # The prior ends sharply, since a pentagon walked with a large false bias fits a grid for ever.
        score = self._evidence + _EVEN_PRIOR - _TENTH_POWERS / reach**10
        weights = np.exp(np.maximum(score - score.max(), -50))
        weights /= weights.sum()
        mean = weights @ _BIASES
        return mean, float(weights @ (_BIASES @ up - mean @ up) ** 2)


def _bell(sigmas: float) -> float:
    return math.exp(-0.5 * sigmas**2)
