"""Laying an estimate over its reference. Planar points are complex numbers, x + iy, so a yaw is a factor."""

from dataclasses import dataclass

import numpy as np

from rio_ros.core.arrays import Array

SETTLING_M = 20.0  # the start of the path that fixes the yaw when nothing later may be used


@dataclass(frozen=True)
class Alignment:
    """Takes points of the estimate's frame to the reference's. It never mirrors."""

    factor: complex = 1  # scale × exp(i yaw)
    shift: complex = 0

    def __call__(self, points: Array) -> Array:
        return np.asarray(self.factor * points + self.shift)


def best_turn(estimate: Array, reference: Array) -> complex:
    """The unit factor that brings the first vectors closest to the second."""
    return complex(np.exp(1j * np.angle(np.sum(estimate.conj() * reference))))


def align_whole(estimate: Array, reference: Array, *, scale: bool = False) -> Alignment:
    """Umeyama's least-squares fit, in the plane."""
    ours, theirs = estimate - estimate.mean(), reference - reference.mean()
    factor = best_turn(ours, theirs)
    if scale and ours.any():
        factor = complex(np.vdot(ours, theirs) / np.vdot(ours, ours))
    return Alignment(factor, reference.mean() - factor * estimate.mean())


def align_start(estimate: Array, reference: Array, turn: complex | None = None) -> Alignment:
    """Same first point. Unless given, the yaw comes from the first `SETTLING_M` of the reference's path."""
    if turn is None:
        count = 1 + np.searchsorted(np.abs(np.diff(reference)).cumsum(), SETTLING_M, side="right")
        turn = best_turn(estimate[:count] - estimate[0], reference[:count] - reference[0])
    return Alignment(turn, reference[0] - turn * estimate[0])
