"""Choosing a table's clock, and reading it in seconds."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.read_options import ReadOptions
from rio_ros.data.readers.tables.cells import date_time
from rio_ros.data.readers.tables.columns import common_start, named_columns, plain, spellings, unit_in
from rio_ros.data.readers.tables.sensors import Vector, named_kind
from rio_ros.data.readers.tables.stamps import rounding_s, spread, unwrapped
from rio_ros.data.readers.tables.table import Table

_PREFIXES = {"": 1.0, "m": 1e3, "milli": 1e3, "u": 1e6, "micro": 1e6, "n": 1e9, "nano": 1e9}
# Ticks in a second, by a unit's plain spelling.
TICKS = {
    prefix + unit: ticks for prefix, ticks in _PREFIXES.items() for unit in ("s", "sec", "secs", "second", "seconds")
} | {"min": 1 / 60, "minutes": 1 / 60}
UNIT_NAMES = {1 / 60: "minutes", 1.0: "s", 1e3: "ms", 1e6: "µs", 1e9: "ns"}
UNIT = "|".join(sorted(TICKS, key=len, reverse=True))
TIME = re.compile(f".*(?:time|stamp|elapsed|epoch|clock|tick).*|(?:ts?|date|utc|(?:gps)?i?tow)(?:{UNIT})?|{UNIT}")
ENDS_IN_UNIT = re.compile(f"(?:.*(?:time|stamp|elapsed|epoch)(?:in|sincestart)?|t)(?!s$)(?P<unit>{UNIT})")
FRACTION = re.compile("(?P<name>.*?)(?P<unit>(?:n|nano|u|micro|m|milli)sec(?:ond)?s?)")
COUNTER = re.compile(
    r".*(?:count(?:er)?|seq(?:uence)?|index|packet|frame|sample)(?:n|no|nr|num|number|id)?|i|n|no|id|idx"
)
INTERVAL = re.compile(f"(?:dt|deltat(?:ime)?|interval|timestep)(?:{UNIT})?")
STATED_RATE = re.compile(
    r"(?:(?:sampl[a-z]*|update|output|data|log[a-z]*|imu|^\W*)[ _]?(?:rate|freq[a-z]*)|\bfs|\bodr|sampled at)"
    r"(?:[^a-z0-9]|hz)*(\d+(?:\.\d+)?) ?(k?)",
    re.IGNORECASE,
)
EPOCH_S = (1e9, 2.2e9)  # 2001 to 2039
SLOWEST_HZ, FASTEST_HZ = 15, 2500
STEP_SPAN = 50  # rows; enough to see through bursts and repeated stamps
EVEN, UNEVEN, COARSE, STUCK = range(4)  # how well a column works as a clock


@dataclass(frozen=True)
class Clock:
    columns: tuple[int, ...]  # none for the row's number, one, or whole seconds and their fraction
    label: str
    ticks: float | None  # in a second, of its last column, where that is known
    kind: Literal["stamp", "counter", "interval"] = "stamp"
    in_header: bool = False  # a ROS message's own stamp
    own: bool = field(default=False, compare=False)  # named after the one sensor that it stamps

    def stamps(self, values: Array) -> Array:
        """In its ticks, from the (N, columns) values."""
        if len(self.columns) == 2:
            return np.asarray(values[:, 0] * (self.ticks or 1) + values[:, 1])
        if not self.columns:
            return np.arange(len(values), dtype=float)
        return np.cumsum(np.nan_to_num(values[:, 0])) if self.kind == "interval" else values[:, 0]

    def settled(self, vector: Vector) -> "Clock":
        """With the unit that this sensor's first rows show."""
        stamps = unwrapped(self.stamps(vector.table.first_numbers(self.columns, vector.columns)))[0]
        return replace(self, ticks=self.ticks or _infer_ticks(stamps, self, vector))

    def seconds(self, values: Array, vector: Vector) -> tuple[Array, str]:
        """With a description of how they were read."""
        stamps, wraps = unwrapped(self.stamps(values))
        ticks = self.ticks or _infer_ticks(stamps, self, vector)
        time = values[:, 0] + values[:, 1] / ticks if len(self.columns) == 2 else stamps / ticks
        unit = f"at {ticks:g} Hz" if self.kind == "counter" else f"in {UNIT_NAMES.get(ticks, f'1/{ticks:g} s')}"
        how = f"{self.label} {'' if len(self.columns) == 2 else unit}".strip()
        how += " (judging by its steps)" * (not self.ticks and ticks != 1) + ", with its wrapping undone" * bool(wraps)
        if tick := rounding_s(time):
            if (even := spread(time, tick)) is None:
                raise RioError(f"{self.label} in {vector.table.name} is too coarse to show the rate. Give --rate.")
            time, how = even, f"{how}, rounded to {tick:g} s and so spread evenly"
        return time, how


