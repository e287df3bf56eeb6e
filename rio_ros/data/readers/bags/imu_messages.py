"""`sensor_msgs/Imu` messages to samples."""

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.rotations import IDENTITY
from rio_ros.core.samples import Samples
from rio_ros.data.readers.bags.storage import Message

IMU = "sensor_msgs/msg/Imu"
# After its header, an Imu is 37 doubles.
VALUES = 37
ORIENTATION, GYRO, ACCEL = slice(0, 4), slice(13, 16), slice(25, 28)
ORIENTATION_FLAG, GYRO_FLAG, ACCEL_FLAG = 4, 16, 28  # each covariance's first entry; -1 means "ignore this"
# ROS 1's sequence number and CDR's encapsulation both take four bytes. The stamp and frame_id's length follow.
FRAME_START = 16


def to_samples(time: Array, values: Array, receive_time: Array | None = None) -> Samples:
    """From (N, 37) values in the message's order."""
    orientation = np.where(values[:, [ORIENTATION_FLAG]] == -1, np.nan, values[:, ORIENTATION])
    disowned = (values[:, GYRO_FLAG] == -1) | (values[:, ACCEL_FLAG] == -1)
    return Samples(time, values[:, GYRO].copy(), values[:, ACCEL].copy(), orientation, receive_time, disowned)


def to_values(samples: Samples) -> Array:
    """The reverse of `to_samples`. A missing orientation becomes a flagged identity."""
    values = np.zeros((len(samples), VALUES))
    values[:, GYRO], values[:, ACCEL] = samples.gyro, samples.accel
    values[:, ORIENTATION] = np.nan if samples.orientation is None else samples.orientation
    missing = np.isnan(values[:, ORIENTATION]).any(axis=1)
    values[missing, ORIENTATION], values[missing, ORIENTATION_FLAG] = IDENTITY, -1
    if samples.disowned is not None:
        values[samples.disowned, GYRO_FLAG] = values[samples.disowned, ACCEL_FLAG] = -1
    return values


def decode(messages: list[Message], ros1: bool) -> Samples:
    """All at once, which is ten times faster than one by one. Messages too short to be an Imu are left out."""
    payloads = [data for _, data in messages]
    sizes = np.fromiter(map(len, payloads), np.int64, len(payloads))
    starts = np.cumsum(sizes) - sizes
    data = np.frombuffer(b"".join([*payloads, bytes(8 * VALUES)]), np.uint8)

    def numbers(offsets: Array, kind: str, count: int, big_endian: Array) -> Array:
        raw = np.lib.stride_tricks.sliding_window_view(data, np.dtype(kind).itemsize * count)[offsets]
        values = raw.view(f"<{kind}")
        values[big_endian] = values[big_endian].byteswap()
        return values

    big_endian = (data[starts + 1] == 0) & (not ros1)
    seconds, nanoseconds, frame_length = numbers(starts + 4, "u4", 3, big_endian).astype(np.int64).T
    body = FRAME_START + frame_length
    if not ros1:
        seconds = seconds.astype(np.int32)
        body += (4 - body) % 8  # doubles are aligned from the end of the encapsulation
    whole = body + 8 * VALUES <= sizes
    values = numbers((starts + body)[whole], "f8", VALUES, big_endian[whole])
    receive_time = np.array([time for time, _ in messages], float) / 1e9
    return to_samples((seconds + nanoseconds / 1e9)[whole], values, receive_time[whole])
