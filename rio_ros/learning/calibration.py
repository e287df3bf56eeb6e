"""Thresholds and covariance, from what the ensemble does on data that it was not trained on."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.stats import gmean

from rio_ros.core.adaptation import BATCH_STEPS
from rio_ros.core.arrays import CHI2_95, STEP_RATE, Array
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.inference.uncertainty import Uncertainty
from rio_ros.core.model import PAPER, Calibration, Model
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.learning.examples import Example
from rio_ros.learning.rig import holds_still, stays_level

COVERAGE = 0.94  # of errors against the labels, whose own noise makes that about 95 % of true errors
UPDATE_QUANTILE = 0.5
TEST_TIME_RATE = 2e-6  # at the paper preset's rate, the streaming backbone gets worse as it adapts
RESTORE_QUANTILE = 0.001
FAMILIAR_FACTOR = 10.0  # on the spread that 99 % of validation stays under


def calibrated(model: Model, training: list[Example], validation: list[Example]) -> Model:
    predictions = [Ensemble(model.network).push(example.tokens) for example in validation]
    lasting = [uniform_filter1d(prediction.ensemble_variance, BATCH_STEPS) for prediction in predictions]
    policy = replace(
        PAPER,
        restore_below=_quantile(
            [prediction.ensemble_variance for prediction in predictions], validation, RESTORE_QUANTILE
        ),
        update_above=_quantile(lasting, validation, UPDATE_QUANTILE),
        learning_rate=TEST_TIME_RATE,
        learns_course=not model.network.rigid,  # a rigid rig's network has learned it already
    )
    speeds = np.concatenate([np.linalg.norm(example.velocity[example.labelled], axis=1) for example in training])
    calibration = Calibration(
        base_variance=_quantile([prediction.variance[:, 0] for prediction in predictions], validation, 0.5) / 2,
        familiar_spread=FAMILIAR_FACTOR * _quantile(lasting, validation, 0.99),
        top_speed=2 * float(np.quantile(speeds, 0.999)) + 0.1,
        holds_still=holds_still(training),
        stays_level=stays_level(training),
    )
    surprises: dict[str, list[float]] = defaultdict(list)
    for example, prediction in zip(validation, predictions, strict=True):
        estimates = Uncertainty(calibration, Report()).push(prediction, example.at_rest)
        error, sound = errors_per_second(planar(estimates.velocity), example)
        variance = uniform_filter1d(estimates.variance[:, 0], STEP_RATE)
        surprises[example.source].extend((np.abs(error) ** 2 / variance)[sound & ~estimates.held])
    # A geometric mean, or one odd source would double the variance of all the others.
    scales = [float(np.quantile(each, COVERAGE)) / CHI2_95 for each in surprises.values() if each]
    scale = float(gmean(scales or [1.0]))
    return replace(model, policy=policy, calibration=replace(calibration, variance_scale=scale))


def errors_per_second(velocity: Array, example: Example) -> tuple[Array, Array]:
    """The planar error of each second's mean velocity (T,), and where that second is labelled throughout."""
    error = uniform_filter1d(velocity - planar(example.velocity), STEP_RATE)
    return error, uniform_filter1d(example.labelled.astype(float), STEP_RATE) > 0.999


def _quantile(values: list[Array], examples: list[Example], share: float) -> float:
    """With every source counting the same, however long it is."""
    sizes = Counter[str]()
    for part, example in zip(values, examples, strict=True):
        sizes[example.source] += len(part)
    weights = np.concatenate([np.ones(len(p)) / max(sizes[e.source], 1) for p, e in zip(values, examples, strict=True)])
    joined = np.concatenate(values)
    order = joined.argsort()
    return float(np.interp(share * weights.sum(), weights[order].cumsum(), joined[order]))
