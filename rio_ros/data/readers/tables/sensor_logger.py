"""The CSV export of the Sensor Logger app (github.com/tszheichoi/awesome-sensor-logger)."""

import csv
from pathlib import Path

from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers.joining import Series, add, join
from rio_ros.data.readers.tables.columns import headers, plain
from rio_ros.data.readers.tables.table import Table

COLUMNS = ("time", "x", "y", "z")  # time in ns
SENSORS = ("Gyroscope", "Accelerometer", "TotalAcceleration")


def matches(folder: Path) -> bool:
    return any("secondselapsed" in plain(_head(folder / f"{sensor}.csv")) for sensor in SENSORS)


def read(folder: Path, notes: list[str]) -> Samples:
    def has(sensor: str) -> bool:
        return len(_head(folder / f"{sensor}.csv").split()) > 1

    def series(sensor: str) -> Series:
        table = Table(folder / f"{sensor}.csv", notes)
        for header in headers(table.above):
            names = [plain(name) for name in header]
            if set(COLUMNS) <= set(names):
                values = table.numbers([names.index(name) for name in COLUMNS])
                return Series(values[:, 0] / 1e9, values[:, 1:])
        raise RioError(f"{sensor}.csv lacks one of the columns {', '.join(COLUMNS)}. Export it again.")

    if not has("Gyroscope"):
        raise RioError("This Sensor Logger export has no readings in Gyroscope.csv. Record with the gyroscope on.")
    if has("TotalAcceleration"):  # Android only
        notes.append("Sensor Logger export: using TotalAcceleration and Gyroscope.")
        return join(series("Gyroscope"), series("TotalAcceleration"))
    if not (has("Accelerometer") and has("Gravity")):
        raise RioError(
            "This Sensor Logger export has no acceleration with gravity. "
            "Record with both Accelerometer and Gravity on, or include TotalAcceleration.csv."
        )
    accel, sign = add(series("Accelerometer"), series("Gravity")), _sign(folder)
    negated = ", negated as iOS needs," if sign < 0 else ""
    notes.append(f"Sensor Logger export: using Accelerometer plus Gravity{negated} and Gyroscope.")
    return join(series("Gyroscope"), Series(accel.time, sign * accel.values))


def _sign(folder: Path) -> int:
    """iOS reports the opposite of Android and ROS, unless "Standardise Units & Frames" was on."""
    lines = _head(folder / "Metadata.csv").lower().splitlines()
    metadata = next(csv.DictReader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count)), {})
    if metadata.get("platform") not in ("ios", "android"):
        raise RioError(
            "The sign of this Sensor Logger export's acceleration depends on the phone, and Metadata.csv does not "
            "name its platform. Include the Metadata.csv that the app exported."
        )
    return -1 if metadata["platform"] == "ios" and metadata.get("standardisation") != "true" else 1


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(4096).replace("\0", "")
