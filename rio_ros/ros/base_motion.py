"""From the IMU's state to the pose and twist of the body that carries it. No ROS is needed here."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.rotations import to_matrix


@dataclass(frozen=True)
class Transform:
    """A child frame's pose in its parent."""

    translation: Array  # (3,) m
    rotation: Rotation

    def __matmul__(self, inner: "Transform") -> "Transform":
        return Transform(self.translation + self.rotation.apply(inner.translation), self.rotation * inner.rotation)

    def inverse(self) -> "Transform":
        return Transform(-self.rotation.inv().apply(self.translation), self.rotation.inv())


IDENTITY = Transform(np.zeros(3), Rotation.identity())


def parse_mounting(text: str) -> Transform:
    try:
        x, y, z, roll, pitch, yaw = np.asarray_chkfinite(text.replace(",", " ").split(), dtype=float)
    except ValueError:
        raise RioError(f"mounting cannot be {text!r}. Give six numbers: 'x y z roll pitch yaw'.") from None
    return Transform(np.array([x, y, z]), Rotation.from_euler("xyz", [roll, pitch, yaw]))


@dataclass(frozen=True)
class Motion:
    """The contents of one `nav_msgs/Odometry`."""

    time: float  # s
    track: int
    pose: Array  # (7,) position and xyzw orientation, in the odom frame
    pose_covariance: Array  # (6, 6) position, then rotation about the odom frame's axes
    twist: Array  # (6,) linear and angular, in the base's frame
    twist_covariance: Array  # (6, 6)


class Base:
    """A rigid body with the IMU mounted on it. Each track starts with the body, not the IMU, at the origin."""

    def __init__(self) -> None:
        self._track: int | None = None
        self._origin = np.zeros(3)
        self._mounting: Transform | None = None
        self.mount(IDENTITY)

    def mount(self, mounting: Transform) -> None:
        """Set the IMU's pose on the base."""
        if mounting is self._mounting:
            return
        self._mounting = mounting
        base_in_imu = mounting.inverse()
        self._arm = base_in_imu.translation
        self._imu_to_base = mounting.rotation.as_matrix()
        # Multiplying a quaternion by a fixed one is a linear map, and far cheaper as one.
        x, y, z, w = base_in_imu.rotation.as_quat()
        self._turn = np.array([[w, z, -y, x], [-z, w, x, y], [y, -x, w, z], [-x, -y, -z, w]])
        self._twist_lever = _lever(mounting.translation)

    def motion(self, state: np.void) -> Motion:
        imu_to_odom = to_matrix(state["orientation"][None])[0]
        odom_to_base = self._imu_to_base @ imu_to_odom.T
        arm = imu_to_odom @ self._arm  # from the IMU to the base, odom frame
        if state["track"] != self._track:
            self._track, self._origin = int(state["track"]), arm
        twist = np.concatenate([odom_to_base @ state["velocity"], self._imu_to_base @ state["angular_velocity"]])
        pose_lever, twist_covariance = _lever(-arm), np.zeros((6, 6))
        twist_covariance[:3, :3] = odom_to_base @ state["velocity_covariance"] @ odom_to_base.T
        twist_covariance.flat[21::7] = state["angular_velocity_variance"]
        return Motion(
            float(state["time"]),
            int(state["track"]),
            np.concatenate([state["position"] + arm - self._origin, self._turn @ state["orientation"]]),
            pose_lever @ pose_covariance(state) @ pose_lever.T,
            self._twist_lever @ twist,
            self._twist_lever @ twist_covariance @ self._twist_lever.T,
        )


def pose_covariance(state: np.void) -> Array:
    """(6, 6): position, then rotation about the fixed axes."""
    covariance = np.empty((6, 6))
    covariance[:3, :3], covariance[3:, 3:] = state["position_covariance"], state["orientation_covariance"]
    covariance[:3, 3:] = covariance.T[:3, 3:] = state["position_orientation_covariance"]
    return covariance


def _lever(imu_offset: Array) -> Array:
    """(6, 6): carries a linear and an angular motion from the IMU, at this offset from the base, to the base."""
    x, y, z = imu_offset.tolist()
    lever = np.eye(6)
    lever[:3, 3:] = [[0, -z, y], [z, 0, -x], [-y, x, 0]]
    return lever
