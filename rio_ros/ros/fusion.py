"""The covariance under which a Kalman filter may treat our twists as independent. No ROS is needed here."""

from rio_ros.core.arrays import STEP_S, Array

PERSISTENCE_S = 2.0


def filter_covariance(twist_covariance: Array) -> Array:
    return twist_covariance * (2 * PERSISTENCE_S / STEP_S)
