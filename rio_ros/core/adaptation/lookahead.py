"""The `paper` mode trains on a batch before it predicts it, so its steps wait until the batch is whole."""

from dataclasses import replace

from rio_ros.core.adaptation.trainer import BATCH_STEPS
from rio_ros.core.arrays import STEP_S
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.samples import Samples, Segment


class Lookahead:
    def __init__(self) -> None:
        self._segments: list[Segment] = []
        self._steps: list[Steps] = []

    def push(self, segment: Segment, steps: Steps | None) -> list[tuple[Segment, Steps]]:
        """The whole batches, each with samples that cover it."""
        self._segments.append(segment)
        if steps is not None:
            self._steps.append(steps)
        return self._release(sum(map(len, self._steps)) // BATCH_STEPS * BATCH_STEPS)

    def flush(self) -> list[tuple[Segment, Steps]]:
        """The last, short batch before a break."""
        batches = self._release(sum(map(len, self._steps)))
        self._segments = []
        return batches

    def _release(self, count: int) -> list[tuple[Segment, Steps]]:
        if not count:
            return []
        steps, samples = Steps.join(self._steps), Samples.join([segment.samples for segment in self._segments])
        whole = replace(self._segments[-1], samples=samples)
        self._steps = [steps[count:]]
        self._segments = [replace(whole, samples=samples[samples.time > steps.time[count - 1] - STEP_S])]
        return [(whole, steps[start : min(start + BATCH_STEPS, count)]) for start in range(0, count, BATCH_STEPS)]
