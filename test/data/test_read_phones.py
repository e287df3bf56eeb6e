import shutil

import numpy as np
import pytest
from made_bags import EPOCH, assert_same

from rio_ros import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers import read_recording

GRAVITY = np.array([0, 3, 9.3])
TIME = np.arange(300) / 100


def motion(time, start=0):
    """Straight lines, so that interpolating between stamps is exact."""
    return Samples(start + time, np.outer(time, [1, 2, 3]), GRAVITY + np.outer(time, [0.3, 0.2, 0.1]))


def sensor_logger(folder, metadata, **sensors):
    (folder / "Metadata.csv").write_text(metadata)
    (folder / "Annotation.csv").touch()
    for name, (time, values) in sensors.items():
        rows = np.column_stack([(EPOCH + time) * 1e9, time, values[:, ::-1]])
        np.savetxt(folder / f"{name}.csv", rows, delimiter=",", header="time,seconds_elapsed,z,y,x", comments="")
    return folder


def phyphox(folder, name, unit, time, values, separator=",", decimal="."):
    lines = [separator.join(['"Time (s)"', *(f'"{axis} ({unit})"' for axis in "XYZ")])]
    lines += [separator.join(f"{value:.9E}".replace(".", decimal) for value in row) for row in np.c_[time, values]]
    (folder / f"{name}.csv").write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("metadata", "sign"),
    [
        ("platform\nios", -1),
        ("platform,standardisation\nios,false", -1),
        ("platform,standardisation\nios,true", 1),
        ("platform,standardisation\nandroid,false", 1),
    ],
)
def test_sensor_loggers_sign_follows_the_platform_and_its_standardisation(tmp_path, metadata, sign):
    truth = motion(TIME)
    sensors = {"Accelerometer": sign * (truth.accel - GRAVITY), "Gravity": np.tile(sign * GRAVITY, (300, 1))}
    sensor_logger(tmp_path, metadata, Gyroscope=(TIME, truth.gyro), **{k: (TIME, v) for k, v in sensors.items()})
    assert_same(read_recording(tmp_path).samples, motion(TIME, EPOCH))
    (tmp_path / "Metadata.csv").unlink()
    with pytest.raises(RioError, match="Include the Metadata"):
        read_recording(tmp_path)


def test_sensor_logger_is_joined_by_time_and_not_by_row(tmp_path):
    early = np.arange(-0.013, 3.1, 0.011)
    sensors = {"Gyroscope": (early, motion(early).gyro), "Accelerometer": (TIME, motion(TIME).accel - GRAVITY)}
    with pytest.raises(RioError, match="no acceleration with gravity"):
        read_recording(sensor_logger(tmp_path, "", **sensors))
    sensor_logger(tmp_path, "", TotalAcceleration=(TIME, motion(TIME).accel))
    assert_same(read_recording(tmp_path).samples, motion(TIME, EPOCH), 1e-5)


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), ("\t", "."), (";", "."), ("\t", ","), (";", ",")])
def test_each_of_phyphoxs_csv_exports_as_a_folder_and_a_zip(tmp_path, separator, decimal):
    folder = tmp_path / "my walk"
    (folder / "meta").mkdir(parents=True)
    phyphox(folder, "Accelerometer", "m/s^2", TIME, motion(TIME).accel, separator, decimal)
    phyphox(folder, "Linear Accelerometer", "m/s^2", TIME, motion(TIME).accel - GRAVITY, separator, decimal)
    phyphox(folder, "Magnetometer", "µT", TIME, motion(TIME).accel, separator, decimal)
    phyphox(folder, "Gyroscope", "rad/s", TIME + 0.0025, motion(TIME + 0.0025).gyro, separator, decimal)
    flat = shutil.make_archive(tmp_path / "flat", "zip", folder)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, folder.name)
    for path in (folder, flat, nested):
        assert_same(read_recording(path).samples, motion(TIME[1:]), 1e-7)


def test_a_gap_or_a_low_rate_in_one_sensor_is_not_papered_over(tmp_path):
    phyphox(tmp_path, "Accelerometer", "m/s^2", TIME, motion(TIME).accel)
    with pytest.raises(RioError, match="no gyroscope"):
        read_recording(tmp_path)
    for kept, longest_step in ((np.r_[:100, 200:300], 1), (np.r_[:300:20], 0.2)):
        phyphox(tmp_path, "Gyroscope", "rad/s", TIME[kept], motion(TIME[kept]).gyro)
        assert np.diff(read_recording(tmp_path).samples.time).max() == pytest.approx(longest_step, abs=0.03)
