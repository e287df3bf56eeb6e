"""RIDI: `processed/data.csv`, with the reference in the same rows."""

from rio_ros.core.samples import Samples
from rio_ros.data.readers.source import Source, in_memory
from rio_ros.data.readers.tables.table import Table
from rio_ros.data.recording import Reference

TABLES = ("processed/data.csv",)
IMU = ["time", "gyro_x", "gyro_y", "gyro_z", "acce_x", "acce_y", "acce_z"]  # time in ns
POSE = ["time", "pos_x", "pos_y", "pos_z", "ori_x", "ori_y", "ori_z", "ori_w"]


def matches(table: Table) -> bool:
    return bool(table.above) and {*IMU, *POSE} <= set(table.above[-1])


def read(table: Table) -> Source:
    def reference() -> Reference:
        pose = table.numbers([table.above[-1].index(name) for name in POSE])
        return Reference(pose[:, 0] / 1e9, pose[:, 1:4], pose[:, 4:], "pos")

    imu = table.numbers([table.above[-1].index(name) for name in IMU])
    return in_memory(Samples(imu[:, 0] / 1e9, imu[:, 1:4], imu[:, 4:]), reference)
