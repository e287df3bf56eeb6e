"""The velocity of the point that touches the ground: a foot's sole, or the middle of a vehicle's fixed axle."""

from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import GYRO_BIAS, LEVER_ARM, MOUNTING, VELOCITY, Record, mean_velocity
from rio_ros.core.estimation.update import clear_jacobian
from rio_ros.core.vectors import cross, dot, inverse, quaternion, rotate, store, subtract, unit, vector

FORWARD, LEFT, UPWARD = 0, 1, 2


@kernel
def predict(f: Record, axis: int) -> float:
    """Along one of the vehicle's axes. A foot's are the IMU's own."""
    middle, mounting = quaternion(f.middle_attitude), quaternion(f.mounting)
    rate, arm, along = vector(f.angular_velocity, 0), vector(f.nominal, LEVER_ARM), rotate(mounting, unit(axis))
    in_body = subtract(rotate(inverse(middle), mean_velocity(f)), cross(rate, arm))
    remounted = cross(unit(axis), rotate(inverse(mounting), in_body))
    clear_jacobian(f)
    store(f.jacobian, VELOCITY, rotate(middle, along))
    store(f.jacobian, LEVER_ARM, cross(rate, along))
    store(f.jacobian, GYRO_BIAS, cross(arm, along))
    f.jacobian[MOUNTING], f.jacobian[MOUNTING + 1] = remounted[1], remounted[2]
    return dot(along, in_body)