def named_clocks(names: list[str], table: Table) -> list[Clock]:
    """The columns whose names or cells say that they hold a time."""
    texts = [plain(name) for name in names]
    clocks, paired = [], set()
    for column, text in enumerate(texts):
        found = FRACTION.fullmatch(text)
        for whole in (
            i for i, other in enumerate(texts) if found and re.fullmatch(f"{found['name']}sec(ond)?s?", other)
        ):
            assert found
            seconds, fraction = table.first_numbers([whole, column]).T
            if not np.any(seconds % 1 > 0) and not np.any(fraction >= TICKS[found["unit"]]):
                label = f"{names[whole]} and {names[column]}"
                clocks.append(Clock((whole, column), label, TICKS[found["unit"]], in_header="header" in text))
                paired |= {whole, column}
    for column, name in enumerate(names):
        dated = any(":" in cell and date_time(cell) is not None for cell in table.preview(column)[:20])
        if column not in paired and (dated or any(map(TIME.fullmatch, spellings(name)))):
            clocks.append(_clock(names, column, table))
    return clocks


def choose_clock(vector: Vector, options: ReadOptions) -> tuple[Clock, Clock | None]:
    """The clock that works best in this sensor's rows and, beside a header stamp, the time of receipt."""
    table, names = vector.table, vector.names
    if options.time_column:
        if not (columns := named_columns(options.time_column, names, 1, "--time-column")):
            raise RioError(f"{table.name} has no column {options.time_column}. It has {', '.join(names)[:300]}.")
        clock = _clock(names, columns[0], table)
        return replace(clock, kind="counter", ticks=options.rate) if options.rate else clock, None
    if options.rate:
        return Clock((), "the row number", options.rate, "counter"), None

    def stamps(clock: Clock) -> Array:
        return unwrapped(clock.stamps(table.first_numbers(clock.columns, vector.columns)))[0]

    def rank(clock: Clock) -> tuple[int, ...]:
        return _quality(stamps(clock)), not clock.ticks and _counts(stamps(clock)), not clock.own, -letters(clock)

    def letters(clock: Clock) -> int:
        """That its name has in common with the sensor's, if those are more than chance."""
        count = common_start(plain(clock.label), vector.stem)
        return count if count >= 3 else 0

    named = [replace(clock, own=named_kind(plain(clock.label)) == vector.kind) for clock in named_clocks(names, table)]
    named.sort(key=rank)
    filled = [clock for clock in named if np.isfinite(stamps(clock)).any()]
    if header := next((clock for clock in filled if clock.in_header), None):
        return header, next((clock for clock in filled if not clock.in_header), None)
    working = [clock for clock in named if rank(clock)[0] < STUCK and not rank(clock)[1]]
    if working and rank(working[0])[0] < COARSE:
        return working[0], None

    others = [_clock(names, column, table) for column in range(len(names)) if column not in vector.columns]
    even = [clock for clock in others if _quality(stamps(clock)) == EVEN]
    counters = [clock for clock in even if _counts(stamps(clock))]
    unnamed = [clock for clock in even if clock not in counters and not COUNTER.fullmatch(spellings(clock.label)[0])]
    if unnamed:
        return unnamed[0], None
    if rate := _stated_rate(table):
        counter = counters[0] if counters else Clock((), "the row number", None)
        return replace(counter, kind="counter", ticks=rate), None
    # A coarse clock may not tick in the first rows, and an unreadable one is best refused with its line.
    if usable := working or [clock for clock in named if clock not in counters and _quality(stamps(clock)) == STUCK]:
        return usable[0], None
    if counters:
        raise RioError(
            f"{counters[0].label} in {table.name} advances by 1 a row, which could be seconds, milliseconds or a "
            "count. Put its unit in the header, such as 'time (ms)', or give the rate with --rate."
        )
    raise RioError(
        f"{table.name} has no clock: none of {', '.join(names)[:300]} advances steadily. "
        "Give the sample rate with --rate, or name the column with --time-column."
    )


