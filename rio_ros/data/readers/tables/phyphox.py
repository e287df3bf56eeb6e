"""A folder with one table per sensor, as the phyphox app exports it."""

import re

from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers.joining import Series, add, join
from rio_ros.data.readers.tables.columns import Vector
from rio_ros.data.readers.tables.named import Layout, in_si
from rio_ros.data.readers.tables.table import Table

LINEAR = re.compile("linear|without", re.IGNORECASE)
GRAVITY = re.compile("gravity", re.IGNORECASE)


def read(layouts: dict[Table, Layout]) -> Samples:
    """From tables that each hold a time and one sensor."""

    def series(table: Table, vector: Vector) -> Series:
        layout = layouts[table]
        values = table.numbers([*vector.columns, *layout.clocks[0].columns])
        return Series(layout.clocks[0].seconds(values[:, 3:], table), in_si(values[:, :3], vector, layout, table))

    gyros = [table for table, layout in layouts.items() if layout.gyros]
    accels = [table for table, layout in layouts.items() if layout.accels]
    linear = [table for table in accels if LINEAR.search(table.path.stem + layouts[table].accels[0].name)]
    gravity = [table for table in accels if table not in linear and GRAVITY.search(table.path.stem)]
    total = [table for table in accels if table not in linear + gravity]
    if not gyros or not (total or (linear and gravity)):
        missing = "acceleration with gravity" if gyros else "gyroscope"
        raise RioError(
            f"The export has no {missing}, only {_names(list(layouts))}. "
            "In phyphox, make a simple experiment with both Accelerometer and Gyroscope."
        )
    if len(gyros) > 1 or len(total) > 1:
        raise RioError(f"The folder has several tables for one sensor: {_names(gyros + total)}. Keep one of each.")
    used = total or [linear[0], gravity[0]]
    accel, *rest = (series(table, layouts[table].accels[0]) for table in used)
    gyros[0].notes.append(f"Joined {_names(used + gyros)} by time.")
    return join(series(gyros[0], layouts[gyros[0]].gyros[0]), add(accel, rest[0]) if rest else accel)


def _names(tables: list[Table]) -> str:
    return ", ".join(table.path.name for table in tables)
