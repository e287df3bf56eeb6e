"""3-vectors and xyzw quaternions as tuples, which compiled loops keep in registers."""

import math
from typing import Any

from rio_ros.core.compiled import kernel

type Vector = tuple[float, float, float]
type Quaternion = tuple[float, float, float, float]

UP = (0.0, 0.0, 1.0)


@kernel
def vector(values: Any, start: int = 0) -> Vector:
    return values[start], values[start + 1], values[start + 2]


@kernel
def quaternion(values: Any) -> Quaternion:
    return values[0], values[1], values[2], values[3]


@kernel
def store(values: Any, start: int, parts: Vector | Quaternion) -> None:
    for index in range(len(parts)):
        values[start + index] = parts[index]


@kernel
def unit(axis: int) -> Vector:
    return 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)


@kernel
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@kernel
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@kernel
def yawed(a: Vector, yaw: float) -> Vector:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return cos * a[0] - sin * a[1], sin * a[0] + cos * a[1], a[2]


@kernel
def rotate(q: Quaternion, a: Vector) -> Vector:
    axis = q[0], q[1], q[2]
    twice = scaled(cross(axis, a), 2.0)
    return add(add(a, scaled(twice, q[3])), cross(axis, twice))


@kernel
def inverse(q: Quaternion) -> Quaternion:
    return -q[0], -q[1], -q[2], q[3]


@kernel
def multiply(p: Quaternion, q: Quaternion) -> Quaternion:
    """`q`, then `p`. The length is drawn back to 1, so that rounding cannot add up."""
    a, b = (p[0], p[1], p[2]), (q[0], q[1], q[2])
    axis, w = add(add(scaled(b, p[3]), scaled(a, q[3])), cross(a, b)), p[3] * q[3] - dot(a, b)
    factor = 1.5 - 0.5 * (dot(axis, axis) + w * w)
    return axis[0] * factor, axis[1] * factor, axis[2] * factor, w * factor


@kernel
def from_rotation_vector(turn: Vector) -> Quaternion:
    squared = dot(turn, turn)
    if squared < 1e-6:
        factor, w = 0.5 - squared / 48, 1 - squared / 8
    else:
        angle = math.sqrt(squared)
        factor, w = math.sin(angle / 2) / angle, math.cos(angle / 2)
    return turn[0] * factor, turn[1] * factor, turn[2] * factor, w


@kernel
def to_rotation_vector(q: Quaternion) -> Vector:
    axis = q[0], q[1], q[2]
    sine = norm(axis) + 1e-30
    return scaled(axis, 2 * math.atan2(sine, q[3]) / sine)


@kernel
def yaw_between(target: Quaternion, source: Quaternion) -> float:
    """The yaw about the world's z that brings `source` closest to `target`."""
    turn = multiply(target, inverse(source))
    return wrapped(2 * math.atan2(turn[2], turn[3]), math.tau)


@kernel
def wrapped(angle: float, period: float) -> float:
    return (angle + period / 2) % period - period / 2
