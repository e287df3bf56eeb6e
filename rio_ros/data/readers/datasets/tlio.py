"""TLIO: `imu0_resampled.npy`."""

from pathlib import Path

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers.npz import read_array
from rio_ros.data.readers.source import Source, in_memory
from rio_ros.data.recording import Reference

FILE = "imu0_resampled.npy"
MAGIC = b"\x93NUMPY"


def read(path: Path, notes: list[str]) -> Source:
    from scipy.spatial.transform import Rotation  # takes a while to import

    with path.open("rb") as file:
        values = read_array(file, path.name)
    if values.ndim != 2 or values.shape[1] != 17:
        raise RioError(f"The array's shape is {values.shape}, not TLIO's N×17. Save time, gyro and accel as an .npz.")
    good = np.isfinite(values[:, :11]).all(axis=1) & values[:, 7:11].any(axis=1)
    if good.sum() < 2:
        raise RioError("The array has no usable rows. Export it again.")
    if not good.all():
        notes.append(f"Dropped {np.sum(~good)} rows with NaN or no orientation.")
    values = values[good]
    time, gyro, accel = values[:, 0] / 1e6, values[:, 1:4], values[:, 4:7]
    attitude = Rotation.from_quat(values[:, 7:11])

    # TLIO stores both sensors in the world frame, but copies exist that keep the names and store the body frame.
    turns = (attitude[1:] * attitude[:-1].inv()).as_rotvec()

    def misfit(world_gyro: Array, world_accel: Array) -> float:
        tilt = np.linalg.norm(world_accel.mean(axis=0) / GRAVITY - [0, 0, 1])
        turn = np.abs(world_gyro[1:] * np.diff(time)[:, None] - turns).sum() / max(np.ptp(time), 1e-9)
        return float(tilt + turn)

    if misfit(gyro, accel) <= misfit(attitude.apply(gyro), attitude.apply(accel)):
        gyro, accel = attitude.apply(gyro, inverse=True), attitude.apply(accel, inverse=True)
        notes.append("TLIO layout: the readings were turned from the world frame back into the body frame.")
    else:
        notes.append("TLIO layout, but the readings fit the body frame and not the world frame, and are taken so.")
    return in_memory(Samples(time, gyro, accel), lambda: Reference(time, values[:, 11:14], values[:, 7:11], "pos"))
