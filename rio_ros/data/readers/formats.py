"""Picks the reader by what a path holds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from rio_ros.core.errors import RioError
from rio_ros.data.read_options import ReadOptions
from rio_ros.data.readers import npz, zips
from rio_ros.data.readers.bags import files, imu, references
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.datasets import euroc, oxiod, ridi, ronin, tlio
from rio_ros.data.readers.source import Source, in_memory
from rio_ros.data.readers.tables import named, phyphox, ros2_echo, sensor_logger
from rio_ros.data.readers.tables.table import Table

DATASET_FILES = (*euroc.TABLES, *ridi.TABLES, ronin.FILE, tlio.FILE)
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def pick(path: Path, options: ReadOptions, scratch: Callable[[], Path], notes: list[str]) -> Source:
    if path.is_file() and files.first_bytes(path).startswith(zips.MAGIC):
        if zips.holds_arrays(path):
            return npz.read(path)
        path = zips.unpack(path, scratch() / "zip")
    if parts := files.find_parts(path):
        notes += files.lost_parts(path)
        bag = Bag(parts, scratch, notes)
        return Source(*imu.read(bag, options.topic), partial(references.read, bag))
    return _folder(path, notes) if path.is_dir() else _file(path, notes)


def _file(path: Path, notes: list[str]) -> Source:
    start = files.first_bytes(path)
    if start.startswith(ronin.MAGIC):
        return ronin.read(path)
    if start.startswith(tlio.MAGIC):
        return tlio.read(path, notes)
    if path.suffix.lower() in (*files.SUFFIXES, ".npz", ".zip"):
        state = f"does not start as a {path.suffix} file does" if start else "is empty"
        raise RioError(f"The file {state}. Copy or record it again.")
    if path.name == "metadata.yaml":
        raise RioError("This file only describes a bag. Give the bag's folder.")

    table = Table(path, notes)
    if ridi.matches(table):
        return ridi.read(table)
    if named.find_layout(table).missing():
        if ros2_echo.matches(table):
            return in_memory(ros2_echo.read(table))
        if oxiod.matches(table):
            return oxiod.read(table)
    return in_memory(named.read(table), euroc.reference(path, notes))


def _folder(folder: Path, notes: list[str]) -> Source:
    for name in DATASET_FILES:
        if (folder / name).is_file():
            return _file(folder / name, notes)
    if sensor_logger.matches(folder):
        return in_memory(sensor_logger.read(folder, notes))

    whole, single_sensor, faults = [], {}, []
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() not in TABLE_SUFFIXES or not path.is_file():
            continue
        try:
            table = Table(path, notes)
        except RioError as error:
            faults.append(str(error))
            continue
        layout = named.find_layout(table)
        if not layout.missing() or ros2_echo.matches(table) or oxiod.matches(table):
            whole.append(path)
        elif layout.clocks and (layout.gyros or layout.accels):
            single_sensor[table] = layout
    if len(whole) == 1:
        notes.append(f"Using {whole[0].name}.")
        return _file(whole[0], notes)
    if whole:
        names = ", ".join(path.name for path in whole[:5])
        raise RioError(f"The folder holds several recordings ({names}). Give each as an input of its own.")
    if single_sensor:
        return in_memory(phyphox.read(single_sensor))
    if (folder / "metadata.yaml").is_file():
        raise RioError("The bag's .db3 or .mcap files are missing, empty or damaged. Copy the whole folder again.")
    entries = ", ".join(sorted(path.name for path in folder.glob("[!.]*"))[:8]) or "nothing"
    raise RioError(
        f"Found no bag, IMU table, phone export or dataset sequence here, only {entries}. "
        + (faults[0] if faults else "Give the recording's own file or folder.")
    )
