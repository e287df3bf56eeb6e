"""Which data is kept back to calibrate and judge a model."""

from collections import defaultdict

import numpy as np

from rio_ros.core.arrays import STEP_RATE
from rio_ros.core.errors import RioError
from rio_ros.learning.examples import SHORTEST_STEPS, Example

HELD_OUT = 0.2
FEWEST_LABELLED_S = 20


def check_labels(examples: list[Example], purpose: str) -> None:
    seconds = sum(int(example.labelled.sum()) for example in examples) / STEP_RATE
    if seconds < FEWEST_LABELLED_S:
        raise RioError(
            f"Only {seconds:.0f} s of the {purpose} data has a usable reference, and {FEWEST_LABELLED_S} s are needed. "
            "Record odometry, poses or GNSS beside the IMU, or name them with --reference. "
            "With no reference at all, `rio run --save-adapted` keeps what a model can learn by itself."
        )


def hold_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Training and validation examples: whole recordings where there are several, otherwise the end of the one."""
    check_labels(examples, "training")
    labelled: dict[str, int] = defaultdict(int)
    for example in examples:
        labelled[example.name] += int(example.labelled.sum())
    names = [name for name, steps in labelled.items() if steps]
    if len(names) == 1:
        return _by_time(examples)
    # Every fifth by name spreads over the sources. Of a few, the one nearest a fifth of the whole.
    wanted = HELD_OUT * sum(labelled.values())
    kept = set(sorted(names)[4::5]) if len(names) >= 10 else {min(names, key=lambda n: abs(labelled[n] - wanted))}
    return [e for e in examples if e.name not in kept], [e for e in examples if e.name in kept]


def _by_time(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    left = (1 - HELD_OUT) * sum(example.labelled.sum() for example in examples)
    training, validation = [], []
    for example in examples:
        cut = int(np.searchsorted(example.labelled.cumsum(), left)) if example.labelled.any() else len(example)
        left -= example.labelled.sum()
        training.append(example[:cut])
        validation.append(example[cut:])
    return [e for e in training if len(e) >= SHORTEST_STEPS], [e for e in validation if len(e) >= SHORTEST_STEPS]
