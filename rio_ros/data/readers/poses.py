"""Pose files, and the tidying that every reference gets."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.readers.tables.columns import plain
from rio_ros.data.readers.tables.table import Table
from rio_ros.data.recording import Reference

TOO_LARGE_S = 1e11  # three thousand years
EPOCH_NS = 1e17  # and up; ORB-SLAM writes such stamps in TUM files


def from_table(table: Table) -> Reference:
    """A TUM file, or a table in EuRoC's order if its header puts the quaternion's w first."""
    names = [plain(name) for name in table.above[-1]] if table.above else []
    w_first = len(names) >= 8 and names[4] in ("qw", "qrsw")
    if table.width != 8 and not w_first:
        raise RioError(
            f"{table.path.name} has {table.width} columns. A TUM file has eight: timestamp tx ty tz qx qy qz qw."
        )
    values = table.numbers([0, 1, 2, 3, *((5, 6, 7, 4) if w_first else (4, 5, 6, 7))])
    time = values[:, 0]
    if (names and names[0] == "timestampns") or "qrsw" in names or np.mean(time > EPOCH_NS) > 0.5:
        time = time / 1e9
    elif np.mean(time > TOO_LARGE_S) > 0.5:
        raise RioError(f"The stamps in {table.path.name}, such as {time[0]:.0f}, are too large. Save them in seconds.")
    return Reference(time, values[:, 1:4], values[:, 4:], table.path.name)


def read(path: Path, notes: list[str]) -> Reference:
    return from_table(Table(path, notes))


def usable_rows(poses: Reference, notes: list[str]) -> tuple[Array, Array | None]:
    """The rows with finite values, in strict time order, and their unit quaternions if the source fills them in."""
    good = np.isfinite(poses.time) & np.isfinite(poses.position).all(axis=1)
    orientation = poses.orientation
    if orientation is not None:
        norms = np.linalg.norm(orientation, axis=1, keepdims=True)
        unit = np.abs(norms[:, 0] - 1) < 0.1
        # An unset quaternion is zero or the identity.
        if 2 * np.sum(unit & good) > np.sum(good) and orientation[unit, :3].any():
            good &= unit
            orientation = orientation / np.where(unit[:, None], norms, 1)
        else:
            orientation = None
    if not good.all():
        notes.append(f"Dropped {np.sum(~good)} rows of {poses.source} with NaN or invalid values.")
    rows = np.flatnonzero(good)[np.unique(poses.time[good], return_index=True)[1]]
    if len(rows) < 2:
        raise RioError(f"{poses.source} has fewer than two usable poses with different stamps. Choose another.")
    if len(rows) < good.sum():
        notes.append(f"Dropped {good.sum() - len(rows)} rows of {poses.source} with repeated stamps.")
    return rows, None if orientation is None else orientation[rows]


def tidy(poses: Reference, notes: list[str]) -> Reference:
    rows, orientation = usable_rows(poses, notes)
    return replace(poses[rows], orientation=orientation)
