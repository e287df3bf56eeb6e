"""Finding the offset between a reference's clock and the IMU's, from motion that both of them saw."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, oaconvolve
from scipy.signal.windows import tukey

from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.data.reference.motion import Motion

BLOCK = 20 * STEP_RATE  # steps over which the yaw between the two frames counts as constant
MAX_BLOCKS = 40  # spread over the recording, which keeps the search linear in its length
MIN_STEPS = 10 * STEP_RATE
SLOWEST_S = 2.0  # slower changes of acceleration are lost in the IMU's tilt
EDGE = 2 * STEP_RATE  # steps dropped at each end, or signals that merely start and stop together would look alike
MIN_CORRELATION = 0.7
RIVAL_MISFIT = 2.0  # any other peak must leave this many times as much of the motion unexplained
RIVAL_MARGIN = 0.03  # and this share more, which the filters' edges alone cannot give
STAMPED_MISFIT = 1.25  # how much worse the stamps as they are must fit before they are corrected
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
    as_stamped = (imu.time[-1] - reference.time[0]) / STEP_S - 2 * EDGE  # the place that needs no offset
    for cue, ours, theirs in _cues(imu, reference):
        correlation = _correlation(ours, theirs)
        if (place := _only_peak(correlation)) is None:
            continue
        seconds, best = float(as_stamped - place) * STEP_S, _height(correlation, place)
        needed = _misfit(_height(correlation, as_stamped)) > STAMPED_MISFIT * _misfit(best)
        if needed and cue == "acceleration" and abs(seconds) * reference.speed < LEVER_ARM_M:
            # In a turn, a reference that sits behind the IMU looks late. Only a bounce tells the two apart.
            bounce = _correlation(ours * VERTICAL, theirs * VERTICAL)
            shifted, stamped = _height(bounce, place), _height(bounce, as_stamped)
            needed = shifted >= MIN_CORRELATION and _misfit(shifted) < STAMPED_MISFIT * _misfit(stamped)
        return ClockOffset(seconds if needed else 0.0, best, cue)
    return None


def _cues(imu: Motion, reference: Motion) -> Iterator[tuple[str, Array, Array]]:
    """Pairs of (T, 2) signals that no mounting changes: a planar part as x + iy, and a vertical part."""
    for smoothing_s in sorted({max(smoothing_s, reference.spacing_s) for smoothing_s in (0.1, 0.5)}):
        if reference.spin is not None and imu.spin is not None:
            ours, theirs = imu.spin @ PARTS * VERTICAL, reference.spin @ PARTS * VERTICAL
            yield "turning", *_prepared(ours, theirs, smoothing_s)
        yield "acceleration", *_prepared(imu.accel @ PARTS, reference.accel @ PARTS, smoothing_s)


def _prepared(ours: Array, theirs: Array, smoothing_s: float) -> tuple[Array, Array]:
    ours, theirs = _band(ours, smoothing_s), _band(theirs, smoothing_s)
    # A glitch of the reference must not outweigh everything else.
    limit = np.abs(ours).max() + 1e-9
    return ours, theirs / np.maximum(1, np.abs(theirs) / limit)


def _band(values: Array, smoothing_s: float) -> Array:
    """Without jitter, drift or delay, and `EDGE` rows shorter at each end."""
    faded = (values - values.mean(axis=0)) * tukey(len(values), 2 * EDGE / len(values))[:, None]
    smooth = gaussian_filter1d(faded, smoothing_s / STEP_S, axis=0)
    return (smooth - gaussian_filter1d(smooth, SLOWEST_S / STEP_S, axis=0))[EDGE:-EDGE]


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
    return 1.002 - correlation**2


def _only_peak(correlation: Array) -> float | None:
    """Where the correlation peaks, between its samples, if it is high there and nowhere else comes close."""
    peaks = find_peaks(correlation, height=0)[0]
    if not len(peaks):
        return None
    before, middle, after = (correlation[peaks + step] for step in (-1, 0, 1))
    cut_off = (before == 0) | (after == 0)  # the true peak may lie where the overlap is too small
    places = peaks + np.where(cut_off, 0, (after - before) / np.maximum(2 * (2 * middle - before - after), 1e-12))
    *others, best = np.argsort(middle + (after - before) * (places - peaks) / 4)
    height, rival = _height(correlation, places[best]), _height(correlation, places[others[-1]]) if others else 0.0
    alone = _misfit(rival) > RIVAL_MISFIT * _misfit(height) + RIVAL_MARGIN
    return float(places[best]) if alone and height >= MIN_CORRELATION and not cut_off[best] else None


def _height(correlation: Array, place: float) -> float:
    """From 0 to 1, by a parabola through the three nearest samples."""
    nearest = round(place)
    if not 0 < nearest < len(correlation) - 1:
        return 0.0
    parabola = np.polyfit([-1, 0, 1], correlation[nearest - 1 : nearest + 2], 2)
    return float(np.clip(np.polyval(parabola, place - nearest), 0, 1))
