"""Scoring every contender on one recording."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.settings import Settings
from rio_ros.core.validation import validate_all
from rio_ros.data.atomic import staged
from rio_ros.data.readers import input_name, read_recording
from rio_ros.data.readers.opening import InputError
from rio_ros.data.recording import Reference
from rio_ros.data.reference.match import Match, match_reference
from rio_ros.data.tracks import write_tum
from rio_ros.evaluation.alignment import Alignment, align_whole
from rio_ros.evaluation.comparison import MIN_OVERLAP_S, Comparison, compare
from rio_ros.evaluation.methods import GivenTrack, Method
from rio_ros.evaluation.metrics import Figures, figures_of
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
    scores: dict[str, Figures] = field(default_factory=dict)  # by contender
    notes: list[str] = field(default_factory=list)
    refusal: str = ""  # why there are no scores
    picture: bytes = b""  # PNG


@dataclass(frozen=True)
class Evaluator:
    methods: list[Method]
    out: Path
    topic: str | None
    reference: str
    settings: Settings
    scoring: ScoreSettings

    def check(self, inputs: list[Path]) -> None:
        """Refuse, before any work, what would spoil every result or overwrite an input."""
        names = [input_name(path) for path in inputs]
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise RioError(f"{count} inputs are called {name}. Rename them, or score them into different folders.")
        if len(inputs) > 1 and Path(self.reference).is_file():
            raise RioError(f"{self.reference} can be the reference of one input only. Score them one by one.")
        tracks = [method.path for method in self.methods if isinstance(method, GivenTrack)]
        written = [self.out / REFERENCES, *(self.out / TRACKS / method.label for method in self.methods)]
        for path in (*inputs, *tracks, Path(self.reference)):
            if path.exists() and any(path.resolve().is_relative_to(folder.resolve()) for folder in written):
                raise RioError(f"The results would overwrite {path}. Choose another --out folder.")
        for method in self.methods:
            method.check(names)

    def __call__(self, path: Path) -> Result:
        """A bad input gives a result with a refusal, so that it does not cost the others theirs."""
        result = Result(input_name(path), str(path))
        try:
            with TemporaryDirectory(prefix="rio-") as drafts:
                self._fill(result, path, Path(drafts))
                for draft in filter(Path.is_file, Path(drafts).rglob("*")):
                    with staged(self.out / draft.relative_to(drafts)) as target:
                        copyfile(draft, target)
        except RioError as error:
            result.scores, result.refusal = {}, str(error) if isinstance(error, InputError) else f"{path}: {error}"
        return result

    def _fill(self, result: Result, path: Path, drafts: Path) -> None:
        recording = read_recording(path, topic=self.topic, reference=self.reference)
        result.notes += recording.notes
        if recording.reference is None:
            raise RioError("It has no reference to score against. Give a TUM file with --reference.")
        segments = self._longest_track(recording.samples, result.notes)
        start, end = segments[0].samples.time[0], segments[-1].samples.time[-1]
        match = match_reference(align(segments), recording.reference)
        result.reference = recording.reference.source
        reference, masked = self._as_scored(match, result)
        if reference.time[0] > end or reference.time[-1] < start:
            raise RioError(
                f"The reference ({reference.time[0]:.1f} to {reference.time[-1]:.1f} s) is on another clock than the "
                f"IMU ({start:.1f} to {end:.1f} s), and the motion does not show the offset. Check that they belong "
                "together, then shift the reference's stamps, or record again with some irregular turns."
            )

        start += self.scoring.teach_until
        if self.scoring.teach_until and start > end - MIN_OVERLAP_S:
            raise RioError("It ends before --teach-until does, which leaves nothing to score. Give an earlier time.")

        aligned = []
        for method in self.methods:
            states, notes = method.states(recording, self.settings, drafts / TRACKS / method.label)
            first, last = states["time"][[0, -1]]
            span = (start if first <= start + LATE_START_S else first, end if last >= end - EARLY_END_S else last)
            pair = compare(states, reference, span, masked)
            if np.ptp(pair.time) < 0.9 * (end - start) and not pair.waypoints:
                notes.append(f"Track and reference share only {np.ptp(pair.time):.0f} s of {end - start:.0f} s.")
            aligned.append((pair, self._alignment(pair)))
            result.scores[method.label] = self._figures(*aligned[-1])
            result.notes += [f"{method.label}: {note}" for note in notes if note not in result.notes]
        write_tum(drafts / REFERENCES / f"{result.name}.tum", reference.time, reference.position, reference.orientation)
        result.picture = comparison_picture(aligned)

    def _longest_track(self, samples: Samples, notes: list[str]) -> list[Segment]:
        report = Report()
        tracks: list[list[Segment]] = []
        for segment in validate_all(samples, self.settings, report):
            if segment.begins == "track":
                tracks.append([])
            tracks[-1].append(segment)
        notes += report.remarks()
        if not tracks:
            raise RioError("The recording is too short to score. Record for a few seconds at least.")
        if len(tracks) > 1:
            notes.append(f"The recording starts over, giving {len(tracks)} tracks. The longest is scored.")
        return max(tracks, key=lambda track: sum(len(segment.samples) for segment in track))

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
