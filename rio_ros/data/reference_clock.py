"""Finding the offset between a reference's clock and the IMU's, from motion that both of them saw."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks, oaconvolve

from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.data.motion import Motion, band

BLOCK = 20 * STEP_RATE  # steps over which the yaw between the two frames counts as constant
MAX_BLOCKS = 40  # spread over the recording, which keeps the search linear in its length
MIN_STEPS = 10 * STEP_RATE
MIN_CORRELATION = 0.7
RIVAL_MISFIT = 2.0  # any other peak must leave this many times as much of the motion unexplained
STAMPED_MISFIT = 1.25  # and the stamps as they are, this many times, before they are corrected
MIN_OFFSET_S = 0.002
LEVER_ARM_M = 1.0  # a delay worth less travel than this could be a lever arm instead
PARTS = np.array([[1, 0], [1j, 0], [0, 1]])  # x, y, z to a planar and a vertical part
VERTICAL = np.array([0, 1])


class ClockOffset(NamedTuple):
    seconds: float  # to add to the reference's stamps; 0 if they fit as they are
    correlation: float
    cue: str  # the motion that showed it


def find_clock_offset(imu: Motion, reference: Motion) -> ClockOffset | None:
    """The offset, of any size, that the data proves. None if the motion is too plain, repetitive or noisy."""
    if min(len(imu.time), len(reference.time)) < MIN_STEPS:
        return None
    for cue, ours, theirs in _cues(imu, reference):
        correlation = _correlation(ours, theirs)
        offsets = imu.time[-1] - reference.time[0] - STEP_S * np.arange(len(correlation))
        if (peak := _only_peak(correlation)) is None:
            continue
        shift, best = _vertex(correlation[peak - 1 : peak + 2])
        seconds = float(offsets[peak] - STEP_S * shift)
        if abs(seconds) < STEP_S:
            stamped = float(np.polyval(_parabola(correlation[peak - 1 : peak + 2]), offsets[peak] / STEP_S))
        else:
            stamped = np.interp(0, offsets[::-1], correlation[::-1], left=0, right=0)
        needed = abs(seconds) >= MIN_OFFSET_S and _misfit(stamped) > STAMPED_MISFIT * _misfit(best)
        if needed and cue == "acceleration" and abs(seconds) * reference.speed < LEVER_ARM_M:
            # In a turn, a reference that sits behind the IMU looks late. Only a bounce tells the two apart.
            bounce = _correlation(ours * VERTICAL, theirs * VERTICAL)
            needed = _misfit(np.interp(0, offsets[::-1], bounce[::-1])) > STAMPED_MISFIT * _misfit(bounce[peak])
        return ClockOffset(seconds if needed else 0.0, min(best, 1.0), cue)
    return None


def _cues(imu: Motion, reference: Motion) -> Iterator[tuple[str, Array, Array]]:
    """Pairs of (T, 2) signals that no mounting changes: a planar part as x + iy, and a vertical part."""
    for smoothing_s in sorted({max(smoothing_s, reference.spacing_s) for smoothing_s in (0.1, 0.5)}):
        if reference.turn_rate is not None and imu.turn_rate is not None:
            ours, theirs = np.outer(imu.turn_rate, VERTICAL), np.outer(reference.turn_rate, VERTICAL)
            yield "turning", *_prepared(ours, theirs, smoothing_s)
        yield "acceleration", *_prepared(imu.accel @ PARTS, reference.accel @ PARTS, smoothing_s)


def _prepared(ours: Array, theirs: Array, smoothing_s: float) -> tuple[Array, Array]:
    ours, theirs = band(ours, smoothing_s), band(theirs, smoothing_s)
    # A glitch of the reference must not outweigh everything else.
    limit = np.abs(ours).max() + 1e-9
    return ours, theirs / np.maximum(1, np.abs(theirs) / limit)


def _correlation(short: Array, long: Array) -> Array:
    """Normalised, at each place of `short` along `long`; at index k, its last row lies on row k."""
    if len(short) > len(long):
        return _correlation(long, short)[::-1]
    shared, short_energy, long_energy, overlap = np.zeros((4, len(short) + len(long) - 1))
    ends = np.linspace(0, len(short), 1 + max(1, len(short) // BLOCK), dtype=int)
    chosen = np.unique(np.linspace(0, len(ends) - 2, MAX_BLOCKS, dtype=int))
    long_power, present = (np.abs(long) ** 2).sum(axis=1), np.ones(len(long))
    for start, end in zip(ends[chosen], ends[chosen + 1], strict=True):
        block = short[start:end][::-1].conj()
        places = slice(len(short) - end, len(short) + len(long) - 1 - start)
        products = oaconvolve(long, block, axes=0)
        shared[places] += np.abs(products[:, 0]) + products[:, 1].real  # each block is free to yaw
        short_energy[places] += oaconvolve(present, (np.abs(block) ** 2).sum(axis=1))
        long_energy[places] += oaconvolve(long_power, np.ones(len(block)))
        overlap[places] += oaconvolve(present, np.ones(len(block)))
    # A small overlap, or one that leaves out most of the motion, can match by chance.
    enough = (overlap >= overlap.max() / 2) & (short_energy > short_energy.max() / 4) & (long_energy > 1e-9)
    return np.divide(shared, np.sqrt(np.abs(short_energy * long_energy)), out=np.zeros_like(shared), where=enough)


def _misfit(correlation: float) -> float:
    """The share of the motion that is left unexplained, with a floor for rounding and resampling."""
    return 1.001 - float(np.clip(correlation, 0, 1)) ** 2


def _only_peak(correlation: Array) -> int | None:
    peaks = find_peaks(correlation, height=0)[0]
    if not len(peaks):
        return None
    *others, best = peaks[np.argsort(correlation[peaks])]
    rival = _vertex(correlation[others[-1] - 1 : others[-1] + 2])[1] if others else 0.0
    height = _vertex(correlation[best - 1 : best + 2])[1]
    at_edge = not correlation[best - 1 : best + 2].all()
    proven = not at_edge and height >= MIN_CORRELATION and _misfit(rival) > RIVAL_MISFIT * _misfit(height)
    return int(best) if proven else None


def _parabola(three: Array) -> Array:
    return np.polyfit([-1, 0, 1], three, 2)


def _vertex(three: Array) -> tuple[float, float]:
    """Where the peak between three neighbours lies, in steps from the middle one, and its height."""
    a, b, c = _parabola(three)
    shift = -b / (2 * a) if a < 0 and three.all() else 0.0
    return float(shift), float(c + b * shift / 2)
