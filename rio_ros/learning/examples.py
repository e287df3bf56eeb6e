"""Recordings as tokens with velocity labels, made by the same stages that the odometer runs."""

from dataclasses import dataclass, replace

import numpy as np

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.errors import RioError
from rio_ros.core.preprocessing.hacf import Steps, align
from rio_ros.core.report import Report
from rio_ros.core.validation import validate_all
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.recording import Recording, Reference
from rio_ros.data.reference.fit import ReferenceFit, fit_matched
from rio_ros.data.reference.match import is_waypoints, match_reference
from rio_ros.learning.waypoints import fit_waypoints

SHORTEST_STEPS = 3 * STEP_RATE


@dataclass(frozen=True)
class Example:
    """One unbroken run."""

    name: str  # the recording's
    tokens: Array  # (T, ROWS, 3)
    velocity: Array  # (T, 3) m/s, HACF
    labelled: Array  # (T,) where `velocity` can be believed
    at_rest: Array  # (T,)
    familiar: bool = True  # False for motion that the model should recognise as not its own
    directed: Array | None = None  # (T,) False where only the speed and its turns can be believed; None if nowhere

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, steps: slice) -> "Example":
        cut = {name: getattr(self, name)[steps] for name in ("tokens", "velocity", "labelled", "at_rest")}
        return replace(self, **cut, directed=None if self.directed is None else self.directed[steps])

    @property
    def source(self) -> str:
        return source_of(self.name)


def source_of(name: str) -> str:
    """Recordings named `source-anything` are of one kind, and no kind should drown the others."""
    source, dash, _ = name.partition("-")
    return source if dash else ""


def examples_from(
    recording: Recording, settings: InputSettings, forward_axis: str = ""
) -> tuple[list[Example], list[str]]:
    """The recording's runs, and what was found or corrected on the way."""
    report = Report()
    runs = [run for run in align(validate_all(recording.samples, settings, report)) if len(run) >= SHORTEST_STEPS]
    fits, found = _labels(runs, recording.reference, forward_axis)
    examples = [
        Example(recording.name, run.tokens, fit.velocity.astype(np.float32), fit.valid, run.at_rest)
        for run, fit in zip(runs, fits, strict=True)
    ]
    notices = [notice.message for notice in report.notices.values()]
    return examples, recording.notes + notices + found


def _labels(runs: list[Steps], reference: Reference | None, forward_axis: str) -> tuple[list[ReferenceFit], list[str]]:
    if reference is None:
        blanks = [ReferenceFit(np.zeros((len(run), 3)), np.zeros(len(run), bool)) for run in runs]
        return blanks, ["There is no reference."]
    match = match_reference(runs, reference)
    if not is_waypoints(match.reference):
        return [fit_matched(run, match) for run in runs], match.notes
    if not forward_axis:
        raise RioError(
            "The reference has only waypoints. Set --forward-axis to the IMU axis that points along the walk."
        )
    forward = np.eye(3)["xyz".index(forward_axis[-1])] * (-1 if forward_axis.startswith("minus") else 1)
    return [fit_waypoints(run, match.reference, forward) for run in runs], match.notes