def _clock(names: list[str], column: int, table: Table) -> Clock:
    name = names[column]
    ending = ENDS_IN_UNIT.fullmatch(spellings(name)[0])
    ticks = TICKS.get(unit_in(name, TICKS, ending["unit"] if ending else ""))
    if any(":" in cell for cell in table.preview(column)[:20]):
        ticks = 1.0
    elif not ticks and any(other.startswith("field.") for other in names):  # rostopic echo -p
        ticks = 1e9
    kind: Literal["interval", "stamp"] = "interval" if INTERVAL.fullmatch(spellings(name)[0]) else "stamp"
    return Clock((column,), name or f"column {column + 1}", ticks, kind, bool(re.search("header.*stamp", plain(name))))


def _quality(stamps: Array) -> int:
    steps = np.diff(stamps[np.isfinite(stamps)])
    if 2 * len(steps) < len(stamps) - 1 or np.sum(steps > 0) <= 2 * np.sum(steps < 0):
        return STUCK
    if np.mean(np.abs(steps / np.median(steps[steps > 0]) - 1) < 0.55) > 0.9:
        return EVEN
    return UNEVEN if np.mean(steps > 0) > 0.15 else COARSE


def _counts(stamps: Array) -> bool:
    """Whether it goes up by one a row, without being a date in ms."""
    return len(stamps) > 1 and np.mean(np.diff(stamps) == 1) > 0.9 and not EPOCH_S[0] < stamps[0] / 1e3 < EPOCH_S[1]


def _stated_rate(table: Table) -> float | None:
    """In Hz, if the lines above the data, or else the file's name, state just one."""
    stated = [found for title in table.titles for found in STATED_RATE.findall(title[:1000])]
    stated = stated or re.findall(r"(\d+(?:\.\d+)?)[ _]?(k?)hz", table.label, re.IGNORECASE)
    rates = {float(rate) * (1000 if kilo else 1) for rate, kilo in stated} - {0.0}
    return rates.pop() if len(rates) == 1 else None


def _infer_ticks(stamps: Array, clock: Clock, vector: Vector) -> float:
    """The usual units lie a thousand apart, so only one of them gives a rate that an IMU could have."""
    stamps = stamps[np.isfinite(stamps)]
    span = min(STEP_SPAN, len(stamps) - 1)
    steps = (stamps[span:] - stamps[:-span]) / span if span > 0 else stamps[:0]
    if not np.any(steps > 0):
        return 1.0
    step, size = float(np.median(steps[steps > 0])), float(np.median(stamps))
    known: Sequence[float] = vector.vendor.ticks
    if (rate := _stated_rate(vector.table)) and abs((power := math.log10(step * rate)) - round(power)) < 0.05:
        known = [*known, 10.0 ** round(power)]
    for ticks in known:
        if SLOWEST_HZ < ticks / step < FASTEST_HZ:
            return ticks
    ticks = 1000.0 ** min(max(math.floor(math.log(step * FASTEST_HZ, 1000)), 0), 3)
    if ticks == 1e3 and step <= 1 and EPOCH_S[0] < size < EPOCH_S[1]:
        return 1.0
    if ticks == 1e3 and step <= 1 and not EPOCH_S[0] < size / 1e3 < EPOCH_S[1]:
        raise RioError(
            f"{clock.label} in {vector.table.name} advances by {step:g} a row, which could be seconds, milliseconds or "
            "a count. Put its unit in the header, such as 'time (ms)', or give the rate with --rate."
        )
    return ticks
