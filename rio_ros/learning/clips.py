"""Random, augmented clips of the examples."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLES_PER_STEP, Array
from rio_ros.core.rotations import yawed
from rio_ros.learning.examples import Example

SOURCE_BALANCE = 0.1  # a source is drawn in proportion to its length to this power
LARGEST_WARP = 0.15  # log of the factor by which a clip is sped up or slowed down
SCRAMBLED = 0.25  # share of the clips


class Clips(NamedTuple):
    tokens: Array  # (steps, clips, ROWS, 3)
    velocity: Array  # (steps, clips, 3)
    labelled: Array  # (steps, clips)
    familiar: Array  # (clips,)

    @staticmethod
    def join(parts: "list[Clips]") -> "Clips":
        return Clips(*(np.concatenate(column, min(1, column[0].ndim - 1)) for column in zip(*parts, strict=True)))


class ClipSampler:
    def __init__(self, examples: list[Example], steps: int, warp: float = LARGEST_WARP) -> None:
        self._examples, self._steps, self._warp = examples, steps, warp
        lengths = Counter[str]()
        for example in examples:
            lengths[example.source] += len(example)
        shares = np.array([len(example) * lengths[example.source] ** (SOURCE_BALANCE - 1) for example in examples])
        self._bounds = shares.cumsum() / shares.sum()

    def draw(self, random: np.random.Generator, count: int) -> Clips:
        chosen = [self._examples[index] for index in np.searchsorted(self._bounds, random.random(count))]
        tokens = np.empty((self._steps, count, rows.ROWS, 3), np.float32)
        velocity = np.empty((self._steps, count, 3), np.float32)
        labelled = np.empty((self._steps, count), bool)
        for clip, example in enumerate(chosen):
            tokens[:, clip], velocity[:, clip], labelled[:, clip] = self._warped(random, example)
        return Clips(tokens, velocity, labelled, np.array([example.familiar for example in chosen], bool))

    def _warped(self, random: np.random.Generator, example: Example) -> tuple[Array, Array, Array]:
        """The same path at another pace: rates scale with the pace, and accelerations with its square."""
        pace = float(np.exp(random.uniform(-self._warp, self._warp)))
        final = len(example) - 1
        # Starts overhang both ends, so that a recording's first and last seconds are drawn as often as the rest.
        slack = final - (self._steps - 1) * pace
        start = np.clip(random.uniform(-self._steps / 2, slack + self._steps / 2), 0, max(slack, 0))
        unclipped = start + pace * np.arange(self._steps)
        at = unclipped.clip(max=final)
        before, after = at.astype(int), np.ceil(at).astype(int)
        share = (at - before).astype(np.float32)[:, None]

        tokens = example.tokens[before]
        slow = slice(rows.ACCEL.stop, None)
        tokens[:, slow] += share[..., None] * (example.tokens[after, slow] - tokens[:, slow])
        last = SAMPLES_PER_STEP - 1
        sample = np.rint(at[:, None] * SAMPLES_PER_STEP + last + pace * np.arange(-last, 1)).astype(int).clip(0)
        row = sample // SAMPLES_PER_STEP * rows.ROWS + sample % SAMPLES_PER_STEP
        every_row = example.tokens.reshape(-1, 3)
        tokens[:, rows.GYRO] = every_row.take(row + rows.GYRO.start, axis=0) * pace
        tokens[:, rows.ACCEL] = every_row.take(row + rows.ACCEL.start, axis=0) * pace**2
        tokens[:, rows.INTEGRALS] *= pace
        velocity = pace * ((1 - share) * example.velocity[before] + share * example.velocity[after])
        return tokens, velocity, example.labelled[before] & (unclipped <= final)


def mirror_some(random: np.random.Generator, clips: Clips) -> None:
    """A left-handed walker for a right-handed one. Angular velocity is an axial vector, so it flips the other way."""
    flip = np.ones((len(clips.familiar), 3), np.float32)
    flip[:, 1] = random.choice([-1, 1], len(flip))
    flips = np.repeat(flip[:, None], rows.ROWS, axis=1)
    flips[:, rows.GYRO] *= flip[:, 1, None, None]
    clips.tokens[:] *= flips
    clips.velocity[:] *= flip


def scramble_rocking(random: np.random.Generator, clips: Clips) -> None:
    """Turn and scale some clips' level angular velocity. How a device rocks is a habit of its wearer, not physics."""
    count = len(clips.familiar)
    chosen = random.random(count) < SCRAMBLED
    rocking = yawed(clips.tokens[:, :, rows.GYRO], (random.uniform(0, 2 * np.pi, count) * chosen)[:, None])
    clips.tokens[:, :, rows.GYRO, :2] = rocking[..., :2] * np.exp(random.normal(0, 0.4, count) * chosen)[:, None, None]


def turn_each(random: np.random.Generator, clips: Clips) -> None:
    yaw = random.uniform(0, 2 * np.pi, len(clips.familiar))
    clips.tokens[:] = yawed(clips.tokens, yaw[:, None])
    clips.velocity[:] = yawed(clips.velocity, yaw)


def overlay(clips: Clips, extra: Clips) -> None:
    """Add `extra`'s acceleration, and its integrals, to the first clips."""
    count, linear = len(extra.familiar), slice(rows.ACCEL.start, rows.INTEGRALS.stop)
    clips.tokens[:, :count, linear] += extra.tokens[:, :, linear]
