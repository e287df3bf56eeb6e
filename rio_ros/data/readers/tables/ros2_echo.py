"""The output of `ros2 topic echo --csv` for an Imu: no header, and the message's fields in order."""

import re

from rio_ros.core.samples import Samples
from rio_ros.data.readers.bags.imu_messages import VALUES, to_samples
from rio_ros.data.readers.tables.table import Table

HEADER_FIELDS = 3  # sec, nanosec, frame_id


def matches(table: Table) -> bool:
    return table.width == HEADER_FIELDS + VALUES and bool(re.fullmatch(r"\d+([.,]0*)?", table.head[-1][0]))


def read(table: Table) -> Samples:
    values = table.numbers([0, 1, *range(HEADER_FIELDS, HEADER_FIELDS + VALUES)])
    return to_samples(values[:, 0] + values[:, 1] / 1e9, values[:, 2:])
