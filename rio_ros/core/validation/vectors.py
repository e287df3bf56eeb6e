"""The little vector and quaternion algebra that the checks need. Quaternions are xyzw along the last axis."""

import numpy as np
from vqf import BasicVQF

from rio_ros.core.arrays import Array
from rio_ros.core.rotations import to_matrix

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def squared(vectors: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", vectors, vectors))


def length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(squared(vectors)))


def cross(a: Array, b: Array) -> Array:
    """As `np.cross`, at a fifth of its overhead."""
    return np.asarray(a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1))


def rotate(quaternion: Array, vector: Array) -> Array:
    matrices = to_matrix(quaternion.reshape(-1, 4))
    return np.asarray(np.einsum("nij,nj->ni", matrices, vector.reshape(-1, 3)).reshape(vector.shape))


def turn_between(before: Array, after: Array) -> Array:
    """The small rotation from one attitude to the next, in rad about the body's axes."""
    u, v = before[..., :3], after[..., :3]
    half = before[..., 3:] * v - after[..., 3:] * u - cross(u, v)
    return np.asarray(2 * half * np.sign(np.einsum("...i,...i", before, after))[..., None])


def integrate(turns: Array) -> Array:
    """The attitudes (N, 4) reached by successive turns (N, 3), in rad about the body's axes."""
    # VQF skips accelerations of zero, which leaves its plain gyro integration.
    wxyz = BasicVQF(1.0).updateBatch(np.ascontiguousarray(turns), np.zeros(turns.shape))["quat6D"]
    return np.asarray(wxyz[:, [1, 2, 3, 0]])


def smoothed(vectors: Array) -> Array:
    """About twenty means, which leaves out vibration."""
    each = max(1, len(vectors) // 20)
    return np.asarray(vectors[: len(vectors) // each * each].reshape(-1, each, 3).mean(1))
