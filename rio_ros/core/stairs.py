"""Finds flights of stairs in the upward acceleration. The network cannot: they outlast its context."""

import numpy as np

from rio_ros.core.arrays import STEP_RATE, STEP_S
from rio_ros.core.preprocessing.hacf import GRAVITY_MEMORY_S
from rio_ros.core.spells import SPELL_S, SPELL_STEPS, Spell

PACES = np.array([0.17, 0.23, 0.3, 0.38, 0.47, 0.57])  # m/s up or down a flight
# One explanation is kept for each climb. A flight's last second has its own, or it would crowd out the level one.
CLIMBS, LEVEL, ENDING = np.r_[0, 0, PACES, -PACES], 0, 1
LONGEST_FLIGHT_S = 17
LEAST_RISE = 0.6  # m; less is more likely a hand or a kerb
RETURN_WITHIN = 0.16  # m/s of the baseline, or it was the baseline that moved
CHANGE_COST, FLIGHT_COST, RULED_OUT = 4.0, 0.07, 1e3  # negative log odds: to begin or end a flight, and per s on it
OFFSET_GAIN, DRIFT_GAIN = 0.64, 0.1  # of the baseline's alpha-beta filter
NOISE_FLOOR, NOISE_SHARE, FIRST_NOISE, LARGEST_NOISE, NOISE_MEMORY_S = 0.042, 1.24, 0.34, 0.3, 3.6  # noises in m/s
TAILS = 2.45  # the misfit's Student-t exponent
HUMAN_RHYTHM = 0.47  # people give 0.55 or more, and the hard footfalls of a robot mostly 0.4 or less
HOPELESS_NOISE = 0.05  # m/s; a baseline this rough makes flights of its own
CHARACTER_MEMORY_S = 12.0  # over which those two are judged

_ALL, _ON_FLIGHT = np.arange(len(CLIMBS)), CLIMBS != 0
_ROW_STARTS = _ALL * len(_ALL)
_LOW, _HIGH = np.minimum.outer(CLIMBS, CLIMBS), np.maximum.outer(CLIMBS, CLIMBS)
_COSTS = np.full(_LOW.shape, RULED_OUT)  # (to, from)
_COSTS[LEVEL, ~_ON_FLIGHT], _COSTS[_ON_FLIGHT, _ON_FLIGHT] = 0, FLIGHT_COST
_COSTS[ENDING, _ON_FLIGHT] = _COSTS[np.ix_(_ON_FLIGHT, ~_ON_FLIGHT)] = CHANGE_COST
# Two boxes average out strides and steps. A third sums the acceleration over one second.
_SECOND = np.ones(round(STEP_RATE))
_KERNEL = STEP_S * np.convolve(np.convolve(_SECOND / len(_SECOND), np.ones(11) / 11), _SECOND)


class Stairs:
    """A Viterbi search, second by second. The integral of the acceleration is a drifting baseline plus the climb."""

    def __init__(self) -> None:
        self.height = 0.0  # m that the finished flights add to what has been shown; hindsight may revise it
        self._lift, self._velocity, self._noise = np.zeros(len(_KERNEL) - len(_SECOND)), 0.0, FIRST_NOISE
        self._costs, self._paths = RULED_OUT * (_ALL != LEVEL), np.zeros((6, len(CLIMBS)))
        self._rhythm, self._roughness = HUMAN_RHYTHM, 0.0

    def observe(self, spell: Spell, shown: float) -> None:
        """`shown` is the climb in m/s that the track has anyway."""
        self._rhythm += spell.on_foot * (spell.rhythm - self._rhythm) * SPELL_S / CHARACTER_MEMORY_S
        possible = spell.on_foot and self._rhythm > HUMAN_RHYTHM and self._roughness < HOPELESS_NOISE
        lift = np.concatenate([self._lift, spell.lift])
        self._lift = lift[SPELL_STEPS:]
        for start in range(0, SPELL_STEPS, STEP_RATE):
            change = float(lift[start : start + len(_KERNEL)] @ _KERNEL)
            # The running estimate of gravity has swallowed a part of any lasting climb.
            swallowed = (self._velocity + change / 2) / GRAVITY_MEMORY_S
            self._velocity += change
            self._explain(change + swallowed, shown, possible)

    def _explain(self, change: float, shown: float, possible: bool) -> None:
        """Extends each explanation by one second, in which the upward velocity seemed to gain `change`."""
        seeming = self._paths[0] - self._paths[1] + change
        # The second in which a flight begins or ends may read anything between the two climbs.
        misfits = seeming - np.minimum(np.maximum(seeming, _LOW), _HIGH)
        costs = self._costs + _COSTS + TAILS * np.log1p((misfits / (NOISE_FLOOR + NOISE_SHARE * self._noise)) ** 2)
        if abs(misfits[LEVEL, ENDING]) > RETURN_WITHIN:
            costs[LEVEL, ENDING] += RULED_OUT
        before = costs.argmin(axis=1)
        chosen = _ROW_STARTS + before
        costs, misfit, seeming = costs.take(chosen), misfits.take(chosen), seeming.take(before)
        self._paths = self._paths.take(before, axis=1)
        above_baseline, drift, flight_s, rise, missed, height = self._paths  # m/s, m/s², s, m, m, m
        above_baseline[:] = seeming - OFFSET_GAIN * misfit
        drift += DRIFT_GAIN * misfit
        flight_s += 1
        rise += (climb := seeming - misfit)
        missed += climb - shown
        if abs(rise[ENDING]) > LEAST_RISE:
            height[ENDING] += missed[ENDING]
        flight_s[: ENDING + 1] = rise[: ENDING + 1] = missed[: ENDING + 1] = 0
        np.add(costs, RULED_OUT, costs, where=flight_s > LONGEST_FLIGHT_S * possible)
        best = costs.argmin()
        self._costs = costs - costs[best]
        noise = min(abs(float(misfit[best])), LARGEST_NOISE)
        self._noise += (noise - self._noise) / NOISE_MEMORY_S
        self._roughness += (noise - self._roughness) / CHARACTER_MEMORY_S
        if best == LEVEL:
            self.height = float(height[LEVEL])
