"""Keeps flat floors flat. Only walking is levelled, so wheels and rotors keep every slope."""

from rio_ros.core.spells import SPELL_S, Spell

LEVEL_CLIMB = 0.08  # m/s from the network's usual reading; stairs give 0.15 or more
LEVEL_SLOPE = 0.1  # m per m
LARGEST_BIAS = 0.05  # m/s
BIAS_MEMORY_S = 30.0


class Leveller:
    def __init__(self) -> None:
        self._bias = 0.0

    def observe(self, spell: Spell) -> float:
        """The false climb of this spell in m/s, for the next one to take back."""
        if not spell.on_foot:
            return 0.0
        surprise = spell.climb - self._bias
        if abs(surprise) > min(LEVEL_CLIMB, LEVEL_SLOPE * abs(spell.velocity)):
            return self._bias
        self._bias = max(-LARGEST_BIAS, min(self._bias + surprise * SPELL_S / BIAS_MEMORY_S, LARGEST_BIAS))
        return spell.climb
