"""RoNIN: `data.hdf5` with its calibration in `info.json`."""

import json
from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers import limits
from rio_ros.data.readers.source import Source, in_memory
from rio_ros.data.recording import Reference

FILE = "data.hdf5"
MAGIC = b"\x89HDF\r\n\x1a\n"
CALIBRATION = ("imu_init_gyro_bias", "imu_acce_bias", "imu_acce_scale")


def read(path: Path) -> Source:
    try:
        import h5py  # only this format needs it
    except ImportError as error:
        raise RioError("Reading RoNIN's HDF5 files needs h5py. Install it with `pip install h5py`.") from error

    try:
        info = json.loads(path.with_name("info.json").read_bytes())
        gyro_bias, accel_bias, accel_scale = (np.array(info[key], float).reshape(3) for key in CALIBRATION)
        start = int(info.get("start_frame", 0))
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise RioError(f"A RoNIN sequence needs an info.json with {', '.join(CALIBRATION)}. Copy it too.") from error

    def column(key: str, *shape: int) -> Array:
        with h5py.File(path, "r") as file:
            found = file.get(key)
            if not isinstance(found, h5py.Dataset) or found.shape != (shape or (found.size,)):
                raise RioError(f"{key} is missing or has the wrong shape. Of HDF5 files, only RoNIN's can be read.")
            limits.check_rows(key, len(found))
            return np.asarray(found, float)

    time = column("synced/time")
    gyro = column("synced/gyro_uncalib", len(time), 3) - gyro_bias
    accel = accel_scale * (column("synced/acce", len(time), 3) - accel_bias)

    def reference() -> Reference:
        # tango_ori is that of a second phone on the chest, which says nothing about the IMU's.
        return Reference(time[start:], column("pose/tango_pos", len(time), 3)[start:], None, "tango_pos")

    return in_memory(Samples(time, gyro, accel)[start:], reference)
