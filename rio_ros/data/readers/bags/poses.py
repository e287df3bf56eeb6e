"""Pose-like messages as rows of time, position and xyzw orientation."""

from typing import Any

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.data.readers.bags.imu import stamp, xyz


def pose_row(receive_time: float, message: Any) -> tuple[float, ...]:
    """From an Odometry, a PoseStamped, a PoseWithCovarianceStamped or a TransformStamped."""
    if hasattr(message, "transform"):
        position, rotation = message.transform.translation, message.transform.rotation
    else:
        pose = getattr(message.pose, "pose", message.pose)
        position, rotation = pose.position, pose.orientation
    return (stamp(message) or receive_time, *xyz(position), *xyz(rotation), rotation.w)


def local_metres(fixes: Array) -> Array:
    """(M, 3) latitude and longitude in degrees and WGS 84 height to east, north and up from the first fix."""
    radius, eccentricity_squared = 6378137.0, 6.69437999014e-3
    (sin_lat, sin_lon), (cos_lat, cos_lon) = np.sin(np.radians(fixes.T[:2])), np.cos(np.radians(fixes.T[:2]))
    normal = radius / np.sqrt(1 - eccentricity_squared * sin_lat**2)
    up = np.column_stack([cos_lat * cos_lon, cos_lat * sin_lon, sin_lat])
    centred = (normal + fixes[:, 2])[:, None] * up
    centred[:, 2] -= eccentricity_squared * normal * sin_lat
    east = np.array([-sin_lon[0], cos_lon[0], 0])
    return np.asarray((centred - centred[0]) @ np.column_stack([east, np.cross(up[0], east), up[0]]))
