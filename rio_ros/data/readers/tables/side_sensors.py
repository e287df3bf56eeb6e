"""The columns of the sensors beside the IMU, in its own table or in the others of an export."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.core.readings import Readings
from rio_ros.data.read_options import ReadOptions
from rio_ros.data.readers.source import Offer
from rio_ros.data.readers.tables.choice import Choice
from rio_ros.data.readers.tables.clock import Clock, named_clocks
from rio_ros.data.readers.tables.columns import find_axes, headers, plain, spellings, unit_in
from rio_ros.data.readers.tables.imu import choose_clocks
from rio_ros.data.readers.tables.phones import paused
from rio_ros.data.readers.tables.sensors import SECOND_CHOICE, Vector
from rio_ros.data.readers.tables.table import Table

# Factors to SI. Where a header declares none, the core goes by the size of the readings.
UNITS = {
    "wheels": {"kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "cms": 0.01, "mms": 0.001},
    "barometer": {"pa": 1.0, "hpa": 100.0, "mbar": 100.0, "kpa": 1000.0},
    "magnetometer": {"ut": 1e-6, "mut": 1e-6, "nt": 1e-9, "gauss": 1e-4, "mgauss": 1e-7, "mg": 1e-7},
}
# Patterns of plain names without what they have in brackets. Those of a fix after the first two are optional.
NAMES = {
    "wheels": [".*(?:wheel(?:speed|vel(?:ocity)?)(?:ms|mps|kmh)?|odom.*twistlinearx)"],
    "barometer": [".*(?:pressure|baro(?:meter)?)(?:[hk]?pa|mbar)?"],
    "gnss": [
        "(?:.*latitude|(?:gps|gnss)?lat)(?:deg|degrees)?",
        "(?:.*longitude|(?:gps|gnss)?(?:lon|lng))(?:deg|degrees)?",
        "(?:location|gps|gnss|.*fix)?(?:alt|altitude|height)(?:m|meters)?",
        "(?:location)?(?:horizontal)?accuracy(?:m|meters)?",
        "(?:location)?verticalaccuracy(?:m|meters)?",
    ],
}
MAGNETIC = re.compile("mag(?!nitude)|^[mb]$")


def offers(
    imu_tables: Sequence[Table], options: ReadOptions, others: Callable[[], list[Table]], sensor: str
) -> list[Offer]:
    found = []
    for table in (*imu_tables, *others()):
        for names in filter(table.fits, headers(table.above)):
            if sets := _columns(sensor, table, names):
                for columns in sets:
                    name = table.name if len(sets) == 1 else names[columns[0] or 0]
                    read = partial(_read, imu_tables, options, sensor, name, table, names, columns)
                    found.append(Offer(name, read, int(bool(SECOND_CHOICE.search(plain(name))))))
                break
    return found


def _columns(sensor: str, table: Table, names: list[str]) -> list[list[int | None]]:
    """Each set of this sensor's columns, with None for an optional one that is absent."""
    if sensor == "magnetometer":
        return [
            [*axes.columns]
            for axes in find_axes(names, "xyz")
            if "bias" not in axes.stem
            and (
                MAGNETIC.search(axes.stem)
                or unit_in(names[axes.columns[0]], ("ut", "mut", "gauss"))
                or (not axes.stem and "magnet" in plain(table.label))
            )
        ]
    texts = [spellings(name)[0] for name in names]
    first, *rest = ([i for i, text in enumerate(texts) if re.fullmatch(pattern, text)] for pattern in NAMES[sensor])
    if sensor == "barometer" and not first:  # phyphox calls it X on an iPhone, and translates it on Android
        first = [i for i, name in enumerate(names) if unit_in(name, ("hpa",))]
    if sensor == "gnss":
        return [[next(iter(found), None) for found in (first, *rest)]] if first and rest[0] else []
    return [[column] for column in first]


def _read(
    imu_tables: Sequence[Table],
    options: ReadOptions,
    sensor: str,
    source: str,
    table: Table,
    names: list[str],
    columns: list[int | None],
) -> Readings:
    choice = Choice(imu_tables, options)
    clock = choose_clocks([choice.gyro, choice.accel], options)[0][0].settled(choice.gyro)
    if table is not choice.gyro.table:
        clock = _same_clock(clock, choice.gyro, table, names)
    present = [column for column in columns if column is not None]
    rows = table.numbers(clock.columns, present)
    stamps, cells = np.split(rows, [len(clock.columns)], axis=1)
    time = paused(clock.seconds(stamps, choice.gyro)[0], choice.gyro)
    values = np.full((len(rows), len(columns)), np.nan)
    values[:, [column is not None for column in columns]] = cells
    readings = Readings(time, values, source)[np.isfinite(values[:, 0])]  # other rows are another sensor's
    if sensor == "gnss":
        return _fixes(readings)
    scale = UNITS[sensor].get(unit_in(names[present[0]], UNITS[sensor]), 1.0)
    axes = choice.accel.vendor.axes if sensor == "magnetometer" else 1
    return replace(readings, values=readings.values * scale * axes)


def _same_clock(clock: Clock, gyro: Vector, table: Table, names: list[str]) -> Clock:
    """The column of another table that counts as the IMU's does. A slow sensor's own steps would not tell its unit."""
    clocks = sorted(named_clocks(names, table), key=lambda other: other.label != clock.label)
    if not clocks or clock.kind != "stamp":
        raise RioError(f"{table.name} and {gyro.table.name} share no clock. Give both a column of time.")
    return replace(clocks[0], ticks=clocks[0].ticks or clock.ticks)


def _fixes(readings: Readings) -> Readings:
    """From rows of latitude, longitude, altitude and two accuracies. Some loggers repeat a fix until the next."""
    readings = readings[np.diff(readings.values[:, :2], axis=0, prepend=np.nan).any(axis=1)]
    values = np.zeros((len(readings), 12))
    values[:, :3] = readings.values[:, :3]
    values[:, 3::4] = np.nan_to_num(readings.values[:, [3, 3, 4]]).clip(min=0) ** 2
    values[readings.values[:, 3] < 0, :3] = np.nan  # how iOS marks a place as invalid
    return replace(readings, values=values)
