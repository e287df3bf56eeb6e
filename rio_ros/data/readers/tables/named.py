"""One table with named columns, which includes the output of `rostopic echo -p`."""

from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers.tables.clock import Clock, find_clocks
from rio_ros.data.readers.tables.columns import ACCEL, GYRO, ORIENTATION, Vector, find_vectors, headers, plain
from rio_ros.data.readers.tables.table import Table

EXAMPLE = "time,gyro_x,gyro_y,gyro_z,accel_x,accel_y,accel_z"
FLAGS = ("orientationcovariance0", "angularvelocitycovariance0", "linearaccelerationcovariance0")


class Layout(NamedTuple):
    names: list[str]
    clocks: list[Clock]
    gyros: list[Vector]
    accels: list[Vector]

    def missing(self) -> list[str]:
        found = {"time": self.clocks, "gyro x, y and z": self.gyros, "acceleration x, y and z": self.accels}
        return [what for what, columns in found.items() if not columns]


def find_layout(table: Table) -> Layout:
    """The reading of the header that explains the most."""
    layouts = [
        Layout(names, find_clocks(names, table), find_vectors(names, GYRO), find_vectors(names, ACCEL))
        for names in headers(table.above)
    ]
    return min(layouts, key=lambda layout: len(layout.missing()), default=Layout([], [], [], []))


def read(table: Table) -> Samples:
    layout = find_layout(table)
    _check(table, layout)
    clock, gyro, accel = layout.clocks[0], layout.gyros[0], layout.accels[0]
    for vectors in (layout.gyros, layout.accels):
        if len(vectors) > 1:
            table.notes.append(f"Using the columns {_names(layout, vectors[0])}, not {_names(layout, vectors[1])}.")

    texts = [plain(name) for name in layout.names]
    orientation = next((vector.columns for vector in find_vectors(layout.names, ORIENTATION)), [])
    flags = {flag: column for column, text in enumerate(texts) for flag in FLAGS if text.endswith(flag)}
    received = next((other for other in layout.clocks if clock.in_header and not other.in_header), None)
    optional = [*orientation, *flags.values(), *(received.columns if received else [])]
    values = table.numbers([*gyro.columns, *accel.columns, *clock.columns], optional)
    readings, stamps, quaternions, flag_values, receipts = np.split(
        values, np.cumsum([6, len(clock.columns), len(orientation), len(flags)]), axis=1
    )
    ignored = dict(zip(flags, flag_values.T == -1, strict=True))
    if FLAGS[0] in ignored:
        quaternions[ignored.pop(FLAGS[0])] = np.nan
    return Samples(
        clock.seconds(stamps, table),
        in_si(readings[:, :3], gyro, layout, table),
        in_si(readings[:, 3:], accel, layout, table),
        quaternions if orientation else None,
        received.seconds(receipts, table) if received else None,
        np.any(list(ignored.values()), axis=0) if ignored else None,
    )


def in_si(values: Array, vector: Vector, layout: Layout, table: Table) -> Array:
    if vector.scales != [1, 1, 1]:
        table.notes.append(f"Converted {_names(layout, vector)} to SI units, as the header says.")
    return np.asarray(values * vector.scales)


def _names(layout: Layout, vector: Vector) -> str:
    return ", ".join(layout.names[column] for column in vector.columns)


def _check(table: Table, layout: Layout) -> None:
    name = table.path.name
    if not layout.names:
        raise RioError(
            f"{name} has {table.width} columns and no header, so their order is unknown. "
            f"Add a first line that names them, such as {EXAMPLE}."
        )
    if missing := layout.missing():
        raise RioError(
            f"{name} has no columns for {' or '.join(missing)}; its header is {','.join(layout.names)[:300]!r}. "
            f"Name them like {EXAMPLE}. For a phone export, give the whole folder or zip."
        )
    if table.width > len(layout.names):
        raise RioError(
            f"{name} has {len(layout.names)} names in its header but {table.width} cells in a row. "
            "Name every column. If numbers contain commas, save it with semicolons between the columns."
        )
