"""Samples from one table, or from several that each hold a sensor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.read_options import ReadOptions
from rio_ros.data.readers.joining import Series, add, join
from rio_ros.data.readers.tables.choice import Choice
from rio_ros.data.readers.tables.clock import Clock, choose_clock
from rio_ros.data.readers.tables.columns import find_axes, plain
from rio_ros.data.readers.tables.phones import has_apples_sign, paused
from rio_ros.data.readers.tables.sensors import UNITS, Vector
from rio_ros.data.readers.tables.table import Table

FLAGS = ("orientationcovariance0", "angularvelocitycovariance0", "linearaccelerationcovariance0")
LISTED_ALTERNATIVES = 4


def read(tables: Sequence[Table], options: ReadOptions, *, separate_files: bool = False) -> Samples:
    choice = Choice(tables, options)
    gyro, accel, gravity = choice.gyro, choice.accel, choice.gravity
    if separate_files:
        _check_files(choice)
    vectors = [gyro, accel, *filter(None, [gravity])]
    for vector in vectors:
        _check_width(vector)
    clocks = choose_clocks(vectors, options)
    if _share_table(vectors) and len(set(clocks)) == 1 and _share_rows(vectors):
        samples, how = _read_rows(vectors, *clocks[0])
    else:
        series, hows = zip(
            *(_read_one(vector, clock) for vector, (clock, _) in zip(vectors, clocks, strict=True)), strict=True
        )
        samples = join(series[0], add(*series[1:]) if gravity else series[1])
        how = f"{' and '.join(dict.fromkeys(hows))}, with the sensors joined by time"

    negated = has_apples_sign(accel, choice.accels)
    axes = np.array(accel.vendor.axes)
    samples = replace(samples, gyro=samples.gyro * axes, accel=samples.accel * (-axes if negated else axes))
    if turned := bool(axes.min() < 0):
        samples = replace(samples, orientation=None)

    several = len(tables) > 1
    said = [f"Read as {accel.vendor.name} writes it."] if accel.vendor.name else []
    said += [f"Time: {how}.", f"Gyro: {_described(gyro, several)}."]
    added = f" plus {_described(gravity, several)}" if gravity else ""
    said += [f"Acceleration: {_described(accel, several)}{added}{', negated as iOS needs' * negated}."]
    gyro.table.notes.append(
        " ".join(said + ["The axes are turned from forward, right, down to forward, left, up."] * turned)
    )
    if others := choice.rivals if several else choice.passed_over:
        listed = "; ".join(_described(other, several) for other in others[:LISTED_ALTERNATIVES])
        remedy = (
            "Keep only the rows of the device that you want"
            if several
            else "Choose with --gyro-columns and --accel-columns"
        )
        gyro.table.notes.append(f"Not used: {listed}. {remedy}.")
    # Some loggers write zeros until the sensors have started.
    return samples[int(np.argmax(samples.accel.any(axis=1) | samples.gyro.any(axis=1))) :]


def choose_clocks(vectors: list[Vector], options: ReadOptions) -> list[tuple[Clock, Clock | None]]:
    """As `choose_clock` gives them. A sensor's own clock is comparable only with another's."""
    clocks = [choose_clock(vector, options) for vector in vectors]
    if _share_table(vectors) and any(clock.own for clock, _ in clocks):
        return [next((shared for shared in clocks if not shared[0].own), own) for own in clocks]
    return clocks


def _share_table(vectors: list[Vector]) -> bool:
    return all(vector.table is vectors[0].table for vector in vectors)


def _read_rows(vectors: list[Vector], clock: Clock, received: Clock | None) -> tuple[Samples, str]:
    """Of sensors that share their rows, with what else a ROS message holds."""
    gyro, names = vectors[0], vectors[0].names
    quaternions = [axes for axes in find_axes(names, "xyzw") if "q" in axes.stem or "orientation" in axes.stem]
    own = [
        axes
        for axes in quaternions
        if gyro.device in axes.stem and not any(word in axes.stem for word in ("pose", "ref"))
    ]
    orientation = own[0].columns if own else []
    flags = {
        flag: column
        for column, name in enumerate(names)
        for flag in FLAGS
        if plain(name).endswith(flag) and gyro.device in plain(name)
    }
    sensors = [column for vector in vectors for column in vector.columns]
    optional = [*orientation, *flags.values(), *(received.columns if received else [])]
    values = gyro.table.numbers([*sensors, *clock.columns], optional, blank=sensors)
    readings, stamps, quaternion, flag_values, receipts = np.split(
        values, np.cumsum([len(sensors), len(clock.columns), len(orientation), len(flags)]), axis=1
    )
    ignored = dict(zip(flags, flag_values.T == -1, strict=True))
    if FLAGS[0] in ignored:
        quaternion[ignored.pop(FLAGS[0])] = np.nan
    rates, *forces = (_in_si(readings[:, 3 * i : 3 * i + 3], vector) for i, vector in enumerate(vectors))
    time, how = clock.seconds(stamps, gyro)
    if not received and len(time) > 1 and not np.any(np.diff(time) > 0):
        raise RioError(f"{clock.label} in {gyro.table.name} never advances. Give --rate, or another --time-column.")
    receive_time = received.seconds(receipts, gyro)[0] if received else None
    disowned = np.any(list(ignored.values()), axis=0) if ignored else None
    return Samples(
        paused(time, gyro), rates, np.sum(forces, axis=0), quaternion if orientation else None, receive_time, disowned
    ), how


def _read_one(vector: Vector, clock: Clock) -> tuple[Series, str]:
    values = vector.table.numbers([*vector.columns, *clock.columns], blank=vector.columns)
    time, how = clock.seconds(values[:, 3:], vector)
    return Series(paused(time, vector), _in_si(values[:, :3], vector)), how


def _share_rows(vectors: list[Vector]) -> bool:
    columns = [vector.columns[0] for vector in vectors]
    filled = (np.isfinite(vectors[0].table.first_numbers(columns, vector.columns)) for vector in vectors)
    return all(np.mean(rows.all(axis=1) == rows.any(axis=1)) > 0.95 for rows in filled if len(rows))


def _in_si(values: Array, vector: Vector) -> Array:
    return np.asarray(values * [UNITS[unit][1] if unit else 1.0 for unit in vector.units])


def _described(vector: Vector, with_table: bool) -> str:
    units = " and ".join(dict.fromkeys(UNITS[unit][0] for unit in vector.units if unit))
    default = "rad/s" if vector.kind == "gyro" else "m/s²"
    source = f" of {vector.table.name}" if with_table else ""
    return f"{vector.label}{source} in {units or f'{default} unless the readings show otherwise'}"


def _check_files(choice: Choice) -> None:
    if rivals := [rival for rival in choice.rivals if rival.table not in (choice.gyro.table, choice.accel.table)]:
        names = ", ".join(vector.table.name for vector in (choice.gyro, choice.accel, *rivals[:LISTED_ALTERNATIVES]))
        raise RioError(f"The folder has several tables for one sensor: {names}. Keep one of each.")
    steady = np.linalg.norm(choice.accel.preview.sum(axis=0)) > 0.9 * choice.accel.size * len(choice.accel.preview)
    if choice.accel.without_gravity and not choice.gravity and not (steady and choice.accel.size > 0.9):
        raise RioError(
            f"The export has no acceleration with gravity, only {choice.accel.table.name}. "
            "Record the gravity sensor or the total acceleration as well."
        )


def _check_width(vector: Vector) -> None:
    if not vector.table.fits(vector.names):
        raise RioError(
            f"{vector.table.name} has {len(vector.names)} names in its header but {vector.table.width} cells in a row. "
            "Give each column one name. If a name has spaces or a number has commas, put semicolons between columns."
        )
