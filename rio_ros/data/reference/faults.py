"""Finding a reference's bad rows, dropouts and jumps from the reference alone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from rio_ros.core.arrays import STEP_S, Array, resampled
from rio_ros.data.readers.poses import tidy
from rio_ros.data.recording import Reference

FARTHEST_M = 1e8  # beyond any frame on Earth
DROPOUT_S = 0.5  # and at least three times the usual spacing
JUMP_M_S = 1.5  # beyond the velocity of the second around it, on top of the reference's own noise
SWERVE_M_S2 = 3.0  # what real motion adds to that between the points of a slow reference
LASTING_M = 0.3  # a jump that leaves more than this behind has moved the reference's frame
MARGIN_S = 0.1


class Mended(NamedTuple):
    reference: Reference  # without the masked rows, and carried on across lasting jumps
    masked: Array  # (n, 2) s: starts and ends, in order
    notes: list[str]


def readable(reference: Reference, notes: list[str]) -> Reference:
    """Finite, within reach and in strict time order."""
    position = np.where(np.abs(reference.position) < FARTHEST_M, reference.position, np.nan)
    return tidy(replace(reference, position=position), notes)


def mend(reference: Reference) -> Mended:
    """For a readable reference with a point every few seconds at least."""
    reference = reference[~_frozen(reference)]
    spacing = float(np.median(np.diff(reference.time)))
    longest_step = max(DROPOUT_S, 3 * spacing)
    dropouts = np.diff(reference.time) > longest_step

    position, glitched, jumps = reference.position.astype(float), np.zeros(len(reference.time), bool), []
    carried = np.zeros_like(position)
    for piece in np.split(np.arange(len(position)), 1 + np.flatnonzero(dropouts)):
        for start, end, excess in _jumps(reference.time[piece], position[piece], max(spacing, STEP_S)):
            first = max(piece[0], np.searchsorted(reference.time, start, side="right") - 1)
            last = min(piece[-1], np.searchsorted(reference.time, end))
            glitched[first + 1 : last] = True
            jumps.append((first, last, np.linalg.norm(excess)))
            if np.linalg.norm(excess) > LASTING_M + SWERVE_M_S2 * spacing**2:
                carried[last] += excess

    broken = dropouts.copy()  # one for each step between rows
    for first, last, _ in jumps:
        broken[first:last] = True
    masked = reference.time[np.flatnonzero(np.diff(broken, prepend=False, append=False))].reshape(-1, 2)
    notes = []
    if dropouts.any():
        lost_s = np.diff(reference.time)[dropouts].sum()
        notes.append(f"Dropouts in the reference: {dropouts.sum():,}, lasting {lost_s:.1f} s in all.")
    if jumps:
        notes.append(f"Jumps in the reference: {len(jumps):,}, shifting it by up to {max(j[2] for j in jumps):.1f} m.")
    return Mended(replace(reference, position=position - carried.cumsum(axis=0))[~glitched], masked, notes)


def _frozen(reference: Reference) -> Array:
    """Rows that repeat a pose while the rig moves on, as a tracker does that has lost sight of it."""
    fresh = np.flatnonzero(np.r_[True, np.diff(reference.position, axis=0).any(axis=1)])
    frozen = np.zeros(len(reference.time), bool)
    if len(fresh) < 3:
        return frozen
    distance = np.linalg.norm(np.diff(reference.position[fresh], axis=0), axis=1)
    speed = distance / np.diff(reference.time[fresh])
    leap = distance / (reference.time[fresh[1:]] - reference.time[fresh[1:] - 1])
    # A real stop ends gently, and a restart elsewhere ends farther off than the rig could have gone.
    caught_up = (np.diff(fresh) > 1) & (leap > JUMP_M_S) & (speed <= 2 * np.quantile(speed, 0.9))
    frozen[: fresh[-1]] = np.repeat(caught_up, np.diff(fresh))
    frozen[fresh] = False
    return frozen


def _jumps(time: Array, position: Array, step_s: float) -> list[tuple[float, float, Array]]:
    """Each jump's start, its end and the (3,) displacement that the motion around it does not explain."""
    edges = time[0] + step_s * np.arange(1 + np.ceil((time[-1] - time[0]) / step_s))
    if len(edges) < 4:
        return []
    velocity = np.diff(resampled(edges, time, position), axis=0) / step_s
    neighbours = 1 + 2 * max(3, round(0.5 / step_s))
    deviation = velocity - median_filter(velocity, (neighbours, 1), mode="mirror")
    surprise = np.linalg.norm(deviation, axis=1)
    surprise[-1] *= deviation[-1] @ velocity[-1] > 0  # the last step is cut short, so it may well be slow
    found = surprise > JUMP_M_S + SWERVE_M_S2 * (step_s - STEP_S) + 3 * np.median(surprise)
    # A jump can spill into the steps beside it.
    found = binary_dilation(found, iterations=max(1, round(MARGIN_S / step_s)))
    if found.all():
        return []
    excess = (velocity - resampled(edges[1:], edges[1:][~found], velocity[~found])) * step_s
    spans = np.flatnonzero(np.diff(found, prepend=False, append=False)).reshape(-1, 2)
    return [(edges[first], edges[last], excess[first:last].sum(axis=0)) for first, last in spans]
