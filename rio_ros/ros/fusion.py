"""The covariance under which a Kalman filter may treat our twists as independent. No ROS is needed here."""

from rio_ros.core.arrays import STEP_S, Array

# Of 1, 2 and 4 s, the shortest that kept a filter honest on each source of the validation walks.
PERSISTENCE_S = 4.0
TAUGHT_VARIANCE = 1e4  # (m/s)², at which a filter gives a velocity no weight


def filter_covariance(twist_covariance: Array, taught: bool = False) -> Array:
    """That of the white noise whose integral spreads as fast as that of an error lasting PERSISTENCE_S.

    Over T seconds, the first reaches a variance of R × STEP_S × T, and the second of C × 2 × PERSISTENCE_S × T.
    A `taught` velocity repeats the teacher's, which the filter would otherwise count twice.
    """
    covariance = twist_covariance * (2 * PERSISTENCE_S / STEP_S)
    covariance.flat[:15:7] += TAUGHT_VARIANCE * taught
    return covariance
