"""Choosing one gyro and one accelerometer among the columns of some tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.data.read_options import ReadOptions
from rio_ros.data.readers.tables.columns import Axes, common_start, named_columns, plain
from rio_ros.data.readers.tables.sensors import UNITS, Kind, Vector, read_header, vector_of
from rio_ros.data.readers.tables.table import Table

EXAMPLE = "time,gyro_x,gyro_y,gyro_z,accel_x,accel_y,accel_z"
SENSORS: dict[Kind, str] = {"gyro": "gyroscope", "accel": "accelerometer"}
# The usual length of an acceleration in each unit that gravity gives away.
SIZES = {"g": (0.5, 3.0), "ms2": (5.0, 20.0), "mg": (900.0, 1200.0)}


class Choice:
    """`accel` plus `gravity`, where there is one, is the acceleration. No column serves twice."""

    def __init__(self, tables: Sequence[Table], options: ReadOptions) -> None:
        self._headers = {table: read_header(table) for table in tables}
        named = {
            "gyro": self._named("gyro", options.gyro_columns),
            "accel": self._named("accel", options.accel_columns),
        }
        if any(_overlap(gyro, accel) for gyro in named["gyro"] for accel in named["accel"]):
            raise RioError("--gyro-columns and --accel-columns share a column. Give each sensor its own three.")
        found = [vector for _, vectors in self._headers.values() for vector in vectors]
        found = [vector for vector in found if not any(_overlap(vector, own) for own in named["gyro"] + named["accel"])]
        gyros = named["gyro"] or [vector for vector in found if vector.kind == "gyro"]
        self.accels = named["accel"] or [vector for vector in found if vector.kind == "accel"]
        if not (gyros and self.accels):
            raise self._missing(
                [kind for kind, vectors in zip(SENSORS, (gyros, self.accels), strict=True) if not vectors]
            )

        self.gyro = min(gyros, key=lambda gyro: (gyro.rank, named["accel"] and _distance(gyro, self.accels[0])))
        gravities = [vector for vector in found if vector.kind == "gravity" and vector.size]
        gravity = min(gravities, key=lambda vector: _distance(self.gyro, vector), default=None)

        def rank(accel: Vector) -> tuple[object, ...]:
            lacking = accel.without_gravity and not gravity
            return accel.rank[:2], lacking, accel.rank[2:], accel.without_gravity, _distance(self.gyro, accel)

        accel = min(self.accels, key=rank)
        self.passed_over = [other for other in (*gyros, *self.accels) if other not in (self.gyro, accel)]
        self.rivals = [other for other in gyros if other is not self.gyro and other.rank == self.gyro.rank]
        self.rivals += [other for other in self.accels if other is not accel and rank(other)[:-1] == rank(accel)[:-1]]
        self.gravity = _with_unit(gravity, ("g", "ms2", "mg")) if gravity else None
        if self.gravity and _lacks_gravity(accel, self.gravity):
            self.accel = accel if any(accel.units) else replace(accel, units=self.gravity.units)
        else:
            # The core tells g from m/s², in any input.
            self.accel, self.gravity = _with_unit(accel, ("mg",) if accel.vendor.apple_sign == "no" else ("g",)), None

    def _named(self, kind: Kind, wanted: str) -> list[Vector]:
        if not wanted:
            return []
        vectors = []
        for table, (names, found) in self._headers.items():
            if columns := named_columns(wanted, names, 3, f"--{kind}-columns"):
                stem = next((vector.stem for vector in found if vector.columns == columns), plain(names[columns[0]]))
                vectors.append(vector_of(table, names, Axes(columns, stem, ""), kind))
        if not vectors:
            raise RioError(f"--{kind}-columns names {wanted}, but {self._listing()}. Give three of those.")
        return vectors

    def _listing(self) -> str:
        described = (f"{table.name} has {', '.join(names)[:300]}" for table, (names, _) in self._headers.items())
        return "; ".join(list(described)[:6])

    def _missing(self, kinds: list[Kind]) -> RioError:
        options = " and ".join(f"--{kind}-columns" for kind in kinds)
        table, (names, _) = next(iter(self._headers.items()))
        if len(self._headers) == 1 and len(kinds) == 2 and names not in table.above:
            return RioError(
                f"{table.name} has {table.width} columns and no header, so their order is unknown. "
                f"Add a first line such as {EXAMPLE}, or number the columns with {options}."
            )
        remedy = (
            "Record with both sensors on." if len(self._headers) > 1 else "If each sensor has a file, give the folder."
        )
        return RioError(
            f"Found no {' and no '.join(SENSORS[kind] for kind in kinds)} with x, y and z: {self._listing()}. "
            f"Name the columns with {options}. {remedy}"
        )


def _overlap(first: Vector, second: Vector) -> bool:
    return first.table is second.table and not set(first.columns).isdisjoint(second.columns)


def _distance(first: Vector, second: Vector) -> tuple[int, ...]:
    """Least for two sensors of one device, which are in one table and named alike."""
    ends = (first.device, second.device), (first.device[::-1], second.device[::-1])
    return (
        first.table is not second.table,
        first.device != second.device,
        -sum(common_start(*both) for both in ends),
    )


def _with_unit(vector: Vector, units: Sequence[str]) -> Vector:
    """Where none is declared, with the one of `units` in which it is as long as gravity."""
    fitting = [unit for unit in units if SIZES[unit][0] < vector.size < SIZES[unit][1]]
    return replace(vector, units=fitting * 3) if fitting and not any(vector.units) else vector


def _lacks_gravity(accel: Vector, gravity: Vector) -> bool:
    """Whether its mean along gravity is nearer none than all of it."""
    if accel.table is not gravity.table or not all(gravity.units):
        return accel.without_gravity
    both = accel.table.first_numbers([*accel.columns, *gravity.columns], accel.columns)
    both = both[np.isfinite(both).all(axis=1)]
    if not len(both):
        return accel.without_gravity
    along = abs(np.mean(np.sum(both[:, :3] * both[:, 3:], axis=1))) / gravity.size
    if all(accel.units):
        return bool(along * UNITS[accel.units[0]][1] < 0.5 * gravity.size * UNITS[gravity.units[0]][1])
    return bool(along < 0.5 * gravity.size and (accel.without_gravity or along < 0.5 * accel.size))
