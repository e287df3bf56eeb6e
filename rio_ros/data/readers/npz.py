"""The project's own `.npz` layout."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.readings import Readings
from rio_ros.core.samples import CHUNK_SAMPLES, Samples
from rio_ros.data.readers import limits
from rio_ros.data.readers.source import Offer, Source, only_reference
from rio_ros.data.recording import Reference
from rio_ros.data.side_sensors import SIDE_SENSORS, SideSensor

SHAPES = {"time": (), "gyro": (3,), "accel": (3,), "orientation": (4,), "receive_time": (), "disowned": ()}  # of a row


class Header(NamedTuple):
    shape: tuple[int, ...]
    by_column: bool
    dtype: "np.dtype[Any]"


def read(path: Path) -> Source:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        keys = [name.removesuffix(".npy") for name in archive.namelist()]
    limits.check_size(path.name, unpacked)
    limits.check_expansion(path.name, path.stat().st_size, unpacked)

    def header(key: str) -> Header:
        if key not in keys:
            raise RioError(f"The array {key} is missing; the file has {', '.join(keys)}. Save time, gyro and accel.")
        with _member(path, key) as file:
            return _read_header(file, key)

    def column(key: str, *shape: int) -> Iterator[Array]:
        """In chunks. Its shape is checked at once."""
        found = header(key).shape
        if found != shape and not (len(shape) == 1 and found == (*shape, 1)):
            raise RioError(f"The array {key} has the shape {found}. Save it as {shape}, one row per stamp.")
        return _chunks(path, key, shape)

    def whole(time_key: str, key: str, *shape: int) -> Array:
        return np.concatenate([np.empty((0, *shape)), *column(key, math.prod(header(time_key).shape), *shape)])

    def reference() -> Reference:
        array = partial(whole, "ref_time")
        orientation = array("ref_orientation", 4) if "ref_orientation" in keys else None
        return Reference(array("ref_time"), array("ref_position", 3), orientation, "ref_position")

    def readings(sensor: SideSensor) -> Readings:
        time_key = sensor.time_key if sensor.time_key in keys else "time"
        time = whole(time_key, time_key)
        parts = [
            (whole(time_key, key, *shape) if key in keys else np.zeros((len(time), *shape))).reshape(
                -1, math.prod(shape)
            )
            for key, shape in sensor.keys.items()
        ]
        return Readings(time, np.hstack(parts), next(iter(sensor.keys)))

    def offers(name: str) -> list[Offer]:
        key = next(iter(SIDE_SENSORS[name].keys))
        return [Offer(key, partial(readings, SIDE_SENSORS[name]))] if key in keys else []

    length = math.prod(header("time").shape)
    wanted = [key for key in SHAPES if key in keys or key in ("gyro", "accel")]
    columns = [column(key, length, *SHAPES[key]) for key in wanted]

    def samples() -> Iterator[Samples]:
        for parts in zip(*columns, strict=True):
            yield Samples(
                **{key: part != 0 if key == "disowned" else part for key, part in zip(wanted, parts, strict=True)}
            )

    return Source(samples(), length, only_reference(reference if "ref_position" in keys else None), offers)


def read_array(file: IO[bytes], name: str) -> Array:
    """One `.npy` array as floats."""
    _read_header(file, name)
    file.seek(0)
    return np.asarray(np.lib.format.read_array(file, allow_pickle=False), float)


def _read_header(file: IO[bytes], name: str) -> Header:
    """Checked, since NumPy allocates whatever it claims."""
    major, _ = np.lib.format.read_magic(file)
    header = Header(*(np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0)(file))
    if header.dtype.kind not in "fiub":
        raise RioError(f"The array {name} holds {header.dtype} values. Save plain numbers.")
    limits.check_rows(name, max(header.shape, default=0))
    limits.check_size(name, 8 * math.prod(header.shape))
    return header


@contextmanager
def _member(path: Path, key: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as file:
        yield file


def _chunks(path: Path, key: str, shape: tuple[int, ...]) -> Iterator[Array]:
    with _member(path, key) as file:
        header, starts = _read_header(file, key), range(0, shape[0], CHUNK_SAMPLES)
        if header.by_column:  # its rows are not together in the file
            file.seek(0)
            values = read_array(file, key).reshape(shape)
            yield from (values[start : start + CHUNK_SAMPLES] for start in starts)
            return
        for start in starts:
            part = (min(CHUNK_SAMPLES, shape[0] - start), *shape[1:])
            yield (
                np.frombuffer(file.read(math.prod(part) * header.dtype.itemsize), header.dtype)
                .reshape(part)
                .astype(float)
            )
