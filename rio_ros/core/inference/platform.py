"""What carries the IMU, from its vibration. A cumulative sum (CUSUM) of the evidence decides when that has changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.compiled import compiled
from rio_ros.core.inference.perceptron import Perceptron

PLATFORMS = ("carried", "foot", "vehicle", "other")  # the classifier's outputs, before that for standing
STANDING = len(PLATFORMS)
UNDECIDED = -1

STRONGEST = 3.0  # nats; each second counts for no more, however sure the classifier is
SLACK = 0.5  # nats a second that a challenger must exceed
FIRST_THRESHOLD, LAST_THRESHOLD = 0.5, 15.0  # nats; the first takes four steps at least
THRESHOLD_SHARE = 0.5  # of the evidence gathered for the present platform, which a challenger must match
SETTLED = 3.0  # nats of that evidence, from when the platform is named


@dataclass(frozen=True)
class AutoModel:
    classifier: Perceptron
    load: Callable[[str], Any]  # a shipped model, by name
    name: str = "auto"
    history: dict[str, Any] = field(default_factory=dict)


class Detection(NamedTuple):
    platform: Array  # (T,) an index into PLATFORMS, or UNDECIDED
    settled: Array  # (T,)
    began: Array  # (T,) where the platform changes: how many steps earlier the new one may have begun
    standing: Array  # (T,) a probability


class PlatformDetector:
    def __init__(self, classifier: Perceptron) -> None:
        self._classifier = classifier
        self._sums, self._ages = np.zeros(STANDING), np.zeros(STANDING, np.int64)
        self._platform = UNDECIDED

    def push(self, features: Array) -> Detection:
        odds = np.exp(self._classifier(features).clip(-30, 30))
        probability = (odds / odds.sum(axis=2, keepdims=True)).sum(axis=0) / len(odds)
        platform, settled, began = (np.empty(len(features), kind) for kind in (np.int64, bool, np.int64))
        self._platform = _follow(probability, self._platform, self._sums, self._ages, platform, settled, began)
        return Detection(platform, settled, began, probability[:, STANDING])


@compiled
def _follow(
    probability: Array, present: int, sums: Array, ages: Array, platform: Array, settled: Array, began: Array
) -> int:
    """`sums` holds each challenger's evidence against the present platform, and that one's against them all."""
    for step in range(len(probability)):
        chances = probability[step]
        moving, held, rival = max(1 - 2 * chances[STANDING], 0.0), (1 - chances[STANDING]) / STANDING, 0.0
        for index in range(STANDING):
            if index == present:
                held = chances[index]
            else:
                rival = max(rival, chances[index])
        leader = present
        for index in range(STANDING):
            against = rival if index == present else held
            evidence = min(max(np.log((chances[index] + 1e-9) / (against + 1e-9)), -STRONGEST), STRONGEST)
            if index == present:
                sums[index] = min(sums[index] + STEP_S * moving * max(evidence, 0.0), LAST_THRESHOLD / THRESHOLD_SHARE)
                continue
            sums[index] = max(sums[index] + STEP_S * moving * (evidence - SLACK), 0.0)
            ages[index] = 0 if present != UNDECIDED and moving > 0.5 and sums[index] == 0 else ages[index] + 1
            if sums[index] > FIRST_THRESHOLD + (THRESHOLD_SHARE * sums[present] if present != UNDECIDED else 0.0):
                leader = index
        began[step] = ages[leader]
        if leader != present:
            evidence, present = sums[leader], leader
            for index in range(STANDING):
                sums[index], ages[index] = evidence * (index == leader), max(ages[index], began[step])
        platform[step], settled[step] = present, present != UNDECIDED and sums[present] > SETTLED
    return present
