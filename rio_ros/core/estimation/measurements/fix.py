"""A position on the map, of a point fixed to the body. Part of its error may last from one fix to the next."""

import math

from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import NETWORK_ERROR, POSITION, VELOCITY, YAW, Record
from rio_ros.core.estimation.update import clear_jacobian, update
from rio_ros.core.vectors import add, cross, dot, quaternion, rotate, scaled, store, subtract, vector

FIELDS = [
    ("position", "f8", 3),  # m
    ("axes", "f8", (3, 3)),  # rows: the directions in which its errors are independent
    ("variances", "f8", 3),  # m², along those
    ("lasting", "f8"),  # the share of those variances that lasts
    ("arm", "f8", 3),  # m, odom frame: from the body to the point
    ("age_s", "f8"),
]
FIX_ERROR = NETWORK_ERROR  # (3,) in units of the fix's sigma; the map's filter has no network, so these are free
UNSEEN_CLIMB = 5.0  # m, one sigma of a lift


@kernel
def predict(f: Record, fix: Record, axis: int) -> float:
    direction, arm = vector(fix.axes[axis], 0), rotate(quaternion(f.attitude), vector(fix.arm, 0))
    lasting = scaled(direction, math.sqrt(fix.lasting * fix.variances[axis]))
    offset = subtract(arm, scaled(vector(f.nominal, VELOCITY), fix.age_s))
    clear_jacobian(f)
    store(f.jacobian, POSITION, direction)
    store(f.jacobian, VELOCITY, scaled(direction, -fix.age_s))
    store(f.jacobian, FIX_ERROR, lasting)
    f.jacobian[YAW] = cross(offset, direction)[2]
    return dot(add(vector(f.nominal, POSITION), offset), direction) + dot(vector(f.nominal, FIX_ERROR), lasting)


@kernel
def apply(f: Record, fix: Record) -> float:
    """Returns the normalised innovation squared."""
    height, nis = POSITION + 2, 0.0
    unexplained = (fix.position[2] - f.nominal[height]) ** 2 - 9 * f.covariance[height, height]
    f.covariance[height, height] += min(max(unexplained - 9 * max(vector(fix.variances, 0)), 0.0), UNSEEN_CLIMB**2)
    for axis in range(3):
        innovation = dot(vector(fix.position, 0), vector(fix.axes[axis], 0)) - predict(f, fix, axis)
        nis += update(f, innovation, (1 - fix.lasting) * fix.variances[axis], math.inf)
    return nis
