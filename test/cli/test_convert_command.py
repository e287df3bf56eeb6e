import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from rio_ros.cli.main import main
from rio_ros.core.samples import Samples
from rio_ros.data.bag_writer import write_bag
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.readers import read_recording
from rio_ros.data.recording import Reference

TIME = 1_600_000_000.5 + np.arange(200) / 100
GYRO, ACCEL, POSITION = np.random.default_rng(0).normal(size=(3, 200, 3))
TURNED = np.tile([0, 0, 0.6, 0.8], (200, 1))


@pytest.fixture(autouse=True)
def recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = Samples(TIME, GYRO, ACCEL, TURNED, TIME + 0.1, TIME[5] == TIME)
    write_npz(tmp_path / "walk.npz", samples, Reference(TIME, POSITION, TURNED))
    return read_recording("walk.npz", reference="auto")


@pytest.mark.parametrize("output", ["bag", "one.mcap", "one.db3", "copy.npz"])
def test_nothing_is_lost(recording, output):
    assert main(["convert", "walk.npz", output]) == 0
    copy = read_recording(output, reference="auto")
    for name in ("time", "gyro", "accel", "orientation", "receive_time", "disowned"):
        values = getattr(recording.samples, name)
        np.testing.assert_allclose(getattr(copy.samples, name), values, rtol=1e-15)
    for name in ("time", "position", "orientation"):
        np.testing.assert_array_equal(getattr(copy.reference, name), getattr(recording.reference, name))


def test_another_library_reads_the_bag(tmp_path):
    write_bag(tmp_path / "bag", Samples(TIME, GYRO, ACCEL), Reference(TIME, POSITION))
    with AnyReader([tmp_path / "bag"]) as reader:
        last = {link.topic: reader.deserialize(data, link.msgtype) for link, _, data in reader.messages()}
    imu = last["/imu/data"]
    assert (imu.header.frame_id, imu.header.stamp.sec) == ("imu_link", 1_600_000_002)
    assert (imu.angular_velocity.x, imu.linear_acceleration.z) == (GYRO[-1, 0], ACCEL[-1, 2])
    assert imu.orientation_covariance[0] == -1
    assert last["/reference"].pose.position.y == POSITION[-1, 1]


def test_stamps_that_go_back_are_kept_but_played_in_order(tmp_path):
    looping = np.tile(TIME[:100], 2)
    write_bag(tmp_path / "bag", Samples(looping, GYRO, ACCEL))
    samples = read_recording("bag").samples
    np.testing.assert_array_equal(samples.time, looping)
    assert np.all(np.diff(samples.receive_time) >= 0)


def test_a_bad_reference_stops_the_conversion_only_if_asked_for(recording, tmp_path, capsys):
    write_npz(tmp_path / "lost.npz", recording.samples, Reference(TIME, POSITION * np.nan))
    assert main(["convert", "lost.npz", "bag", "--reference", "auto"]) == 1
    assert main(["convert", "lost.npz", "bag"]) == 0
    assert "No reference is kept" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("walk.npz walk.npz", "overwrite the input"), ("walk.npz a.bag", "cannot be written"), ("gone a", "No such file")],
)
def test_refusals_write_nothing(tmp_path, capsys, arguments, cause):
    assert main(["convert", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["walk.npz"]
