"""The few rotations on the live path, where SciPy's per-call cost would dominate. Quaternions are xyzw."""

import numpy as np

from rio_ros.core.arrays import Array


def _matrix_terms() -> Array:
    """(16, 9): a rotation matrix is linear in the products of its quaternion's components."""
    terms = np.zeros((4, 4, 3, 3))
    terms[3, 3] = np.eye(3)
    for i, axis in enumerate(np.eye(3)):
        terms[i, i] -= np.eye(3)
        terms[i, :3, i] += 2 * np.eye(3)
        terms[i, 3] = 2 * np.cross(axis, np.eye(3)).T
    return terms.reshape(16, 9)


_MATRIX_TERMS = _matrix_terms()


def to_matrix(quaternion: Array) -> Array:
    """(N, 4) unit quaternions to (N, 3, 3)."""
    products = quaternion[:, :, None] * quaternion[:, None, :]
    return (products.reshape(-1, 16) @ _MATRIX_TERMS).reshape(-1, 3, 3)


def planar(vectors: Array) -> Array:
    """(..., 2 or 3) vectors as complex numbers x + iy, which a yaw multiplies."""
    return vectors[..., 0] + 1j * vectors[..., 1]


def yawed(vectors: Array, yaw: Array | float) -> Array:
    """(..., 3) vectors turned about z by `yaw` rad, which broadcasts against (...)."""
    turned = planar(vectors) * np.exp(1j * yaw)
    result = vectors.copy()
    result[..., 0], result[..., 1] = turned.real, turned.imag
    return result
