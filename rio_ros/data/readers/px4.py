"""PX4's `sensor_combined`, in a ULog file or as ROS 2 messages."""

import io
import struct
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers import limits
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.storage import Topic
from rio_ros.data.readers.tables.vendors import PX4

MAGIC = b"ULog\x01\x12\x35"
SENSOR_COMBINED = "px4_msgs/msg/SensorCombined"
FIELDS = ("timestamp", *(f"{name}[{axis}]" for name in ("gyro_rad", "accelerometer_m_s2") for axis in range(3)))
MESSAGE_START = struct.Struct("<4xQ3f8x3f")  # those fields in CDR, for a bag that stores no definition
NOTE = "Using PX4's gyro_rad and accelerometer_m_s2 on {}, turned from forward, right, down to forward, left, up."


def read_log(path: Path, notes: list[str]) -> Samples:
    from pyulog import ULog

    limits.check_size(path.name, path.stat().st_size)
    with path.open("rb") as file, redirect_stdout(io.StringIO()):  # it prints what it skips
        try:
            log = ULog(file, ["sensor_combined"])
        except (TypeError, IndexError) as error:
            raise ValueError(error) from error
    if not log.data_list:
        raise RioError("The log has no sensor_combined messages. Log with PX4's default profile in SDLOG_PROFILE.")
    if log.file_corruption:
        notes.append(f"{path.name} is damaged. Its intact messages were read.")
    notes.append(NOTE.format("sensor_combined"))
    return _samples(np.column_stack([log.data_list[0].data[field] for field in FIELDS]).astype(float))


def chunks(bag: Bag, topic: Topic, size: int) -> Iterator[Samples]:
    if topic.definition:
        rows = ((m.timestamp, *m.gyro_rad, *m.accelerometer_m_s2, time) for time, m in bag.decoded(topic))
    else:
        whole = (message for message in bag.messages(topic) if len(message[1]) >= MESSAGE_START.size)
        rows = ((*MESSAGE_START.unpack_from(data), time / 1e9) for time, data in whole)
    while batch := list(islice(rows, size)):
        table = np.array(batch, float)
        yield _samples(table, table[:, -1])


def _samples(table: Array, receive_time: Array | None = None) -> Samples:
    """From rows that start with `FIELDS`."""
    return Samples(table[:, 0] / PX4.ticks[0], table[:, 1:4] * PX4.axes, table[:, 4:7] * PX4.axes, None, receive_time)
