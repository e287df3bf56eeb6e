"""A recording reduced, chunk by chunk, to the 20 Hz steps that a reference is matched against."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rio_ros.core.errors import RioError
from rio_ros.core.preprocessing.hacf import Aligner, Steps
from rio_ros.core.report import Report
from rio_ros.core.samples import Segment
from rio_ros.core.validation import Validator
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.readers import Stream
from rio_ros.data.tracks import longest_track


@dataclass
class _Run:
    """An unbroken stretch."""

    track: int
    start: float  # s
    end: float = 0.0
    parts: list[Steps] = field(default_factory=list)


def read_steps(stream: Stream, settings: InputSettings, notes: list[str]) -> tuple[list[Steps], float, float]:
    """The unbroken runs of the longest track, and the times of its first and last sample."""
    report = Report()
    validator = Validator(settings, report)

    def segments() -> Iterator[Segment]:
        for samples in stream:
            yield from validator.push(samples)
        yield from validator.finish()

    runs: list[_Run] = []
    tracks = 0
    for segment in segments():
        if segment.begins:
            tracks += segment.begins == "track"
            aligner = Aligner(segment)
            runs.append(_Run(tracks, segment.samples.time[0]))
        runs[-1].end = segment.samples.time[-1]
        if (steps := aligner.push(segment)) is not None:
            runs[-1].parts.append(Steps.join([steps]))  # a copy, as views would keep the 200 Hz arrays alive
    notes += [note for note in stream.notes + report.remarks() if note not in notes]
    if not any(run.parts for run in runs):
        raise RioError("The recording is too short to score. Record for a few seconds at least.")
    if tracks > 1:
        notes.append(f"The recording starts over, giving {tracks} tracks. The longest is scored.")
    longest = longest_track([run.track for run in runs], [sum(map(len, run.parts)) for run in runs])
    runs = [run for run in runs if run.track == longest]
    return [Steps.join(run.parts) for run in runs if run.parts], runs[0].start, runs[-1].end
