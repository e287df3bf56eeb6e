"""Yaws on xyzw quaternions, cheap enough for the live path."""

import math

import numpy as np

from rio_ros.core.arrays import Array


def turned(orientation: Array, half_turn: Array) -> Array:
    """(N, 4) orientations turned about the world's z by the yaws for which `half_turn` is exp(i yaw / 2)."""
    pairs = orientation.astype(np.float64, order="C").view(complex)  # x + iy, z + iw
    pairs[:, 0] *= half_turn
    pairs[:, 1] /= half_turn
    return pairs.view(np.float64)


def yaw_between(target: Array, source: Array) -> float:
    """The yaw about the world's z that brings one orientation (4,) closest to another."""
    (x, y, z, w), (source_x, source_y, source_z, source_w) = target.tolist(), source.tolist()
    half_sine = z * source_w - w * source_z + y * source_x - x * source_y
    return 2 * math.atan2(half_sine, x * source_x + y * source_y + z * source_z + w * source_w)


def heading_of(orientation: Array) -> float | None:
    """The yaw of a body's x axis, from a quaternion (4,) of any length. None for a zero one, which means unset."""
    x, y, z, w = orientation.tolist()
    return math.atan2(2 * (x * y + z * w), w * w + x * x - y * y - z * z) if orientation.any() else None
