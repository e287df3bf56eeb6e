"""Keeps flat floors flat and adds the stairs. Only walking is touched, so wheels and rotors keep every slope."""

from rio_ros.core.arrays import clipped
from rio_ros.core.spells import SPELL_S, Spell
from rio_ros.core.stairs import Stairs

LEVEL_CLIMB = 0.08  # m/s from the network's usual reading; stairs give 0.15 or more
LEVEL_SLOPE = 0.1  # m per m
LARGEST_BIAS = 0.05  # m/s
BIAS_MEMORY_S = 30.0
CATCH_UP = 0.6  # m/s at which a finished flight is added


class Leveller:
    def __init__(self) -> None:
        self._bias, self._level_spells = 0.0, 0
        self._doubtful = 0.0  # m/s beyond the bias in the latest spell, which may be the foot of some stairs
        self._stairs, self._added = Stairs(), 0.0  # m

    def observe(self, spell: Spell) -> float:
        """A false climb in m/s, for the next spell to take back. A climb that was missed counts as negative."""
        false_climb = self._level(spell)
        self._stairs.observe(spell, spell.climb - false_climb)
        # A device at rest stays put, so what is owed waits until it moves.
        owed = 0.0 if spell.rest_s else (self._stairs.height - self._added) / SPELL_S
        missed = clipped(owed, CATCH_UP)
        self._added += missed * SPELL_S
        return false_climb - missed

    def _level(self, spell: Spell) -> float:
        surprise = spell.climb - self._bias
        level = spell.on_foot and abs(surprise) < min(LEVEL_CLIMB, LEVEL_SLOPE * abs(spell.velocity))
        self._level_spells = self._level_spells + 1 if level else 0
        settled = self._doubtful if self._level_spells >= 3 else 0.0  # it lay between two level spells
        false_climb, self._doubtful = self._bias * spell.on_foot + settled, surprise
        self._bias = clipped(self._bias + settled * SPELL_S / BIAS_MEMORY_S, LARGEST_BIAS)
        return false_climb
