"""Pose files, and the tidying that every reference gets."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.readers.bags.poses import local_metres
from rio_ros.data.readers.tables.clock import EPOCH_S, Clock, named_clocks
from rio_ros.data.readers.tables.columns import find_axes, headers, plain, spellings, unit_in
from rio_ros.data.readers.tables.table import Table
from rio_ros.data.readers.tables.vendors import vendor_of
from rio_ros.data.recording import Reference

TOO_LARGE_S = 1e11  # three thousand years
TUM = "timestamp tx ty tz qx qy qz qw"
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048}
POSITION = re.compile("(?:.*(?:pos|position|trans|translation|location)|(?:gt|ref|true)?[pt]?(?:rsr)?)(?:[cmk]?m|ft)?")
QUATERNION = re.compile(".*(?:q|quat|quaternion|ori|orientation|rot|rotation)(?:rs)?")
OTHER_POSITIONS = (("east", "north", "up"), ("east", "north"), "xy")
GEODETIC = ("lat(?:itude)?(?:deg)?", "(?:lon|lng|long|longitude)(?:deg)?", "(?:alt|altitude|height|ele|elevation)m?")


class PoseColumns(NamedTuple):
    names: list[str]
    position: list[int]  # two or three; none if the header does not name them
    quaternion: list[int]  # xyzw, or none
    geodetic: bool = False


def from_table(table: Table) -> Reference:
    """By its header. With none, in the order of a TUM file."""
    options = (_pose_columns(names) for names in headers(table.above) if table.fits(names))
    found = max(options, key=lambda found: (len(found.position), len(found.quaternion)), default=None)
    if not (found and found.position):
        return _from_tum(table)
    clocks = named_clocks(found.names, table)
    if not clocks:
        raise RioError(f"{table.name} has no time among {', '.join(found.names)[:300]}. Name its columns as in {TUM}.")
    clock = min(clocks, key=lambda clock: not clock.in_header)
    if not clock.ticks and (known := vendor_of(list(map(plain, found.names))).ticks):
        clock = replace(clock, ticks=known[0])
    values = table.numbers([*clock.columns, *found.position], found.quaternion, blank=found.position)
    stamps, position, quaternion = np.split(values, np.cumsum([len(clock.columns), len(found.position)]), axis=1)
    if not found.geodetic:
        position = position * [METRES.get(unit_in(found.names[column], METRES), 1.0) for column in found.position]
    if len(found.position) == 2:
        table.notes.append(f"{table.name} has no column for the height, so it is taken as level.")
    position = np.pad(position, ((0, 0), (0, 3 - len(found.position))))
    if found.geodetic:
        fixed = np.isfinite(position).all(axis=1) & position[:, :2].any(axis=1)
        position[~fixed] = np.nan
        position[fixed] = local_metres(position[fixed]) if fixed.any() else np.nan
    return Reference(_seconds(stamps, clock, table), position, quaternion if found.quaternion else None, table.name)


def _pose_columns(names: list[str]) -> PoseColumns:
    # Numbered, a quaternion starts with its scalar.
    quaternion = next(
        (axes.columns for axes in find_axes(names, "xyzw", "1230") if QUATERNION.fullmatch(axes.stem)), []
    )
    rest = ["" if column in quaternion else name for column, name in enumerate(names)]
    positions = [axes.columns for axes in find_axes(rest, "xyz", *OTHER_POSITIONS) if POSITION.fullmatch(axes.stem)]
    if positions:
        return PoseColumns(names, positions[0], quaternion)
    texts = [spellings(name.rpartition(".")[2])[0] for name in names]
    geodetic = [
        [column for column, text in enumerate(texts) if re.fullmatch(pattern, text)][:1] for pattern in GEODETIC
    ]
    return PoseColumns(names, [column for found in geodetic for column in found] if all(geodetic[:2]) else [], [], True)


def _from_tum(table: Table) -> Reference:
    named = bool(table.above) and len(table.above[-1]) == table.width and all(map(plain, table.above[-1]))
    if table.width == 8:
        values = table.numbers(range(8))
        last, first = (np.mean(np.abs(np.linalg.norm(values[:, at : at + 4], axis=1) - 1) < 0.01) for at in (4, 1))
        # The numbers must bear the order out: a unit quaternion last or, with no header, an unset one.
        if last > 0.5 or (not named and first < 0.9):
            time = _seconds(values[:, :1], Clock((0,), "", None), table)
            return Reference(time, values[:, 1:4], values[:, 4:], table.name)
    found = f"the columns {', '.join(table.above[-1])[:300]}" if named else f"{table.width} columns with no header"
    raise RioError(f"{table.name} has {found}, which do not show the position. A TUM file has eight: {TUM}.")


def _seconds(values: Array, clock: Clock, table: Table) -> Array:
    """A reference may have any rate, so only a date tells the unit of stamps that declare none."""
    stamps = clock.stamps(values)
    if clock.ticks:
        return stamps / clock.ticks
    for ticks in (1e9, 1e6, 1e3):
        if np.mean((stamps > EPOCH_S[0] * ticks) & (stamps < EPOCH_S[1] * ticks)) > 0.5:
            return stamps / ticks
    if np.mean(stamps > TOO_LARGE_S) > 0.5:
        raise RioError(f"The stamps in {table.name}, such as {stamps[0]:.0f}, are too large. Save them in seconds.")
    return stamps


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
