"""Trains the network that tells from any ground vehicle's vibration whether it stands, and how fast it goes."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, STEP_RATE, Array
from rio_ros.core.inference.vehicle import (
    LOG_SIGMA,
    LOG_SPEED,
    OUTPUTS,
    SLOWEST,
    STANDING,
    VehicleModel,
    predict_speeds,
)
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.preprocessing.vibration import Vibration
from rio_ros.core.rotations import planar
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.simulation import simulate_drive
from rio_ros.learning.examples import Example
from rio_ros.learning.perceptron_fit import fit_perceptron
from rio_ros.learning.training import minutes_by_source
from rio_ros.learning.vibration_data import draw_rows

STANDING_SHARE = 0.015  # of a recording's usual speed, which its reference's noise grows with
STANDING_TURN = 0.03  # rad/s
SPREAD, RIG_SPREAD = 0.5, 0.15  # of the gains: across vehicles, and for one
SCALE_SIGMA, RIG_SCALE_SIGMA = 0.5, 0.15  # of the log speed's lasting error, likewise
STEPS, REFINING_STEPS = 3000, 1000


def speed_labels(example: Example, pace: float = 1.0) -> Array:
    """(T, 2): the speed in m/s, and 1 where the vehicle stands."""
    speed = np.abs(uniform_filter1d(planar(example.velocity), STEP_RATE // 2))
    turning = np.abs(uniform_filter1d(example.tokens[:, rows.GYRO, 2].mean(axis=1), STEP_RATE // 2))
    standing = (speed < SLOWEST + STANDING_SHARE * np.quantile(speed, 0.9)) & (turning < STANDING_TURN)
    return np.where(example.labelled[:, None], np.column_stack([pace * speed, standing]), np.nan)


def simulated_drives(random: np.random.Generator, count: int = 40, silent: bool = False) -> list[Example]:
    """Vehicles of every size, and sensors that only lie still. With `silent`, some do not vibrate at all."""
    examples = []
    for index in range(count):
        top_speed = np.exp(random.uniform(-1.5, 2.7)) * (index % 4 > 0)
        speeds = [(start, top_speed * random.choice([0, 0.5, 1, 1, -0.3])) for start in range(2, 60, 12)]
        corners = [(start, random.normal(0, 50) * (top_speed > 0)) for start in range(8, 60, 12)]
        roughness = np.exp(random.normal(-2.3, 1)) / (0.5 + top_speed) ** 0.5 * (index % 5 > 0 or not silent)
        samples, position, _ = simulate_drive(60, SAMPLE_RATE, index, speeds, corners, roughness)
        examples.append(simulated_example("simulated-drive", samples, position))
    return examples


def simulated_example(name: str, samples: Samples, position: Array) -> Example:
    """Its velocity has the right size, in a frame of its own."""
    (steps,) = align([Segment(samples, SAMPLE_RATE, "track")])
    velocity = np.gradient(position, samples.time, axis=0)[SAMPLES_PER_STEP // 2 :: SAMPLES_PER_STEP]
    return Example(name, steps.tokens, velocity[: len(steps)], np.ones(len(steps), bool), steps.at_rest)


def train_vehicle(
    training: list[Example], validation: list[Example], start: VehicleModel | None, seed: int = 0, steps: int = 0
) -> VehicleModel:
    """Recordings of several sources give a model for vehicles that it has never seen. Those of one fit that rig."""
    training = [example for example in training if example.familiar and example.labelled.any()]
    one_rig, random = len({example.source for example in training}) == 1, np.random.default_rng(seed)
    torch.manual_seed(seed)
    steps = steps or (REFINING_STEPS if start else STEPS)
    data = draw_rows(
        training + simulated_drives(random, 4 if one_rig else 40), speed_labels, min(steps // 2 + 1, 5000), random
    )
    perceptron = fit_perceptron(
        data, _loss, start.perceptron if start else OUTPUTS, steps, RIG_SPREAD if one_rig else SPREAD
    )
    model = VehicleModel(perceptron, RIG_SCALE_SIGMA if one_rig else SCALE_SIGMA)

    usual = np.nanmean(np.concatenate([speed_labels(example)[:, 0] for example in training]))
    errors = {"this model": _error(validation, model), "a constant forward speed": _error(validation, usual)}
    history = {
        "recipe": {"steps": steps, "seed": seed},
        "start": start and start.name,
        "training": minutes_by_source(training),
        "unfamiliar": {},
        "validation": minutes_by_source(validation),
        "errors": errors | ({"the starting model": _error(validation, start)} if start else {}),
    }
    return replace(model, history=history)


def _error(examples: list[Example], model: VehicleModel | float) -> float:
    """The RMS error of the network's own speed in m/s, before the filter, averaged over the sources."""
    misses: dict[str, list[float]] = defaultdict(list)
    for example in examples:
        speed = (
            predict_speeds(model, Vibration().push(example.tokens)).speed if isinstance(model, VehicleModel) else model
        )
        misses[example.source].extend((speed - speed_labels(example)[:, 0])[example.labelled])
    return float(np.mean([np.sqrt(np.mean(np.square(each))) for each in misses.values() if each]))


def _loss(outputs: Tensor, labels: Tensor) -> Tensor:
    known = labels[:, 0].isfinite().float()
    speed, standing = labels.nan_to_num().unbind(1)
    log_sigma = outputs[..., LOG_SIGMA].clamp(-3, 1)
    # A Laplace law, so that the reference's faults count little.
    error = 2**0.5 * (outputs[..., LOG_SPEED] - (speed + SLOWEST).log()).abs() * (-log_sigma).exp() + log_sigma
    stands = binary_cross_entropy_with_logits(
        outputs[..., STANDING], standing.expand(len(outputs), -1), reduction="none"
    )
    return ((error * (1 - 0.9 * standing) + 3 * stands * (1 + 2 * standing)) * known).mean()
