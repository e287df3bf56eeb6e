"""Writing samples, and a reference if there is one, as a ROS 2 bag."""

import errno
import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.rotations import IDENTITY
from rio_ros.core.samples import Samples
from rio_ros.data import cdr
from rio_ros.data.atomic import staged
from rio_ros.data.readers.bags import imu_messages
from rio_ros.data.recording import Reference

IMU_TOPIC, IMU_FRAME = "/imu/data", "imu_link"
REFERENCE_TOPIC, REFERENCE_FRAME = "/reference", "map"
POSE = "geometry_msgs/msg/PoseStamped"


def write_bag(path: Path, samples: Samples, reference: Reference | None = None, *, topic: str = IMU_TOPIC) -> None:
    """A bag folder with sqlite3 storage, which every distro plays, or one file if `path` ends in .mcap or .db3."""
    stamps = np.concatenate([samples.time, reference.time if reference else []])
    if not np.all(np.abs(stamps) < cdr.LATEST_STAMP_S):
        raise RioError("Some stamps are NaN or later than 2038, which a ROS 2 header cannot hold. Write an .npz.")
    if path.exists():
        raise RioError(f"{path} already exists. Remove it or choose another name.")

    play_time = _play_time(samples)
    streams = {(topic, imu_messages.IMU): _scheduled(0, play_time, _imu_messages(samples))}
    if reference:
        offset = np.median(play_time - samples.time) if samples.time.any() else 0.0
        streams[REFERENCE_TOPIC, POSE] = _scheduled(1, (reference.time + offset).clip(min=0), _pose_messages(reference))
    storage = StoragePlugin.MCAP if path.suffix == ".mcap" else StoragePlugin.SQLITE3
    types = get_typestore(Stores.ROS2_HUMBLE)
    with staged(path) as draft:
        folder = draft.with_name(f"{draft.stem}_0") if path.suffix in (".mcap", ".db3") else draft
        # Version 9 changed how QoS is stored, which Humble cannot read.
        with _disk_errors(), Writer(folder, version=8, storage_plugin=storage) as writer:
            connections = [writer.add_connection(name, kind, typestore=types) for name, kind in streams]
            for time, index, data in heapq.merge(*streams.values()):
                writer.write(connections[index], time, data)
        if folder != draft:
            next(folder.glob(f"*{path.suffix}")).rename(draft)


@contextmanager
def _disk_errors() -> Iterator[None]:
    """sqlite reports a full disk with an error of its own."""
    try:
        yield
    except Exception as error:
        if "disk" in str(error) and not isinstance(error, OSError):
            raise OSError(errno.ENOSPC, str(error)) from error
        raise


def _play_time(samples: Samples) -> Array:
    """When each sample is played: as it was received, or else as stamped, but never going back."""
    time = samples.time
    if samples.receive_time is not None and np.isfinite(samples.receive_time).all():
        time = samples.receive_time
    steps = np.diff(time, prepend=time[0])
    return np.asarray(time - np.cumsum(steps.clip(max=0)) - min(time[0], 0))


def _imu_messages(samples: Samples) -> Iterator[bytes]:
    for chunk in samples.chunks():
        yield from cdr.serialise(chunk.time, IMU_FRAME, imu_messages.to_values(chunk))


def _pose_messages(reference: Reference) -> list[bytes]:
    values = np.empty((len(reference.time), 7))
    values[:, :3] = reference.position
    values[:, 3:] = IDENTITY if reference.orientation is None else reference.orientation
    return cdr.serialise(reference.time, REFERENCE_FRAME, values)


def _scheduled(connection: int, play_time: Array, messages: Iterable[bytes]) -> Iterator[tuple[int, int, bytes]]:
    return zip(map(int, cdr.nanoseconds(play_time)), repeat(connection), messages)
