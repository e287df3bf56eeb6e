"""The few rotations on the live path, where SciPy's per-call cost would dominate. Quaternions are xyzw."""

import math

import numpy as np

from rio_ros.core.arrays import Array

IDENTITY = (0.0, 0.0, 0.0, 1.0)


def _matrix_terms() -> Array:
    """(9, 16): a rotation matrix is linear in the products of its quaternion's components."""
    terms = np.zeros((4, 4, 3, 3))
    terms[3, 3] = np.eye(3)
    for i, axis in enumerate(np.eye(3)):
        terms[i, i] -= np.eye(3)
        terms[i, :3, i] += 2 * np.eye(3)
        terms[i, 3] = 2 * np.cross(axis, np.eye(3)).T
    return terms.reshape(16, 9).T


_MATRIX_TERMS = _matrix_terms()


def to_matrix(quaternion: Array) -> Array:
    """(N, 4) unit quaternions to (N, 3, 3). N runs fastest in memory, where NumPy vectorises."""
    components = quaternion.T.copy()
    return (_MATRIX_TERMS @ (components[:, None] * components).reshape(16, -1)).T.reshape(-1, 3, 3)


def planar(vectors: Array) -> Array:
    """(..., 2 or 3) vectors as complex numbers x + iy, which a yaw multiplies."""
    return vectors[..., 0] + 1j * vectors[..., 1]


def yawed(vectors: Array, yaw: Array | float) -> Array:
    """(..., 3) vectors turned about z by `yaw` rad, which broadcasts against (...)."""
    turned = planar(vectors) * np.exp(1j * yaw)
    result = vectors.copy()
    result[..., 0], result[..., 1] = turned.real, turned.imag
    return result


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
