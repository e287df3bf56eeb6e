"""Messages to and from their wire form (CDR), which costs far less than building rclpy's Python objects."""

import struct
from collections.abc import Sequence

import numpy as np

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
    return cdr.LITTLE_ENDIAN + struct.pack("<iI", *stamp_of(time))


def encode_odometry(motion: Motion, frame: str, child: str) -> bytes:
    head = _with_text(_with_header(b"", motion.time, frame), child)
    parts = (motion.pose, motion.pose_covariance, motion.twist, motion.twist_covariance)
    return cdr.LITTLE_ENDIAN + _with_doubles(head, *parts)


def encode_twist(time: float, twist: Array, covariance: Array, frame: str) -> bytes:
    """A `geometry_msgs/TwistWithCovarianceStamped`."""
    return cdr.LITTLE_ENDIAN + _with_doubles(_with_header(b"", time, frame), twist, covariance)


def encode_transform(motion: Motion, frame: str, child: str) -> bytes:
    """A `tf2_msgs/TFMessage` of one transform."""
    head = _with_text(_with_header(struct.pack("<I", 1), motion.time, frame), child)
    return cdr.LITTLE_ENDIAN + _with_doubles(head, motion.pose)


def encode_path(motions: Sequence[Motion], frame: str) -> bytes:
    head = _aligned(_with_header(b"", motions[-1].time, frame), 4) + struct.pack("<I", len(motions))
    # A pose ends on a multiple of eight bytes, so each after the first can be laid out by itself.
    heads = [head] + [b""] * (len(motions) - 1)
    return cdr.LITTLE_ENDIAN + b"".join(
        _with_doubles(_with_header(before, motion.time, frame), motion.pose)
        for before, motion in zip(heads, motions, strict=True)
    )


def _aligned(body: bytes, size: int) -> bytes:
    return body + bytes(-len(body) % size)


def _with_text(body: bytes, text: str) -> bytes:
    data = text.encode() + b"\0"
    return _aligned(body, 4) + struct.pack("<I", len(data)) + data


def _with_header(body: bytes, time: float, frame: str) -> bytes:
    return _with_text(body + struct.pack("<iI", *stamp_of(time)), frame)


def _with_doubles(body: bytes, *arrays: Array) -> bytes:
    return _aligned(body, 8) + b"".join([array.astype("<f8", copy=False).tobytes() for array in arrays])
