"""Trains the classifier behind `auto`."""

from collections import Counter
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor
from torch.nn.functional import cross_entropy

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLE_RATE, STEP_RATE, Array
from rio_ros.core.inference.perceptron import Perceptron
from rio_ros.core.inference.platform import PLATFORMS, STANDING
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.report import Report
from rio_ros.core.simulation import simulate_walk
from rio_ros.core.validation import validate_all
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.readers import read_recording
from rio_ros.learning.examples import Example, examples_from
from rio_ros.learning.perceptron_fit import fit_perceptron
from rio_ros.learning.vehicle import simulated_drives, simulated_example, speed_labels
from rio_ros.learning.vibration_data import Rows, draw_rows

FOLDERS = {"carried": ("pedestrian",), "foot": ("foot",), "vehicle": ("car", "wheeled"), "other": ("drone", "legged")}
CLIPS = {"carried": 1100, "foot": 250, "vehicle": 900, "other": 250}
MOST_STEPS = 40 * 60 * STEP_RATE  # of one source
STILL_TURN, STILL_ACCEL = 0.12, 0.25  # rad/s and m/s² RMS, of someone who stands or a rig that waits
SPREAD, STEPS = 0.35, 4000


def read_corpus(corpus: Path, split: str = "train") -> dict[str, list[Example]]:
    found: dict[str, list[Example]] = {platform: [] for platform in PLATFORMS}
    lengths = Counter[str]()
    for platform, folders in FOLDERS.items():
        paths = sorted(path for folder in folders for path in (corpus / folder / split).glob("*.npz"))
        for index in np.random.default_rng(0).permutation(len(paths)):
            if lengths[source := paths[index].name.partition("-")[0]] > MOST_STEPS:
                continue
            recording = read_recording(paths[index], reference="auto" if platform == "vehicle" else None)
            if platform == "vehicle":  # a smooth ride is told from standing by its reference
                examples = examples_from(recording, InputSettings())[0]
            else:
                runs = align(validate_all(recording.samples, InputSettings(), Report()))
                examples = [
                    Example(recording.name, run.tokens, run.tokens[:, 0], run.at_rest, run.at_rest) for run in runs
                ]
            found[platform] += [example for example in examples if len(example) > STEP_RATE]
            lengths[source] += sum(map(len, examples))
    return found


def fit_classifier(found: dict[str, list[Example]], seed: int = 0) -> Perceptron:
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    walks = [simulate_walk(40, SAMPLE_RATE, rest_s, seed)[:2] for rest_s in (-2, 3)]
    simulated = {
        "carried": [simulated_example("simulated-walk", *walk) for walk in walks],
        "vehicle": simulated_drives(random, silent=True),
    }
    parts = []
    for index, platform in enumerate(PLATFORMS):

        def label(example: Example, pace: float, index: int = index) -> Array:
            standing = speed_labels(example)[:, 1] if PLATFORMS[index] == "vehicle" else _is_still(example)
            return np.where(standing > 0, STANDING, index + 0 * standing)[:, None]

        parts.append(draw_rows(found[platform] + simulated.get(platform, []), label, CLIPS[platform], random))
    features, labels = map(torch.cat, zip(*parts, strict=True))
    known = labels[:, 0].isfinite()
    return fit_perceptron(Rows(features[known], labels[known]), _loss, STANDING + 1, STEPS, SPREAD)


def _is_still(example: Example) -> Array:
    turning, shaking = (
        uniform_filter1d(np.square(example.tokens[:, part]).sum(axis=2).mean(axis=1), STEP_RATE, origin=STEP_RATE // 3)
        for part in (rows.GYRO, rows.ACCEL)
    )
    return (turning < STILL_TURN**2) & (shaking < STILL_ACCEL**2)


def _loss(outputs: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(outputs.mT, labels[:, 0].long().expand(len(outputs), -1), label_smoothing=0.02)
