"""Simulated stand-ins for the files that the manual's commands name."""

import json
import shutil
import zipfile
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from rio_ros.core.simulation import simulate_walk
from rio_ros.data import bag_writer
from rio_ros.data.model_files import shipped_models
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.recording import Reference
from rio_ros.data.tracks import write_tum

BAGS = ("walk.mcap", "walk.bag", "my_bag", "robot_bag", "drive", "second_drive")
SAMPLES, POSITION, ORIENTATION = simulate_walk(45, rate=50)
TRUTH = Reference(SAMPLES.time, POSITION, ORIENTATION)


def provide(folder, arguments):
    """Write whatever this command reads, other than an earlier command's output."""
    options = dict(pairwise(arguments))
    for name in {argument.rstrip("/") for argument in arguments}:
        path = folder / name
        if name in BAGS:
            _bag(path, options.get("--reference", "/odom"), float(options.get("--teach-until", 0)))
        elif name.startswith("corpus/"):
            for split in ("train", "val", "test"):
                write_npz(path / split / f"{path.name}-{split}.npz", SAMPLES, TRUTH)
        elif name in WRITERS:
            WRITERS[name](path)


def _bag(path, reference_topic, taught_s):
    # Standing through most of a long lesson keeps it cheap.
    samples, position, orientation = simulate_walk(45 + taught_s, rate=50, rest_s=max(3, taught_s - 20))
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    with patch.object(bag_writer, "REFERENCE_TOPIC", reference_topic):
        bag_writer.write_bag(path, samples, Reference(samples.time, position, orientation))


def _table(path):
    columns = np.column_stack([SAMPLES.time, SAMPLES.gyro, SAMPLES.accel])
    np.savetxt(path, columns, delimiter=",", header="time,gx,gy,gz,ax,ay,az", comments="")


def _zipped_table(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("walk.csv", "w") as file:
        _table(file)


def _odometry_bag(path):
    types = get_typestore(Stores.ROS2_HUMBLE)

    def new(kind, *values):
        return types.types[kind.replace("/", "/msg/")](*values)

    zero, blank = new("geometry_msgs/Vector3", 0, 0, 0), np.zeros(36)
    twist = new("geometry_msgs/TwistWithCovariance", new("geometry_msgs/Twist", zero, zero), blank)
    with Writer(path, version=8) as writer:
        topic = writer.add_connection("/rio/odom", "nav_msgs/msg/Odometry", typestore=types)
        for time, xyz, xyzw in zip(SAMPLES.time, POSITION, ORIENTATION, strict=True):
            header = new("std_msgs/Header", new("builtin_interfaces/Time", *divmod(round(1e9 * time), 10**9)), "odom")
            pose = new("geometry_msgs/Pose", new("geometry_msgs/Point", *xyz), new("geometry_msgs/Quaternion", *xyzw))
            message = new(
                "nav_msgs/Odometry", header, "imu_link", new("geometry_msgs/PoseWithCovariance", pose, blank), twist
            )
            writer.write(topic, round(1e9 * time), types.serialize_cdr(message, topic.msgtype))


def _ronin(path):
    h5py = pytest.importorskip("h5py")
    (path / "a000_1").mkdir(parents=True)
    (path / "list_test_unseen.txt").write_text("a000_1\n")
    info = {"imu_init_gyro_bias": [0, 0, 0], "imu_acce_bias": [0, 0, 0], "imu_acce_scale": [1, 1, 1]}
    (path / "a000_1/info.json").write_text(json.dumps(info))
    with h5py.File(path / "a000_1/data.hdf5", "w") as file:
        file["synced/time"], file["pose/tango_pos"] = SAMPLES.time, POSITION
        file["synced/gyro_uncalib"], file["synced/acce"] = SAMPLES.gyro, SAMPLES.accel


WRITERS = {
    "imu.csv": _table,
    "walk.zip": _zipped_table,
    "vio.tum": lambda path: write_tum(path, SAMPLES.time, POSITION, ORIENTATION),
    "first.safetensors": lambda path: shutil.copy(shipped_models()["pedestrian"], path),
    "mine.safetensors": lambda path: shutil.copy(shipped_models()["wheeled"], path),
    "recorded_bag": _odometry_bag,
    "ronin": _ronin,
}
