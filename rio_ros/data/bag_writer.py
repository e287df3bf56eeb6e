"""Writing samples, and a reference if there is one, as a ROS 2 bag."""

import heapq
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.atomic import staged
from rio_ros.data.readers.bags import imu_messages
from rio_ros.data.readers.source import CHUNK_SAMPLES
from rio_ros.data.recording import Reference

IMU_TOPIC, IMU_FRAME = "/imu/data", "imu_link"
REFERENCE_TOPIC, REFERENCE_FRAME = "/reference", "map"
POSE = "geometry_msgs/msg/PoseStamped"
LITTLE_ENDIAN_CDR = b"\0\1\0\0"
IDENTITY = (0.0, 0.0, 0.0, 1.0)
LATEST_STAMP_S = 2**31 - 1


def write_bag(path: Path, samples: Samples, reference: Reference | None = None, *, topic: str = IMU_TOPIC) -> None:
    """A bag folder with sqlite3 storage, which every distro plays, or one file if `path` ends in .mcap or .db3."""
    stamps = np.concatenate([samples.time, reference.time if reference else []])
    if not np.all(np.abs(stamps) < LATEST_STAMP_S):
        raise RioError("Some stamps are NaN or later than 2038, which a ROS 2 header cannot hold. Write an .npz.")
    if path.exists():
        raise RioError(f"{path} already exists. Remove it or choose another name.")

    play_time = _play_time(samples)
    streams = {(topic, imu_messages.IMU): _imu_messages(samples, play_time)}
    if reference:
        offset = np.median(play_time - samples.time) if samples.time.any() else 0.0
        streams[REFERENCE_TOPIC, POSE] = _pose_messages(reference, offset)
    storage = StoragePlugin.MCAP if path.suffix == ".mcap" else StoragePlugin.SQLITE3
    types = get_typestore(Stores.ROS2_HUMBLE)
    with staged(path) as draft:
        folder = draft.with_name(f"{draft.stem}_0") if path.suffix in (".mcap", ".db3") else draft
        # Version 9 changed how QoS is stored, which Humble cannot read.
        with Writer(folder, version=8, storage_plugin=storage) as writer:
            connections = [writer.add_connection(name, kind, typestore=types) for name, kind in streams]
            for time, index, data in heapq.merge(*streams.values()):
                writer.write(connections[index], time, data)
        if folder != draft:
            next(folder.glob(f"*{path.suffix}")).rename(draft)


def _play_time(samples: Samples) -> Array:
    """When each sample is played: as it was received, or else as stamped, but never going back."""
    time = samples.time
    if samples.receive_time is not None and np.isfinite(samples.receive_time).all():
        time = samples.receive_time
    steps = np.diff(time, prepend=time[0])
    return np.asarray(time - np.cumsum(steps.clip(max=0)) - min(time[0], 0))


def _imu_messages(samples: Samples, play_time: Array) -> Iterator[tuple[int, int, bytes]]:
    for start in range(0, len(samples), CHUNK_SAMPLES):
        rows = slice(start, start + CHUNK_SAMPLES)
        chunk = samples[rows]
        yield from _serialise(0, play_time[rows], chunk.time, IMU_FRAME, imu_messages.to_values(chunk))


def _pose_messages(reference: Reference, offset: float) -> Iterator[tuple[int, int, bytes]]:
    values = np.empty((len(reference.time), 7))
    values[:, :3] = reference.position
    values[:, 3:] = IDENTITY if reference.orientation is None else reference.orientation
    return _serialise(1, (reference.time + offset).clip(min=0), reference.time, REFERENCE_FRAME, values)


def _serialise(
    index: int, play_time: Array, time: Array, frame: str, values: Array
) -> Iterator[tuple[int, int, bytes]]:
    """Play time in ns, connection index and CDR of messages that are a header followed by doubles."""
    name_size = len(frame) + 1
    layout = [
        ("encapsulation", "S4"),
        ("sec", "<i4"),
        ("nanosec", "<u4"),
        ("name_size", "<u4"),
        ("name", f"S{name_size + (4 - name_size) % 8}"),  # padded to align the doubles
        ("values", "<f8", (values.shape[1],)),
    ]
    messages = np.zeros(len(time), layout)
    messages["sec"], messages["nanosec"] = np.divmod(_nanoseconds(time), 10**9)
    messages["encapsulation"], messages["name_size"], messages["name"] = LITTLE_ENDIAN_CDR, name_size, frame.encode()
    messages["values"] = values
    data, size = messages.tobytes(), messages.itemsize
    for row, nanoseconds in enumerate(_nanoseconds(play_time).tolist()):
        yield nanoseconds, index, data[row * size : (row + 1) * size]


def _nanoseconds(time: Array) -> Array:
    seconds, fraction = np.divmod(time, 1)
    return np.asarray(seconds.astype(np.int64) * 10**9 + np.round(fraction * 1e9).astype(np.int64))
