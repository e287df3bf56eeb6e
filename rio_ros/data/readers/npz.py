"""The project's own `.npz` layout."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers import limits
from rio_ros.data.readers.source import Source, in_memory
from rio_ros.data.recording import Reference


def read(path: Path) -> Source:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        keys = [name.removesuffix(".npy") for name in archive.namelist()]
    limits.check_size(path.name, unpacked)
    limits.check_expansion(path.name, path.stat().st_size, unpacked)

    def column(key: str, *shape: int) -> Array:
        if key not in keys:
            raise RioError(f"The array {key} is missing; the file has {', '.join(keys)}. Save time, gyro and accel.")
        with zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as file:
            values = read_array(file, key)
        if not shape and values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        wanted = shape or (values.size,)
        if values.shape != wanted:
            raise RioError(f"The array {key} has the shape {values.shape}. Save it as {wanted}, one row per stamp.")
        return values

    def reference() -> Reference:
        time = column("ref_time")
        orientation = column("ref_orientation", len(time), 4) if "ref_orientation" in keys else None
        return Reference(time, column("ref_position", len(time), 3), orientation, "ref_position")

    time = column("time")
    samples = Samples(
        time,
        column("gyro", len(time), 3),
        column("accel", len(time), 3),
        column("orientation", len(time), 4) if "orientation" in keys else None,
        column("receive_time", len(time)) if "receive_time" in keys else None,
        column("disowned", len(time)) != 0 if "disowned" in keys else None,
    )
    return in_memory(samples, reference if "ref_position" in keys else None)


def read_array(file: IO[bytes], name: str) -> Array:
    """One `.npy` array as floats. Its header is checked first, since NumPy allocates whatever that claims."""
    major, _ = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.kind not in "fiub":
        raise RioError(f"The array {name} holds {dtype} values. Save plain numbers.")
    limits.check_rows(name, max(shape, default=0))
    limits.check_size(name, 8 * math.prod(shape))
    file.seek(0)
    return np.asarray(np.lib.format.read_array(file, allow_pickle=False), float)
