"""What phone apps keep beside their tables: the platform, which decides the sign, and the pauses."""

import csv
from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.readers.tables.cells import number
from rio_ros.data.readers.tables.sensors import Vector
from rio_ros.data.readers.tables.stamps import with_pauses

MOST_CHARACTERS = 2**20
LARGEST_G = 3.0  # a usual reading under this is in g, and over it in m/s²


def has_apples_sign(accel: Vector, accels: list[Vector]) -> bool:
    """iOS reports the opposite of Android and ROS, unless the app was set to standardise it."""
    vendor, table = accel.vendor, accel.table
    metadata = next(iter(_records(table.path.parent, vendor.metadata)), {})
    if vendor.apple_sign == "no" or metadata.get("standardisation") == "true":
        return False
    if vendor.apple_sign == "yes" or metadata.get("platform") in ("ios", "android"):
        return vendor.apple_sign == "yes" or metadata["platform"] == "ios"
    # Only Android has a total acceleration, and only iOS an uncalibrated one in g.
    if any("total" in other.stem for other in accels):
        return False
    if raw := next((other for other in accels if "uncal" in other.stem and other.size), None):
        return raw.size < LARGEST_G
    if "x" in accel.names:
        raise RioError(
            f"The sign of this {vendor.name} export's acceleration depends on the phone, and {vendor.metadata} does "
            f"not name its platform. Include the {vendor.metadata} that the app exported."
        )
    table.notes.append(
        "Warning: With no total acceleration, this export is taken to be an iPhone's, with the app's default sign. "
        "If the app standardised it, give --invert-accel."
    )
    return True


def paused(time: Array, vector: Vector) -> Array:
    """The times with each pause put back as a gap, where the app's clock stops during one."""
    records = _records(vector.table.path.parent, vector.vendor.pauses)
    starts = [record for record in records if record.get("event") == "start"]
    events = np.array(
        [[number(start.get(f"{clock} time") or "") for clock in ("experiment", "system")] for start in starts], float
    )
    if len(events) < 2 or not np.isfinite(events).all():
        return time
    note = f"The recording was paused {len(events) - 1} times, as {vector.vendor.pauses} says. Each pause is a gap."
    vector.table.notes.extend({note} - set(vector.table.notes))
    return with_pauses(time, events)


def _records(folder: Path, name: str) -> list[dict[str, str]]:
    """The rows of a small table of text, in lower case. None if it is absent."""
    if not (folder / name).is_file():
        return []
    with (folder / name).open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(MOST_CHARACTERS).replace("\0", "").lower().splitlines()
    return list(csv.DictReader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count)))
