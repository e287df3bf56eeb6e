"""Scoring every method on one recording."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.settings import Settings
from rio_ros.data.read_options import SensorOptions
from rio_ros.data.readers import input_name, input_names, stream_recording
from rio_ros.data.readers.opening import InputError
from rio_ros.data.recording import Reference
from rio_ros.data.reference.match import Match, match_reference
from rio_ros.data.tracks import write_tum
from rio_ros.evaluation.alignment import Alignment, align_whole
from rio_ros.evaluation.comparison import MIN_OVERLAP_S, Comparison, compare
from rio_ros.evaluation.findings import describe
from rio_ros.evaluation.imu_steps import read_steps
from rio_ros.evaluation.methods import GivenTrack, Method, ModelError
from rio_ros.evaluation.metrics import Figures, figures_of
from rio_ros.evaluation.outage import HELD_SPEED, held_speed, since_failure
from rio_ros.evaluation.plots import comparison_picture
from rio_ros.evaluation.settings import ScoreSettings

TRACKS, REFERENCES = "tracks", "references"  # folders of the output
PUBLISHED_CLOCK_S = 0.2  # a dataset's clock that is off by more is no longer taken as published
LATE_START_S, EARLY_END_S = 5.0, 1.0  # within these, a track is held at its ends to cover the whole recording


@dataclass
class Result:
    name: str
    path: str
    reference: str = ""
    clock_offset_s: float = 0.0  # added to the reference's stamps for scoring
    scores: dict[str, Figures] = field(default_factory=dict)  # by method
    findings: dict[str, str] = field(default_factory=dict)  # by method, in plain sentences
    notes: list[str] = field(default_factory=list)
    refusal: str = ""  # why there are no scores
    picture: bytes = b""  # PNG


@dataclass(frozen=True)
class Evaluator:
    methods: list[Method]
    reading: dict[str, Any]
    reference: str
    settings: Settings
    scoring: ScoreSettings
    sensors: SensorOptions

    @property
    def given_tracks(self) -> list[GivenTrack]:
        return [method for method in self.methods if isinstance(method, GivenTrack)]

    def check(self, inputs: list[Path]) -> None:
        """Refuse, before any work, what would spoil every result."""
        names = input_names(inputs)
        if len(inputs) > 1 and Path(self.reference).is_file():
            raise RioError(f"{self.reference} can be the reference of one input only. Score them one by one.")
        for track in self.given_tracks:
            track.check(names)

    def outputs(self, name: str) -> list[Path]:
        """The files written for the recording of this name, within the output folder."""
        tracks = [Path(TRACKS, method.label, file) for method in self.methods for file in method.outputs(name)]
        return [Path(REFERENCES, f"{name}.tum"), *tracks]

    def __call__(self, path: Path, drafts: Path) -> Result:
        """A bad input gives a result with a refusal, so that it does not cost the others theirs."""
        result = Result(input_name(path), str(path))
        try:
            self._fill(result, path, drafts)
        except ModelError:
            raise
        except RioError as error:
            result.scores, result.refusal = {}, str(error) if isinstance(error, InputError) else f"{path}: {error}"
            for output in self.outputs(result.name):
                (drafts / output).unlink(missing_ok=True)
        return result

    def _fill(self, result: Result, path: Path, drafts: Path) -> None:
        stream = stream_recording(path, **self.reading)
        given = stream.reference(self.reference, result.notes)
        if given is None:
            raise RioError("It has no reference to score against. Give a TUM file with --reference.")
        runs, start, end = read_steps(stream, self.settings, result.notes)
        result.reference = given.source
        reference, masked = self._as_scored(match_reference(runs, given), result)
        if reference.time[0] > end or reference.time[-1] < start:
            raise RioError(
                f"The reference ({reference.time[0]:.1f} to {reference.time[-1]:.1f} s) is on another clock than the "
                f"IMU ({start:.1f} to {end:.1f} s), and the motion does not show the offset. Check that they belong "
                "together, then shift the reference's stamps, or record again with some irregular turns."
            )

        start += self.scoring.teach_until
        if self.scoring.teach_until and start > end - MIN_OVERLAP_S:
            raise RioError("It ends before --teach-until does, which leaves nothing to score. Give an earlier time.")

        pairs: dict[str, Comparison] = {}
        remarks: dict[str, list[str]] = {}
        for method in self.methods:
            states, remarks[method.label] = method.states(stream, given, self.settings, drafts / TRACKS / method.label)
            pair = pairs[method.label] = self._compare(states, reference, masked, start, end)
            if np.ptp(pair.time) < 0.9 * (end - start) and not pair.waypoints:
                shared = f"Track and reference share only {np.ptp(pair.time):.0f} s of {end - start:.0f} s."
                remarks[method.label].append(shared)
        if self.scoring.teach_until:
            pairs[HELD_SPEED] = self._compare(
                held_speed(Steps.join(runs), reference, start), reference, masked, start, end
            )

        aligned = {label: (pair, self._alignment(pair)) for label, pair in pairs.items()}
        result.scores = {label: self._figures(*both) for label, both in aligned.items()}
        held = result.scores.get(HELD_SPEED)
        result.findings = {label: describe(label, pairs[label], result.scores[label], held) for label in remarks}
        result.notes = _each_once(result.notes, remarks)
        write_tum(drafts / REFERENCES / f"{result.name}.tum", reference.time, reference.position, reference.orientation)
        result.picture = comparison_picture(aligned, self.scoring.teach_until)

    def _compare(
        self, states: Array, reference: Reference, masked: Array | None, start: float, end: float
    ) -> Comparison:
        first, last = states["time"][[0, -1]]
        span = (start if first <= start + LATE_START_S else first, end if last >= end - EARLY_END_S else last)
        pair = compare(states, reference, span, masked)
        return since_failure(pair, reference, start) if self.scoring.teach_until else pair

    def _as_scored(self, match: Match, result: Result) -> tuple[Reference, Array | None]:
        repair = self.scoring.repair
        if repair == "auto":
            repair = "never" if match.given.published and abs(match.clock_offset_s) < PUBLISHED_CLOCK_S else "always"
        result.notes += match.notes
        if repair == "always":
            result.clock_offset_s = match.clock_offset_s
            return match.reference, match.masked
        if len(match.masked) or match.clock_offset_s:
            result.notes.append("The reference is scored as given. --repair always corrects and masks it.")
        return match.given, None

    def _alignment(self, pair: Comparison) -> Alignment:
        how = self.scoring.chosen_alignment
        if how in ("rigid", "scaled"):
            return align_whole(pair.estimate[pair.usable], pair.reference[pair.usable], scale=how == "scaled")
        return pair.from_start() if how == "start" else Alignment()

    def _figures(self, pair: Comparison, alignment: Alignment) -> Figures:
        figures = figures_of(pair, alignment)
        if self.scoring.convention == "ronin":
            figures |= {name: figures[name] / 2**0.5 for name in ("ate_m", "rte_m") if name in figures}
        return figures


def _each_once(notes: list[str], remarks: dict[str, list[str]]) -> list[str]:
    """The recording's notes, then the methods' remarks. Those that differ only in their numbers count as one."""
    kinds: dict[str, tuple[str, list[str]]] = {}
    for label, texts in remarks.items():
        for text in texts:
            if text not in notes:
                kinds.setdefault(re.sub(r" \([\d,]+ in all\)$|[\d.,]+", "", text), (text, []))[1].append(label)
    return [*dict.fromkeys(notes), *(f"{', '.join(dict.fromkeys(labels))}: {text}" for text, labels in kinds.values())]
