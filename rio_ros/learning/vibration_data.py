"""Vibration features to train on, varied as another sensor, mount or vehicle would vary them."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, STEP_RATE, Array, resampled
from rio_ros.core.preprocessing.vibration import BANDS, CHANNELS, FLOORS, SHAPE, Vibration
from rio_ros.learning.examples import Example

CLIP_STEPS = 40 * STEP_RATE
FIRST_STEPS = 3 * STEP_RATE  # all kept, as the first answers set the course
STRIDE = 6  # steps between the later rows that are kept
LARGEST_WARP = 0.3  # log of the factor by which a clip is sped up or slowed down
RATES = (25, 40, 50, 100, 200, 200, 200)  # Hz, of the sensors that are imitated
NOISE = (0.002, 0.015)  # rad/s and m/s² of a usual sensor, in the widest band
SOURCE_BALANCE = 0.2  # a source is drawn in proportion to its length to this power

# The labels (T, L) of an example's steps, if it were played at a pace. NaN where there are none.
type Labeller = Callable[[Example, float], Array]


class Rows(NamedTuple):
    features: Tensor  # (N, FEATURES)
    labels: Tensor  # (N, L)


def draw_rows(examples: list[Example], label: Labeller, clips: int, random: np.random.Generator) -> Rows:
    """From clips that each start afresh, as a recording does."""
    lengths = Counter[str]()
    for example in examples:
        lengths[example.source] += len(example)
    shares = np.array([len(example) * lengths[example.source] ** (SOURCE_BALANCE - 1) for example in examples])
    features, labels = [], []
    for index in random.choice(len(examples), clips, p=shares / shares.sum()):
        example, pace = examples[index], float(np.exp(random.uniform(-LARGEST_WARP, LARGEST_WARP)))
        start = np.clip(random.integers(-CLIP_STEPS // 2, len(example)), 0, max(len(example) - CLIP_STEPS, 0))
        clip = example[start : start + CLIP_STEPS]
        tokens = _replayed(clip.tokens, pace, float(random.choice(RATES)))
        kept = np.r_[0 : min(FIRST_STEPS, len(tokens)), FIRST_STEPS : len(tokens) : STRIDE]
        features.append(Vibration().push(tokens)[kept])
        labels.append(label(clip, pace)[((kept + 1) * pace - 1).astype(int).clip(0, len(clip) - 1)])
    return Rows(*(torch.from_numpy(np.concatenate(column, dtype=np.float32)) for column in (features, labels)))


def _replayed(tokens: Array, pace: float, rate: float) -> Array:
    """The gyro's and the accelerometer's rows of the same path at another pace, read at another rate."""
    readings = np.concatenate([tokens[:, rows.GYRO] * pace, tokens[:, rows.ACCEL] * pace**2], axis=2).reshape(-1, 6)
    read = np.arange(0, len(readings) - 1, pace * SAMPLE_RATE / rate)
    grid = pace * np.arange(int(len(tokens) / pace) * SAMPLES_PER_STEP)
    even = resampled(grid, read, readings[np.rint(read).astype(int)]).reshape(-1, SAMPLES_PER_STEP, 2, 3)
    return even.swapaxes(1, 2).reshape(len(even), -1, 3).astype(np.float32)


def vary(features: Tensor, spread: float) -> Tensor:
    """Each row with its own gains, of about `spread` in the log, and its own noise or idling."""
    count, height = len(features), torch.linspace(0, 1, BANDS)
    gain = torch.randn(count, 1, 1, 1) + 0.6 * torch.randn(count, 1, CHANNELS, 1)
    gain = gain * height**0.7 + (0.5 * height + 0.2) * torch.randn(count, 1, CHANNELS, BANDS)
    noise = torch.tensor(NOISE).log().repeat_interleave(2)[:, None] + 2.5 * torch.rand(count, 1, 1, 1) * (height - 1)
    noise = noise + 1.2 * torch.randn(count, 1, 1, 1) + 0.6 * torch.randn(count, 1, CHANNELS, 1) - 0.5
    varied = torch.logaddexp(2 * (features.view(-1, *SHAPE) + spread * gain), 2 * noise) / 2
    return varied.maximum(torch.tensor(np.log(FLOORS), dtype=torch.float32)[:, None]).flatten(1)
