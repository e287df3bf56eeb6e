"""A bounded store of labelled motion, in which the commonest kind makes room for the rest."""

import copy
from collections import Counter
from dataclasses import replace

import numpy as np

from rio_ros.core import tokens as rows
from rio_ros.core.rotations import planar
from rio_ros.learning.examples import Example

CAPACITY = 150  # pieces: 16 minutes, in 13 MB
SPEEDS = (0.1, 0.3, 0.7, 1.5, 3, 6, 12)  # m/s: the edges between kinds of motion
TURN_RATES = (0.05, 0.2)  # rad/s
FEWEST_LABELS = 40  # steps


class ReplayBuffer:
    def __init__(self) -> None:
        self._pieces: dict[int, Example] = {}  # oldest first

    @property
    def examples(self) -> list[Example]:
        """Each kind of motion is a source, so that a rare kind is drawn often too."""
        return list(self._pieces.values())

    def keep(self, number: int, piece: Example) -> None:
        """A piece under a number that is here already brings better labels, unless it brings fewer."""
        known = self._pieces.get(number)
        if piece.labelled.sum() < max(FEWEST_LABELS, 0.8 * known.labelled.sum() if known else 0):
            return
        speed = np.abs(planar(piece.velocity[piece.labelled])).mean()
        turn_rate = np.abs(piece.tokens[piece.labelled, rows.GYRO, 2].mean(axis=1)).mean()
        name = f"{np.searchsorted(SPEEDS, speed)}/{np.searchsorted(TURN_RATES, turn_rate)}-{number}"
        self._pieces[number] = copy.deepcopy(replace(piece, name=name))  # a view would keep its whole window alive
        if len(self._pieces) > CAPACITY:
            commonest = Counter(kept.source for kept in self._pieces.values()).most_common(1)[0][0]
            del self._pieces[next(key for key, kept in self._pieces.items() if kept.source == commonest)]
