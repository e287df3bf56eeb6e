"""Thresholds and covariance, from what the ensemble does on data that it was not trained on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.stats import gmean

from rio_ros.core.adaptation import BATCH_STEPS
from rio_ros.core.arrays import CHI2_95, STEP_RATE, Array
from rio_ros.core.errors import RioError
from rio_ros.core.inference.ensemble import Ensemble, Prediction
from rio_ros.core.inference.uncertainty import unscaled_variance
from rio_ros.core.model import Calibration, Model, default_policy
from rio_ros.core.rotations import planar
from rio_ros.learning.coarse_labels import refined
from rio_ros.learning.examples import Example
from rio_ros.learning.rig import holds_still, stays_level

COVERAGE = 0.94  # of errors against the labels, whose own noise makes that about 95 % of true errors
LEAST_COVERAGE = 0.8  # on the worst source
DISAGREEMENT_SCALES = (0.0, 1.0, 3.0, 10.0)  # those that are tried
RELATIVE_VARIANCES = (0.0, 0.001, 0.003, 0.01)
UPDATE_QUANTILE = 0.5
RESTORE_QUANTILE = 0.001
FAMILIAR_FACTOR = 10.0  # on the spread that 99 % of validation stays under


type Trial = tuple[Model, list[Example]]  # a model, and examples of sources that it was not trained on


def unseen_by(model: Model, examples: list[Example]) -> list[Example]:
    seen = model.history.get("training", {})
    unseen = [e for e in examples if e.familiar and e.labelled.any() and (e.source or e.name) not in seen]
    if not unseen:
        raise RioError(
            f"{model.name} was trained on every source here, so it cannot calibrate. Train it --without some."
        )
    return unseen


def calibrated(model: Model, training: list[Example], validation: list[Example], unseen: Sequence[Trial] = ()) -> Model:
    """The variance is fitted to the `unseen` errors if there are any, as a new user's will be like them."""
    predictions = [Ensemble(model.network).push(example.tokens) for example in validation]
    lasting = [uniform_filter1d(prediction.ensemble_variance, BATCH_STEPS) for prediction in predictions]
    policy = replace(
        default_policy(model.network),
        restore_below=_quantile(
            [prediction.ensemble_variance for prediction in predictions], validation, RESTORE_QUANTILE
        ),
        update_above=_quantile(lasting, validation, UPDATE_QUANTILE),
    )
    speeds = np.concatenate([np.linalg.norm(example.velocity[example.labelled], axis=1) for example in training])
    calibration = Calibration(
        base_variance=_quantile([prediction.variance[:, 0] for prediction in predictions], validation, 0.5) / 2,
        familiar_spread=FAMILIAR_FACTOR * _quantile(lasting, validation, 0.99),
        top_speed=2 * float(np.quantile(speeds, 0.999)) + 0.1,
        holds_still=holds_still(training),
        stays_level=stays_level(training),
    )
    trials = [(e, Ensemble(peer.network).push(e.tokens)) for peer, examples in unseen for e in examples]
    candidates = [calibration]
    if trials:
        shapes = product(DISAGREEMENT_SCALES, RELATIVE_VARIANCES)
        candidates = [replace(calibration, disagreement_scale=d, relative_variance=r) for d, r in shapes]
    errors = _errors_by_source(
        trials or list(zip(validation, predictions, strict=True)), carried=not model.network.rigid
    )
    _, best = min((_scaled(candidate, errors) for candidate in candidates), key=itemgetter(0))
    return replace(model, policy=policy, calibration=best)


class _Errors(NamedTuple):
    squares: Array  # (T,) (m/s)², of one second's mean velocity
    judged: Array  # (T,) where those can be believed
    prediction: Prediction


def _errors_by_source(trials: list[tuple[Example, Prediction]], *, carried: bool) -> list[list[_Errors]]:
    sources = defaultdict(list)
    for example, prediction in trials:
        error, sound = errors_per_second(planar(prediction.velocity), example)
        if carried and (directed := refined(example).directed) is not None:
            sound &= directed
        if (judged := sound & ~example.at_rest).any():
            sources[example.source].append(_Errors(np.abs(error) ** 2, judged, prediction))
    return list(sources.values())


def _scaled(calibration: Calibration, sources: list[list[_Errors]]) -> tuple[float, Calibration]:
    """The calibration with a scale that makes its ellipses hold the errors, and before it their typical log area."""
    if not sources:
        return 0.0, calibration
    quantiles, log_areas = [], []
    for runs in sources:
        variance = np.concatenate(
            [
                uniform_filter1d(unscaled_variance(run.prediction, calibration)[:, 0], STEP_RATE)[run.judged]
                for run in runs
            ]
        )
        squares = np.concatenate([run.squares[run.judged] for run in runs])
        quantiles.append(np.quantile(squares / variance, (COVERAGE, LEAST_COVERAGE)) / CHI2_95)
        log_areas.append(np.log(variance).mean())
    usual, least = np.transpose(quantiles)
    # A geometric mean, or one odd source would double the variance of all the others.
    scale = float(max(gmean(usual), least.max()))
    return float(np.mean(log_areas) + np.log(scale)), replace(calibration, variance_scale=scale)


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
