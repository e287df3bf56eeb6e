"""Random clips of the examples, cut on the device that trains."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLES_PER_STEP, STEP_RATE, Array
from rio_ros.learning.examples import Example

SOURCE_BALANCE = 0.3  # a source is drawn in proportion to its length to this power
VIGOUR_BALANCE = 0.5  # likewise each degree of vigour within a source, so that running and swinging get their share
VIGOURS = (1.0, 2.0, 4.0, 8.0)  # m/s² RMS: the edges between those degrees
LARGEST_WARP = 0.15  # log of the factor by which a clip is sped up or slowed down
NUMBERS_PER_CLIP = 40
CPU = torch.device("cpu")


class Draws:
    """Random numbers, one for each clip at each call. They are drawn beforehand, so every device gets the same."""

    def __init__(self, uniform: Tensor) -> None:
        self._rows = iter(uniform.unbind())

    @staticmethod
    def numbers(random: np.random.Generator, clips: int) -> Tensor:
        return torch.from_numpy(random.random((NUMBERS_PER_CLIP, clips)))

    def uniform(self, low: float, high: float) -> Tensor:
        return (low + (high - low) * next(self._rows)).float()

    def normal(self, sigma: float) -> Tensor:
        """Cut off at 2.6 sigma."""
        return self.uniform(-0.99, 0.99).erfinv() * (sigma * 2**0.5)

    def chance(self, share: float) -> Tensor:
        return next(self._rows) < share

    def choice(self, bounds: Tensor) -> Tensor:
        """Indices, by cumulative chances that end at 1."""
        return torch.searchsorted(bounds, next(self._rows).contiguous()).clamp(max=len(bounds) - 1)


class Clips(NamedTuple):
    tokens: Tensor  # (steps, clips, ROWS, 3)
    velocity: Tensor  # (steps, clips, 3)
    labelled: Tensor  # (steps, clips)
    directed: Tensor  # (clips,) False where the labels' yaw is unknown
    familiar: Tensor  # (clips,)


class ClipSampler:
    """The examples end to end, at half precision. `chances` (all steps,) says how often a clip lies over each step."""

    def __init__(
        self, examples: list[Example], steps: int, chances: Array | None = None, device: torch.device = CPU
    ) -> None:
        def joined(columns: list[Array], kind: torch.dtype) -> Tensor:
            return torch.cat([torch.from_numpy(column).to(kind) for column in columns]).to(device)

        self._tokens = joined([example.tokens for example in examples], torch.half)
        self._velocity = joined([example.velocity for example in examples], torch.float)
        self._labelled = joined([example.labelled for example in examples], torch.bool)
        self._directed = joined([e.labelled if e.directed is None else e.directed for e in examples], torch.bool)
        self._familiar = torch.tensor([example.familiar for example in examples], device=device)
        self._edges = torch.tensor([0, *map(len, examples)], device=device).cumsum(0)
        self._steps = torch.arange(steps, device=device).unsqueeze(1)
        self._samples = torch.arange(1 - SAMPLES_PER_STEP, 1, device=device)
        chances = balanced(examples) if chances is None else chances
        self._bounds = torch.from_numpy(chances.cumsum() / chances.sum()).to(device)

    def draw(self, draws: Draws, warp: float = LARGEST_WARP) -> Clips:
        """The same path at another pace: rates scale with the pace, and accelerations with its square."""
        over, pace = draws.choice(self._bounds), draws.uniform(-warp, warp).exp()
        example = torch.searchsorted(self._edges, over, right=True) - 1
        first, final = self._edges[example], self._edges[example + 1] - 1
        span = (pace * (len(self._steps) - 1)).ceil().long()
        start = (over - (draws.uniform(0, 1) * span).long()).minimum(final - span).maximum(first)
        offset = pace * self._steps
        inside = offset <= final - start
        offset = offset.minimum(final - start)
        before, after, share = start + offset.long(), start + offset.ceil().long(), offset.frac().unsqueeze(2)

        last = SAMPLES_PER_STEP - 1
        sample = (offset.unsqueeze(2) * SAMPLES_PER_STEP + last + pace.unsqueeze(1) * self._samples).round().long()
        sample = sample.clamp(min=0)
        row = (start.unsqueeze(1) + sample // SAMPLES_PER_STEP) * rows.ROWS + sample % SAMPLES_PER_STEP
        every_row, slow, scale = self._tokens.view(-1, 3), self._tokens[:, rows.ACCEL.stop :], pace.view(-1, 1, 1)
        gyro, accel = every_row[row + rows.GYRO.start] * scale, every_row[row + rows.ACCEL.start] * scale**2
        tokens = torch.cat((gyro, accel, slow[before].float().lerp(slow[after].float(), share.unsqueeze(3))), 2)
        tokens[:, :, rows.INTEGRALS] *= scale
        velocity = self._velocity[before].lerp(self._velocity[after], share) * pace.unsqueeze(1)
        return Clips(tokens, velocity, self._labelled[before] & inside, self._directed[over], self._familiar[example])


def balanced(examples: list[Example]) -> Array:
    """Each step's chance, summing to 1, such that no source or kind of motion drowns the others."""
    places = defaultdict(list)
    edges = np.cumsum([0, *map(len, examples)])
    vigour = np.empty(edges[-1], int)
    for example, start, end in zip(examples, edges, edges[1:], strict=False):
        power = np.square(example.tokens[:, rows.ACCEL.start]).sum(axis=1)
        vigour[start:end] = np.searchsorted(np.square(VIGOURS), uniform_filter1d(power, 5 * STEP_RATE))
        places[example.source].append(np.arange(start, end)[example.labelled | ~example.labelled.any()])
    chances = np.zeros(edges[-1])
    for parts in places.values():
        steps = np.concatenate(parts)
        within = np.bincount(vigour[steps])[vigour[steps]] ** (VIGOUR_BALANCE - 1)
        chances[steps] = within / within.sum() * len(steps) ** SOURCE_BALANCE
    return np.asarray(chances / chances.sum())
