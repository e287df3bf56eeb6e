"""Picks the reader by what a path holds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from rio_ros.core.errors import RioError
from rio_ros.data.read_options import ReadOptions
from rio_ros.data.readers import npz, px4, zips
from rio_ros.data.readers.bags import files, imu, references, side_sensors
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.datasets import euroc, oxiod, ridi, ronin, tlio
from rio_ros.data.readers.source import Source, in_memory
from rio_ros.data.readers.tables import echo_yaml, ros2_echo, row_kinds
from rio_ros.data.readers.tables import imu as table_imu
from rio_ros.data.readers.tables import side_sensors as table_sensors
from rio_ros.data.readers.tables.sensors import read_header
from rio_ros.data.readers.tables.table import Table

DATASET_FILES = (*euroc.TABLES, *ridi.TABLES, ronin.FILE, tlio.FILE)
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".dat")
BOTH_SENSORS = {"gyro", "accel"}


def pick(path: Path, options: ReadOptions, scratch: Callable[[], Path], notes: list[str]) -> Source:
    if path.is_file() and files.first_bytes(path).startswith(zips.MAGIC):
        if zips.holds_arrays(path):
            _note_unused(options, notes)
            return npz.read(path)
        path = zips.unpack(path, scratch() / "zip")
    if parts := files.find_parts(path):
        _note_unused(options, notes)
        notes += files.lost_parts(path)
        bag = Bag(parts, scratch, notes)
        offers = partial(side_sensors.offers, bag, options.topic)
        return Source(*imu.read(bag, options.topic), partial(references.read, bag), offers)
    return (_folder if path.is_dir() else _file)(path, options, scratch, notes)


def _note_unused(options: ReadOptions, notes: list[str]) -> None:
    if options.describes_table:
        notes.append("--rate and the options that name columns apply only to tables, so they are not used here.")


def _file(path: Path, options: ReadOptions, scratch: Callable[[], Path], notes: list[str]) -> Source:
    start = files.first_bytes(path)
    if start.startswith((ronin.MAGIC, tlio.MAGIC, px4.MAGIC)):
        _note_unused(options, notes)
    if start.startswith(ronin.MAGIC):
        return ronin.read(path)
    if start.startswith(tlio.MAGIC):
        return tlio.read(path, notes)
    if start.startswith(px4.MAGIC):
        return in_memory(px4.read_log(path, notes))
    if path.suffix.lower() in (*files.SUFFIXES, ".npz", ".zip", ".ulg"):
        state = f"does not start as a {path.suffix} file does" if start else "is empty"
        raise RioError(f"The file {state}. Copy or record it again.")
    if path.name == "metadata.yaml":
        raise RioError("This file only describes a bag. Give the bag's folder.")

    table = _table(path, scratch, notes)
    if not options.describes_table:
        if ridi.matches(table):
            return ridi.read(table)
        if not _sensors([table]):
            if ros2_echo.matches(table):
                return in_memory(ros2_echo.read(table))
            if oxiod.matches(table):
                return oxiod.read(table)
    tables = row_kinds.split(table, scratch)
    source = in_memory(table_imu.read(tables, options), euroc.reference(path, notes))
    return replace(source, offers=partial(table_sensors.offers, tables, options, list))


def _table(path: Path, scratch: Callable[[], Path], notes: list[str]) -> Table:
    if echo_yaml.matches(path):
        return Table(echo_yaml.as_table(path, scratch() / f"{path.name}.csv"), notes, path.name, path.stem)
    return Table(path, notes)


def _narrow_tables(paths: list[Path], notes: list[str]) -> list[Table]:
    """Those that hold at least a time and one value, as a barometer's does."""
    tables = []
    for path in paths:
        with suppress(RioError):
            tables.append(Table(path, notes, fewest=2))
    return tables


def _sensors(tables: list[Table]) -> set[str]:
    return {vector.kind for table in tables for vector in read_header(table)[1]}


def _folder(folder: Path, options: ReadOptions, scratch: Callable[[], Path], notes: list[str]) -> Source:
    for name in DATASET_FILES:
        if (folder / name).is_file():
            return _file(folder / name, options, scratch, notes)

    whole, partial_tables, faults, unused = [], [], [], []
    for path in filter(Path.is_file, sorted(folder.glob("[!.]*"))):
        if path.suffix.lower() == ".ulg":
            whole.append(path)
        if path.suffix.lower() not in TABLE_SUFFIXES:
            continue
        try:
            table = _table(path, scratch, notes)
        except RioError as error:
            faults.append(str(error))
            unused.append(path)
            continue
        sensors = _sensors(row_kinds.split(table, scratch))
        if sensors >= BOTH_SENSORS or ros2_echo.matches(table) or oxiod.matches(table):
            whole.append(path)
        elif sensors or options.gyro_columns or options.accel_columns:
            partial_tables.append(table)
        else:
            unused.append(path)
    # A phone's export may also hold its watch's or headphones' readings, each in one table.
    is_export = _sensors(partial_tables) >= BOTH_SENSORS and any(
        vector.vendor.metadata for table in partial_tables for vector in read_header(table)[1]
    )
    if partial_tables and (is_export or not whole):
        notes += [f"{path.name} is another device's. Give it as an input of its own." for path in whole]
        source = in_memory(table_imu.read(partial_tables, options, separate_files=True))
        others = cache(partial(_narrow_tables, unused, notes))
        return replace(source, offers=partial(table_sensors.offers, partial_tables, options, others))
    if len(whole) == 1:
        notes.append(f"Using {whole[0].name}.")
        return _file(whole[0], options, scratch, notes)
    if whole:
        names = ", ".join(path.name for path in whole[:5])
        raise RioError(f"The folder holds several recordings ({names}). Give each as an input of its own.")
    if (folder / "metadata.yaml").is_file():
        raise RioError("The bag's .db3 or .mcap files are missing, empty or damaged. Copy the whole folder again.")
    entries = ", ".join(sorted(path.name for path in folder.glob("[!.]*"))[:8]) or "nothing"
    raise RioError(
        f"Found no bag, IMU table, phone export or dataset sequence here, only {entries}. "
        + (faults[0] if faults else "Give the recording's own file or folder.")
    )
