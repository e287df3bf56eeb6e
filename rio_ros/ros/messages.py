"""Messages to and from their wire form (CDR). IMU messages bypass rclpy, whose objects cost ten times as much."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped, TransformStamped, TwistWithCovariance, TwistWithCovarianceStamped
from nav_msgs.msg import Odometry, Path
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rio_ros.core.arrays import Array
from rio_ros.core.samples import Samples
from rio_ros.data import cdr
from rio_ros.data.readers.bags import imu_messages
from rio_ros.ros.base_motion import Motion

LONGEST_FRAME = 2**16  # bytes; a length beyond this is big-endian or damaged


def decode_imu(messages: list[tuple[int, bytes]]) -> Samples:
    """Serialized `sensor_msgs/Imu` messages, as a raw subscription gives them, each after its receive time in ns."""
    first = messages[0][1]
    layout = cdr.layout(min(int.from_bytes(first[12:16], "little"), LONGEST_FRAME), imu_messages.VALUES)
    # One driver's messages share a layout. Reading them as a table is the quickest way for a few of them.
    if all(len(data) == layout.itemsize and data[1] == 1 and data[12:16] == first[12:16] for _, data in messages):
        table = np.frombuffer(b"".join([data for _, data in messages]), layout)
        receive_time = np.array([received_ns / 1e9 for received_ns, _ in messages])
        return imu_messages.to_samples(table["sec"] + table["nanosec"] / 1e9, table["values"], receive_time)
    return imu_messages.decode(messages, ros1=False)


def encode_imu(samples: Samples, frame: str) -> list[bytes]:
    return cdr.serialise(samples.time, frame, imu_messages.to_values(samples))


def frame_of(message: bytes) -> str:
    """The `frame_id` of a serialized message that starts with a header."""
    (length,) = struct.unpack_from("<I" if message[1] & 1 else ">I", message, 12)
    return message[16 : 15 + length].decode(errors="replace")


def nanoseconds_of(message: bytes) -> int:
    """The time that a serialized message starts with: a header's stamp or a `rosgraph_msgs/Clock`."""
    sec, nanosec = struct.unpack_from("<iI" if message[1] & 1 else ">iI", message, 4)
    return int(sec * 10**9 + nanosec)


def stamp_of(time: float) -> tuple[int, int]:
    """Seconds as the `sec` and `nanosec` of a stamp."""
    cdr.check_stamp(time)
    whole, fraction = divmod(time, 1)
    return divmod(int(whole) * 10**9 + round(fraction * 1e9), 10**9)


def encode_clock(time: float) -> bytes:
    sec, nanosec = stamp_of(time)
    return serialize_message(Clock(clock=Time(sec=sec, nanosec=nanosec)))


def encode_odometry(motion: Motion, frame: str, child: str) -> bytes:
    message = Odometry(child_frame_id=child)
    _set_header(message.header, motion.time, frame)
    _set_pose(message.pose.pose, motion.pose)
    message.pose.covariance = motion.pose_covariance.ravel()
    _set_twist(message.twist, motion.twist, motion.twist_covariance)
    return serialize_message(message)


def encode_twist(time: float, twist: Array, covariance: Array, frame: str) -> bytes:
    message = TwistWithCovarianceStamped()
    _set_header(message.header, time, frame)
    _set_twist(message.twist, twist, covariance)
    return serialize_message(message)


def encode_transform(motion: Motion, frame: str, child: str) -> bytes:
    link = TransformStamped(child_frame_id=child)
    _set_header(link.header, motion.time, frame)
    _set_axes(link.transform.translation, motion.pose[:3])
    _set_axes(link.transform.rotation, motion.pose[3:])
    return serialize_message(TFMessage(transforms=[link]))


def encode_path(motions: Sequence[Motion], frame: str) -> bytes:
    poses = [PoseStamped() for _ in motions]
    for stamped, motion in zip(poses, motions, strict=True):
        _set_header(stamped.header, motion.time, frame)
        _set_pose(stamped.pose, motion.pose)
    return serialize_message(Path(header=poses[-1].header, poses=poses))


def _set_header(header: Header, time: float, frame: str) -> None:
    header.stamp.sec, header.stamp.nanosec = stamp_of(time)
    header.frame_id = frame


def _set_pose(pose: Pose, values: Array) -> None:
    _set_axes(pose.position, values[:3])
    _set_axes(pose.orientation, values[3:])


def _set_twist(message: TwistWithCovariance, twist: Array, covariance: Array) -> None:
    _set_axes(message.twist.linear, twist[:3])
    _set_axes(message.twist.angular, twist[3:])
    message.covariance = covariance.ravel()


def _set_axes(target: Any, values: Array) -> None:
    """Of a point, a vector or a quaternion."""
    for axis, value in zip("xyzw", values.tolist(), strict=False):
        setattr(target, axis, float(value))
