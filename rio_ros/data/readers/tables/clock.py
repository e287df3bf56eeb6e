"""A table's time column, in seconds."""

import math
import re
from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.readers.tables.cells import date_time
from rio_ros.data.readers.tables.columns import plain, spellings
from rio_ros.data.readers.tables.table import Table

UNITS = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}  # ticks in a second
UNIT = "(?P<prefix>n|nano|u|micro|m|milli)?(?P<unit>s|secs?|seconds?)"
PREFIXES = {None: 1.0, "m": 1e3, "milli": 1e3, "u": 1e6, "micro": 1e6, "n": 1e9, "nano": 1e9}
WORDS = "timestamps?|times?|stamps?|elapsed|epoch"
TIME = re.compile(f"(?:.*?(?:{WORDS})|ts?|date|utc|secondselapsed)(?:in|sincestart)?(?:{UNIT})?|.*time(?:utc)")
UNIT_ALONE = re.compile(UNIT)
NANOSECONDS = re.compile("(.*?)n(?:ano)?sec(?:ond)?s?")
EPOCH_S = (1e9, 2.2e9)  # 2001 to 2039
FASTEST_HZ = 2500
STEP_SPAN = 50  # rows; enough to see through bursts and repeated stamps


class Clock(NamedTuple):
    columns: list[int]  # one, or seconds and nanoseconds
    ticks: float | None  # in a second, where the name or the cells tell
    in_header: bool  # a ROS message's own stamp

    def seconds(self, values: Array, table: Table) -> Array:
        """From the values of its columns, (N, 1) or (N, 2)."""
        if len(self.columns) == 2:
            return np.asarray(values[:, 0] + values[:, 1] / 1e9)
        return np.asarray(values[:, 0] / (self.ticks or _infer_ticks(values[:, 0], table)))


def find_clocks(names: list[str], table: Table) -> list[Clock]:
    """The table's time columns, best first: header stamps, then those that change from row to row."""
    texts = [plain(name) for name in names]
    clocks, paired = [], set()
    for column, text in enumerate(texts):
        if found := NANOSECONDS.fullmatch(text):
            for other, whole in enumerate(texts):
                if re.fullmatch(f"{found[1]}sec(ond)?s?", whole):
                    clocks.append(Clock([other, column], 1.0, "header" in text))
                    paired |= {other, column}
    for column, name in enumerate(names):
        matches = (pattern.fullmatch(text) for text in spellings(name[:200]) for pattern in (UNIT_ALONE, TIME))
        found = next(filter(None, matches), None)
        if found and column not in paired:
            ticks = PREFIXES[found["prefix"]] if found["unit"] else None
            if any(date_time(cell) is not None for cell in table.preview(column)):
                ticks = 1.0
            elif any(text.startswith("field") for text in texts):  # rostopic echo -p
                ticks = 1e9
            clocks.append(Clock([column], ticks, "header" in texts[column]))

    def rank(clock: Clock) -> tuple[bool, int]:
        return not clock.in_header, -min(len(set(table.preview(clock.columns[-1]))), len(table.head) // 2)

    return sorted(clocks, key=rank)


def _infer_ticks(stamps: Array, table: Table) -> float:
    """Units lie a thousand apart, so only one of them gives a rate that an IMU could have."""
    stamps = stamps[np.isfinite(stamps)]
    span = min(STEP_SPAN, len(stamps) - 1)
    steps = (stamps[span:] - stamps[:-span]) / span if span > 0 else stamps[:0]
    if not np.any(steps > 0):
        return 1.0
    step, size = float(np.median(steps[steps > 0])), float(np.median(stamps))
    power = math.floor(math.log(step * FASTEST_HZ, 1000))
    unit = list(UNITS)[min(max(power, 0), len(UNITS) - 1)]
    if unit == "milliseconds" and step <= 1 and EPOCH_S[0] < size < EPOCH_S[1]:
        unit = "seconds"
    elif unit == "milliseconds" and step <= 1 and not EPOCH_S[0] < size / 1e3 < EPOCH_S[1]:
        raise RioError(
            f"The time in {table.path.name} advances by {step:g} a row, which could be seconds, milliseconds or a "
            "count. Put its unit in the header, such as 'time (ms)'."
        )
    if unit != "seconds":
        table.notes.append(f"The time in {table.path.name} has no unit. Read as {unit}: {UNITS[unit] / step:.0f} Hz.")
    return UNITS[unit]
