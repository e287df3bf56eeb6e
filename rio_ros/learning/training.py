"""From examples to a calibrated model, with a record of how it was made and how good it is."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from rio_ros.core import backbones
from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.backbones.base import Backbone
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.model import Model
from rio_ros.core.rotations import planar
from rio_ros.learning.batches import Batches
from rio_ros.learning.calibration import Trial, calibrated, errors_per_second
from rio_ros.learning.cluster import Cluster
from rio_ros.learning.coarse_labels import refined
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.examples import Example
from rio_ros.learning.fitting import Progress, fit_network
from rio_ros.learning.rig import ConstantSpeed, is_rigid, thrust_axis
from rio_ros.learning.widening import widened

DEFAULT_STEPS = (1000, 12000)  # one for each second of data, within these


def train(
    training: list[Example],
    validation: list[Example],
    config: TrainingConfig,
    start: Model | None = None,
    checkpoint: Path | None = None,
    show: Progress = lambda progress, loss: None,
    unseen: Sequence[Trial] = (),
) -> Model:
    if not config.steps:
        seconds = sum(map(len, _labelled(training))) // STEP_RATE
        config = replace(config, steps=10**7 if config.minutes else int(np.clip(seconds, *DEFAULT_STEPS)))
    cluster = Cluster()
    network, batches = prepared(training, config, start, cluster.device)
    steps = fit_network(network, batches, config, cluster, checkpoint, show)
    return finished(network, training, validation, replace(config, steps=steps), start, unseen)


def prepared(
    training: list[Example], config: TrainingConfig, start: Model | None, device: torch.device
) -> tuple[Backbone, Batches]:
    torch.manual_seed(config.seed)
    network, labelled = copy.deepcopy(start.network) if start else _fresh(config), _labelled(training)
    if start and config.width not in (0, network.width):
        network = widened(network, config.width)
    network.rigid = is_rigid(labelled) if config.mounting == "auto" else config.mounting == "rigid"
    network.thrust_axis = thrust_axis(labelled) if network.rigid else (0.0, 0.0, 0.0)
    if not network.rigid:
        training = [refined(example) if example.familiar else example for example in training]
    return network, Batches(training, network, config.seed, clips=config.clips, augment=config.augment, device=device)


def finished(
    network: Backbone,
    training: list[Example],
    validation: list[Example],
    config: TrainingConfig,
    start: Model | None,
    unseen: Sequence[Trial] = (),
) -> Model:
    own, labelled = [example for example in training if example.familiar], _labelled(training)
    errors = {"this model": _error(validation, _running(network))}
    if start:
        errors["the starting model"] = _error(validation, _running(start.network))
    errors["a constant forward speed"] = _error(validation, ConstantSpeed(labelled))
    history = {
        "recipe": asdict(config),
        "start": start.name if start else None,
        "training": minutes_by_source(own),
        "unfamiliar": minutes_by_source([example for example in training if not example.familiar]),
        "validation": minutes_by_source(validation),
        "errors": errors,
    }
    return calibrated(Model(network, history=history), labelled, validation, unseen)


def _labelled(training: list[Example]) -> list[Example]:
    return [example for example in training if example.familiar and example.labelled.any()]


def _fresh(config: TrainingConfig) -> Backbone:
    size = {"width": config.width} if config.width else {}
    return backbones.named(config.backbone)(config.members, **size)


def _running(network: Backbone) -> Callable[[Example], Array]:
    return lambda example: planar(Ensemble(network).push(example.tokens).velocity)


def _error(examples: list[Example], predict: Callable[[Example], Array]) -> float:
    """The RMS error of one second's mean velocity, in m/s, averaged over the sources."""
    squares: dict[str, list[float]] = defaultdict(list)
    for example in examples:
        error, sound = errors_per_second(predict(example), example)
        squares[example.source].extend(np.abs(error[sound]) ** 2)
    return float(np.mean([np.sqrt(np.mean(values)) for values in squares.values() if values]))


def minutes_by_source(examples: list[Example]) -> dict[str, float]:
    minutes: dict[str, float] = defaultdict(float)
    for example in examples:
        minutes[example.source or example.name] += len(example) / STEP_RATE / 60
    return {source: round(total, 1) for source, total in sorted(minutes.items())}
