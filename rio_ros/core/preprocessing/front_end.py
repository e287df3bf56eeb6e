"""The odometer's front end: samples as they come, to checked and levelled steps."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from rio_ros.core.preprocessing.hacf import Aligner, Steps
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.validation import Validator
from rio_ros.core.validation.settings import InputSettings

if TYPE_CHECKING:
    from rio_ros.core.adaptation import Lookahead

# Steps with the samples behind them. A segment that begins a track or follows a gap first comes without steps.
Pieces = Iterator[tuple[Segment, Steps | None]]


class FrontEnd:
    """While `looks_ahead`, steps are held back until they fill a batch."""

    def __init__(self, settings: InputSettings, report: Report) -> None:
        self._validator, self._holds_back = Validator(settings, report), False
        self._aligner: Aligner | None = None

    @cached_property
    def _lookahead(self) -> "Lookahead":
        from rio_ros.core.adaptation import Lookahead  # brings in torch

        return Lookahead()

    @property
    def samples_wanted(self) -> int:
        return self._aligner.resampler.samples_wanted if self._aligner else 1

    def push(self, samples: Samples, looks_ahead: bool) -> Pieces:
        return self._level(self._validator.push(samples), looks_ahead)

    def finish(self, looks_ahead: bool) -> Pieces:
        yield from self._level(self._validator.finish(), looks_ahead)
        if self._holds_back:
            yield from self._lookahead.flush()

    def _level(self, segments: list[Segment], looks_ahead: bool) -> Pieces:
        for segment in segments:
            if self._holds_back and (segment.begins or not looks_ahead):
                yield from self._lookahead.flush()
            self._holds_back = looks_ahead
            if segment.begins or self._aligner is None:
                self._aligner = Aligner(segment)
                yield segment, None
            steps = self._aligner.push(segment)
            if looks_ahead:
                yield from self._lookahead.push(segment, steps)
            elif steps:
                yield segment, steps
