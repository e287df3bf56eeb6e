"""The wire form (CDR) of messages that are a header followed by doubles, as `Imu` and `PoseStamped` are."""

from functools import lru_cache

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError

LITTLE_ENDIAN = b"\0\1\0\0"  # alignment counts from the end of these four bytes
LATEST_STAMP_S = 2**31 - 1


@lru_cache(maxsize=4)
def layout(frame_size: int, doubles: int) -> "np.dtype[np.void]":
    """Of a little-endian message whose `frame_id` takes `frame_size` bytes with its closing zero."""
    header = [("encapsulation", "S4"), ("sec", "<i4"), ("nanosec", "<u4"), ("frame_size", "<u4")]
    return np.dtype([*header, ("frame", f"S{frame_size + (4 - frame_size) % 8}"), ("values", "<f8", (doubles,))])


def check_stamp(time: float) -> None:
    if not abs(time) < LATEST_STAMP_S:
        raise RioError(f"A ROS 2 stamp cannot hold the time {time:g} s. Stamp the samples in seconds, before 2038.")


def serialise(time: Array, frame: str, values: Array) -> list[bytes]:
    """One message for each stamp (N,) in s and row of `values`."""
    check_stamp(np.abs(time).max(initial=0))
    name = frame.encode() + b"\0"
    messages = np.zeros(len(time), layout(len(name), values.shape[1]))
    messages["sec"], messages["nanosec"] = np.divmod(nanoseconds(time), 10**9)
    messages["encapsulation"], messages["frame_size"], messages["frame"] = LITTLE_ENDIAN, len(name), name
    messages["values"] = values
    return messages.view(f"V{messages.itemsize}").tolist()


def nanoseconds(time: Array) -> Array:
    seconds, fraction = np.divmod(time, 1)
    return np.asarray(seconds.astype(np.int64) * 10**9 + np.round(fraction * 1e9).astype(np.int64))
