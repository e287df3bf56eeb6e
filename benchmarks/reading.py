"""CPU time of each reader at two sizes, beside a plain loop over the same file."""

import argparse
import csv
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from rosbags.convert import convert
from rosbags.highlevel import AnyReader

from benchmarks.timing import cpu_seconds
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.bag_writer import write_bag
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.readers import read_recording
from rio_ros.data.readers.datasets.ronin import CALIBRATION

Baseline = Callable[[Path], object]


def rosbags_loop(path: Path) -> None:
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)


def csv_loop(path: Path) -> None:
    for table in path.glob("*.csv") if path.is_dir() else [path]:
        with table.open() as file:
            rows = csv.reader(file)
            next(rows)
            np.array([[float(cell) for cell in row] for row in rows])


def hdf5_arrays(path: Path) -> object:
    with h5py.File(path) as file:
        return [column[:] for column in file["synced"].values()]


def write_inputs(folder: Path, samples: Samples, orientation: np.ndarray) -> dict[str, tuple[Path, Baseline]]:
    def table(name: str, header: str, *columns: np.ndarray) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        np.savetxt(folder / name, np.column_stack(columns), "%.9f", ",", header=header, comments="")

    stamps, gyro, accel = samples.time, samples.gyro, samples.accel
    write_bag(folder / "sqlite", samples)
    write_bag(folder / "walk.mcap", samples)
    convert([folder / "sqlite"], folder / "walk.bag", "sqlite3", 8, None, "file", None, None, (), (), (), ())
    write_npz(folder / "walk.npz", samples)
    table("walk.csv", "time,gx,gy,gz,ax,ay,az", stamps, gyro, accel)
    table("phyphox/Gyroscope.csv", "Time (s),X (rad/s),Y (rad/s),Z (rad/s)", stamps, gyro)
    table("phyphox/Accelerometer.csv", "Time (s),X (m/s^2),Y (m/s^2),Z (m/s^2)", stamps, accel)
    table("logger/Gyroscope.csv", "time,seconds_elapsed,x,y,z", stamps * 1e9, stamps, gyro)
    table("logger/TotalAcceleration.csv", "time,seconds_elapsed,x,y,z", stamps * 1e9, stamps, accel)
    np.save(folder / "tlio.npy", np.column_stack([stamps * 1e6, gyro, accel, orientation, gyro, gyro]))
    with h5py.File(folder / "data.hdf5", "w") as file:
        file["synced/time"], file["synced/gyro_uncalib"], file["synced/acce"] = stamps, gyro, accel
    (folder / "info.json").write_text(json.dumps(dict.fromkeys(CALIBRATION, (1, 1, 1))))
    return {
        "MCAP": (folder / "walk.mcap", rosbags_loop),
        "sqlite3": (folder / "sqlite", rosbags_loop),
        "ROS 1": (folder / "walk.bag", rosbags_loop),
        "table": (folder / "walk.csv", csv_loop),
        "phyphox": (folder / "phyphox", csv_loop),
        "Sensor Logger": (folder / "logger", csv_loop),
        "npz": (folder / "walk.npz", lambda path: dict(np.load(path))),
        "TLIO": (folder / "tlio.npy", np.load),
        "RoNIN": (folder / "data.hdf5", hdf5_arrays),
    }


def cpu_s(work: Callable[[], object]) -> float:
    """The better of two runs, so that imports do not count."""
    return min(cpu_seconds(work), cpu_seconds(work))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="Of the longer input, at 200 Hz.")
    minutes = parser.parse_args().minutes
    samples, _, orientation = simulate_walk(duration_s=60 * minutes)
    tenth = len(samples) // 10
    print(f"{len(samples):,} samples. Baselines: a rosbags loop, a csv loop, or only loading the arrays.")
    print(f"{'reader':14}{'ours s':>9}{'baseline s':>12}{'ours/baseline':>15}{'ours/ours on a tenth':>22}")
    with tempfile.TemporaryDirectory() as short, tempfile.TemporaryDirectory() as long:
        small = write_inputs(Path(short), samples[:tenth], orientation[:tenth])
        for name, (path, baseline) in write_inputs(Path(long), samples, orientation).items():
            ours, theirs = cpu_s(partial(read_recording, path)), cpu_s(partial(baseline, path))
            growth = ours / cpu_s(partial(read_recording, small[name][0]))
            print(f"{name:14}{ours:9.3f}{theirs:12.3f}{ours / theirs:15.2f}{growth:22.1f}", flush=True)


if __name__ == "__main__":
    main()
