"""Which readings each step takes, and whether the sensor is sound. Only stamps decide, so chunks change nothing."""

import math

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.compiled import compiled, kernel
from rio_ros.core.estimation.history import KEPT_STEPS
from rio_ros.core.estimation.state import Record

LATENCY_S = 0.15  # readings that arrive within this give the same result live as from a recording
OLDEST_S = 2.0
SILENCE_S = 3.0
SCATTER_SHARE = 0.1  # of the way to each new value
LARGEST_SURPRISE = 9.0  # times the variance, so that one jump does not pass for noise
SOUND, SILENT, LATE, FROZEN, WILD = range(5)
assert OLDEST_S < (KEPT_STEPS - 2) * STEP_S


def record(fields: list) -> np.dtype:  # type: ignore[type-arg]
    return np.dtype((np.record, np.dtype(fields, align=True)))


DUE = record(
    [
        ("taken", "?"),  # this step has a reading to use
        ("trouble", "i8"),
        ("value", "f8", 3),  # the mean of one step's readings; a sensor with one value uses the first
        ("age_s", "f8"),
        ("span_s", "f8"),  # since the reading before
        ("scatter", "f8"),  # one sigma of the noise from reading to reading
        ("unchanged_s", "f8"),
    ]
)
SCHEDULE = record(
    [
        ("least_scatter", "f8"),
        ("wild_scatter", "f8"),
        ("frozen_s", "f8"),
        ("stamp", "f8"),  # of the latest reading that was due
        ("silent_s", "f8"),
        ("span_s", "f8"),
        ("unchanged_s", "f8"),
        ("trouble", "i8"),
        ("count", "i8"),
        ("recent", "f8", (2, 3)),  # the last two values
        ("variance", "f8"),
    ]
)


@compiled
def schedule(memories: Array, stamps: Array, values: Array, step_time: Array, due: Array) -> None:
    """Fills `due` for each step. `stamps` are sorted, and `values` are NaN where they are impossible."""
    memory = memories[0]
    for row in range(len(step_time)):
        step, end = due[row], np.searchsorted(stamps, step_time[row] - LATENCY_S, side="right")
        memory.silent_s += STEP_S
        memory.span_s += STEP_S
        memory.unchanged_s += STEP_S
        if end and stamps[end - 1] != memory.stamp:
            start = end - 1
            while start and stamps[start - 1] != memory.stamp and stamps[start - 1] > stamps[end - 1] - STEP_S:
                start -= 1
            for index in range(start, end):
                step.age_s += (step_time[row] - stamps[index]) / (end - start)
                for axis in range(values.shape[1]):
                    step.value[axis] += values[index, axis] / (end - start)
            # After a gap in the IMU's samples, a single old reading proves nothing.
            if step.age_s < OLDEST_S or memory.silent_s > SILENCE_S or memory.trouble == LATE:
                memory.trouble, memory.silent_s = _judge(memory, step), 0.0
                step.taken = memory.trouble == SOUND
            memory.stamp = stamps[end - 1]
        elif memory.silent_s > SILENCE_S + OLDEST_S:
            memory.trouble = SILENT
        step.trouble = memory.trouble


@kernel
def _judge(memory: Record, step: Record) -> int:
    if step.age_s >= OLDEST_S:
        return LATE
    if math.isnan(step.value[0]):
        return WILD
    bend = change = 0.0
    for axis in range(3):
        change += abs(step.value[axis] - memory.recent[1, axis])
        bend += (step.value[axis] - 2 * memory.recent[1, axis] + memory.recent[0, axis]) ** 2 / 6
        memory.recent[0, axis], memory.recent[1, axis] = memory.recent[1, axis], step.value[axis]
    memory.count += 1
    if memory.count > 2:
        limit = LARGEST_SURPRISE * (memory.variance + memory.least_scatter**2)
        memory.variance += SCATTER_SHARE * (min(bend, limit) - memory.variance)
        memory.variance = min(memory.variance, 4 * memory.wild_scatter**2)
    if change > 1e-12 * abs(step.value[0]):  # a mean of equal values may be rounded differently
        memory.unchanged_s = 0.0
    step.scatter, step.unchanged_s = math.sqrt(memory.variance + memory.least_scatter**2), memory.unchanged_s
    if step.scatter > memory.wild_scatter:
        return WILD
    if memory.unchanged_s > memory.frozen_s:
        return FROZEN
    step.span_s, memory.span_s = memory.span_s, 0.0
    return SOUND
