"""The odometer's output: a structured array with one row per 50 ms step."""

import numpy as np

from rio_ros.core.arrays import Array

STATE = np.dtype(
    [
        ("time", "f8"),  # s, on the input's clock
        ("track", "i8"),  # counts restarts; each track starts at the origin
        ("position", "f8", 3),  # m, odom frame: z up, yaw arbitrary
        ("orientation", "f8", 4),  # xyzw, IMU body to odom
        ("velocity", "f8", 3),  # m/s, odom frame
        ("angular_velocity", "f8", 3),  # rad/s, body frame, bias removed
        ("position_covariance", "f8", (3, 3)),  # m², odom frame
        ("velocity_covariance", "f8", (3, 3)),  # (m/s)², odom frame; errors persist for seconds
        ("orientation_variance", "f8", 3),  # rad², about the odom frame's x, y and z
        ("orientation_covariance", "f8", (3, 3)),  # rad², whose diagonal that is
        ("position_orientation_covariance", "f8", (3, 3)),  # m rad
        ("angular_velocity_variance", "f8"),  # (rad/s)², each axis
        ("gyro_bias", "f8", 3),  # rad/s, body frame
        ("ensemble_variance", "f8"),  # (m/s)², how much the frozen members disagree
        ("at_rest", "?"),  # the body stands, and its velocity is held at zero
        ("aided", "?"),  # another odometry gives the velocity
        ("wheel_verdict", "i1"),  # 0: nothing is wrong with the wheels, 1: they slip, 2: their reading is frozen
        ("wheel_scale", "f8"),  # their speed over the true one
        ("unfamiliar", "?"),  # the model was not trained on motion like this
        ("platform", "U7"),  # carried, foot, vehicle or other; empty until the motion has shown it
        ("updates", "i8"),  # batches adapted on so far
        ("weight_updates", "i8"),  # those of them that changed the network's weights
        ("restores", "i8"),  # returns to the trained weights so far
        ("rollbacks", "i8"),  # bad updates undone so far
        ("loss", "f8"),  # of the latest update
    ],
    align=True,
)


def joined(parts: list[Array]) -> Array:
    # Joining structured arrays is slow, and a live call has just one part.
    return parts[0] if len(parts) == 1 else np.concatenate(parts) if parts else np.empty(0, STATE)
