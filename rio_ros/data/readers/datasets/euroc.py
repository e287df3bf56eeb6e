"""EuRoC and TUM-VI: `mav0/imu0/data.csv` with the reference in a folder beside it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rio_ros.data.readers import poses
from rio_ros.data.recording import Reference

TABLES = ("mav0/imu0/data.csv", "imu0/data.csv")
REFERENCES = ("state_groundtruth_estimate0", "mocap0")


def reference(imu_table: Path, notes: list[str]) -> Callable[[], Reference] | None:
    folder = imu_table.resolve().parent
    files = [folder.parent / name / "data.csv" for name in REFERENCES]
    file = next((file for file in files if file.is_file()), None)
    if folder.name != "imu0" or not file:
        return None
    return lambda: replace(poses.read(file, notes), source=file.parent.name)
