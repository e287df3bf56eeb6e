"""Mending a clock's readings: wraps, rounding and pauses."""

import numpy as np

from rio_ros.core.arrays import Array

_COUNTER_SIZES = (2.0**16, 2.0**24, 2.0**31, 2.0**32)
# Counters, also where a logger divides them by 1000 or a million; an hour, a day and GPS's week.
MODULI = (2.0**8, *(size / unit for size in _COUNTER_SIZES for unit in (1, 1e3, 1e6) if size / unit > 60))
MODULI += (3600.0, 86400.0, 86400e3, 604800.0, 604800e3)
WRAP_STEPS = 50  # usual steps, which may be lost at a wrap
ROUNDINGS_S = (0.1, 1.0, 60.0)
STEADY_SHARE = 0.2  # of a tick; rows that keep this close to one rate are given that rate
TICKS_PER_KNOT = 10  # others follow the clock over this many ticks, which evens out bursts


def unwrapped(stamps: Array) -> tuple[Array, int]:
    """With the number of wraps undone: steps back from just under a counter's limit to just over its start."""
    steps = np.diff(stamps)
    if not np.any(steps < 0) or not np.any(steps > 0):
        return stamps, 0
    usual, added = np.median(steps[steps > 0]), np.zeros(len(steps))
    for modulus in MODULI:
        slack = min(WRAP_STEPS * usual, modulus / 4)
        at_limit = (np.abs(stamps[:-1] - modulus) <= slack) | (np.abs(stamps[:-1] - modulus / 2) <= slack)  # or signed
        added[(steps < 0) & at_limit & (steps + modulus > 0) & (steps + modulus <= slack)] = modulus
    return stamps + np.r_[0, np.cumsum(added)], int(np.count_nonzero(added))


def rounding_s(time: Array) -> float:
    """The tick of a clock that stands still for most rows, or 0."""
    steps = np.diff(time)
    if not np.any(steps > 0) or np.mean(steps == 0) < 0.6:
        return 0.0
    return next((tick for tick in ROUNDINGS_S if abs(np.median(steps[steps > 0]) / tick - 1) < 1e-3), 0.0)


def spread(time: Array, tick: float) -> Array | None:
    """Rows spaced evenly between the ticks of a rounded clock. A skipped tick stays a gap.

    None if no whole tick shows the rate.
    """
    pieces = np.split(time, np.flatnonzero(~(np.abs(np.diff(time) - tick / 2) < tick)) + 1)
    edges = [np.flatnonzero(np.diff(piece)) + 1 for piece in pieces]
    counts = np.concatenate([np.diff(rows) for rows in edges])
    if not len(counts):
        return None
    period, parts = tick / np.mean(counts), []
    for piece, rows in zip(pieces, edges, strict=True):
        index, ticks = np.arange(len(piece)), piece[rows] - piece[0]
        line = np.polyval(np.polyfit(rows, ticks, 1), index) if len(rows) > 2 else None
        if line is not None and np.abs(line[rows] - ticks).max() < STEADY_SHARE * tick:
            parts.append(piece[0] + line)
            continue
        knots = np.unique(np.r_[rows[::TICKS_PER_KNOT], rows[-1:]]) if len(rows) else np.zeros(1, int)
        parts.append(np.interp(index, knots, piece[knots]) + (index - index.clip(knots[0], knots[-1])) * period)
    return np.concatenate(parts)


def with_pauses(time: Array, events: Array) -> Array:
    """`events` (n, 2) has the times of each start and pause: on this clock, which stops, and on one that runs on."""
    lost = events[:, 1] - events[:, 0]
    return np.asarray(time + (lost - lost[0])[(np.searchsorted(events[:, 0], time, "right") - 1).clip(min=0)])
