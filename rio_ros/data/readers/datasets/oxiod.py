"""OxIOD: `syn/imu<k>.csv` and `syn/vi<k>.csv`, without headers and paired row by row."""

import numpy as np

from rio_ros.core.arrays import GRAVITY
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers.source import Source, in_memory
from rio_ros.data.readers.tables.cells import number
from rio_ros.data.readers.tables.table import Table
from rio_ros.data.recording import Reference

RATE = 100  # Hz; the stamps are rounded beyond use
WIDTH = 16
GYRO, GRAVITY_DIRECTION, USER_ACCEL = [4, 5, 6], [7, 8, 9], [10, 11, 12]


def matches(table: Table) -> bool:
    if table.width != WIDTH:
        return False
    gravity = [[number(row[column]) or 0 for column in GRAVITY_DIRECTION] for row in table.head if len(row) >= WIDTH]
    return bool(abs(np.median(np.linalg.norm(gravity, axis=1)) - 1) < 0.001)


def read(table: Table) -> Source:
    vicon = table.path.with_name(table.path.name.replace("imu", "vi"))
    # No row is skipped, since a row's number is its time.
    imu = table.numbers([], GYRO + GRAVITY_DIRECTION + USER_ACCEL)

    def reference() -> Reference:
        pose = Table(vicon, table.notes).numbers([], range(2, 9))
        if abs(len(pose) - len(imu)) > RATE:
            raise RioError(f"{vicon.name} and {table.path.name} differ in length. Use the pair in the syn folder.")
        return Reference(np.arange(len(pose)) / RATE, pose[:, :3], pose[:, 3:], vicon.name)

    table.notes.append(f"OxIOD layout: rows are taken as {RATE} Hz, and the acceleration is converted from iOS's.")
    samples = Samples(np.arange(len(imu)) / RATE, imu[:, :3], -GRAVITY * (imu[:, 3:6] + imu[:, 6:]))
    return in_memory(samples, reference if vicon != table.path and vicon.is_file() else None)
