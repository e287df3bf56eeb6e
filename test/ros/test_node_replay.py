"""`rio_node replay` beside a node on simulated time, as replay.launch.py starts them."""

import signal
from dataclasses import replace

import numpy as np
import pytest
from odometry_columns import offline, positions, stamps
from scipy.spatial.transform import Rotation

from rio_ros.core.simulation import simulate_walk
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.readers import read_track

SAMPLES, POSITION, ORIENTATION = simulate_walk(40)
SAMPLES = replace(SAMPLES, time=SAMPLES.time + 1000)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "walk.npz"
    reference = {"ref_time": SAMPLES.time[::10], "ref_position": POSITION[::10], "ref_orientation": ORIENTATION[::10]}
    np.savez(path, time=SAMPLES.time, gyro=SAMPLES.gyro, accel=SAMPLES.accel, **reference)
    return path


@pytest.fixture(scope="module")
def simulated(graph):
    rio = graph.start_rio(use_sim_time=True, adaptation="off")
    rio.settle()
    yield rio
    rio.close()


@pytest.fixture
def play(graph, simulated, tmp_path):
    players = []

    def play(bag, **parameters):
        simulated.reset()
        remap = ("-r", f"__ns:={simulated.namespace}")
        players.append(graph.spawn("replay", "--ros-args", *remap, bag=str(bag), out=str(tmp_path), **parameters))
        return players[-1]

    yield play
    for player in players:
        player.popen.kill()


def test_a_replay_at_twenty_times_speed_records_and_scores_the_offline_track(
    play, simulated, recording, model, tmp_path
):
    player = play(recording, rate=20)
    simulated.wait(lambda: simulated.odometry)
    with simulated.process.stopped_for(1.0):
        pass
    simulated.wait(lambda: player.popen.poll() is not None)
    assert player.popen.returncode == 0, player.output
    expected, track = offline(model, SAMPLES), read_track(tmp_path / "odometry")
    np.testing.assert_allclose(track.time, expected["time"], rtol=0, atol=1e-6)
    np.testing.assert_allclose(track.position, expected["position"], atol=0.001)
    assert (tmp_path / "metrics.json").is_file()
    assert "ATE" in player.output
    assert simulated.status("timing").message.count("/clock") == 0

    again = play(recording, rate=20, start=5.0)
    simulated.wait(lambda: again.popen.poll() is not None)
    assert again.popen.returncode == 0, again.output
    assert len(read_track(tmp_path / "odometry").time) == pytest.approx(len(track.time) - 100, abs=2)

    recorded = {path: path.read_bytes() for path in (tmp_path / "odometry").iterdir()}
    write_npz(tmp_path / "other.npz", SAMPLES[:1000], None)
    other = play(tmp_path / "other.npz")
    assert other.popen.wait(120) == 1
    assert "another input" in other.output and "--overwrite" not in other.output
    assert recorded == {path: path.read_bytes() for path in (tmp_path / "odometry").iterdir()}


def test_pausing_seeking_and_looping(play, simulated, recording, model, tmp_path):
    rio, expected = simulated, offline(model, SAMPLES)
    player = play(recording, rate=2, loop=True)

    def tell(name, value):
        assert rio.set(name, value, node="rio_player").successful

    def laps():
        return np.split(np.arange(len(rio.odometry)), np.flatnonzero(np.diff(stamps(rio.odometry)) < 0) + 1)

    rio.wait(lambda: len(rio.odometry) > 100)
    tell("paused", True)
    rio.status("input", lambda status: status.level == "ERROR" and "paused" in status.message)
    held = len(rio.odometry)
    assert not rio.set("rate", 0.0, node="rio_player").successful
    assert len(rio.odometry) == held
    tell("paused", False)
    rio.wait(lambda: len(rio.odometry) > held + 20)
    np.testing.assert_allclose(positions(rio.odometry[: held + 20]), expected["position"][: held + 20], atol=0.001)

    tell("start", 35)
    rio.wait(lambda: stamps(rio.odometry[-1:])[0] > 1036)
    tell("rate", 20)
    rio.wait(lambda: len(laps()) > 1 and len(laps()[1]) > 400)
    tell("start", 5)
    rio.wait(lambda: len(laps()) > 2)
    assert player.stop(signal.SIGINT) == 0, player.output

    first, second, third = laps()[:3]
    track = positions(rio.odometry)
    assert np.diff(stamps(rio.odometry)[first]).max() > 5
    assert np.linalg.norm(np.diff(track[first], axis=0), axis=1).max() < 0.2
    np.testing.assert_allclose(track[second[:400]], expected["position"][:400], atol=0.001)
    assert np.linalg.norm(track[third[0]]) < 0.2
    assert "Not scored" in player.output
    assert (tmp_path / "odometry" / "metadata.yaml").is_file()


def test_a_bag_brings_its_frames_with_it(graph, start, model, tmp_path):
    from rclpy.serialization import serialize_message
    from ros_graph import link
    from rosbags.rosbag2 import Writer
    from rosbags.typesys import Stores, get_typestore
    from tf2_msgs.msg import TFMessage

    from rio_ros.ros.messages import encode_imu

    samples, types = SAMPLES[:1000], get_typestore(Stores.ROS2_HUMBLE)
    upside_down = link("chassis", "camera_imu", rotation=Rotation.from_euler("x", np.pi))
    with Writer(tmp_path / "bag", version=8) as writer:
        static = writer.add_connection("/tf_static", "tf2_msgs/msg/TFMessage", typestore=types)
        writer.write(static, 0, serialize_message(TFMessage(transforms=[upside_down])))
        imu = writer.add_connection("/camera/imu", "sensor_msgs/msg/Imu", typestore=types)
        for time, message in zip(samples.time, encode_imu(samples, "camera_imu"), strict=True):
            writer.write(imu, round(time * 1e9), message)

    rio = start(use_sim_time=True, base_frame="chassis")
    remap = ("-r", f"__ns:={rio.namespace}")
    player = graph.spawn("replay", "--ros-args", *remap, bag=str(tmp_path / "bag"), out=str(tmp_path), rate=20)
    rio.wait(lambda: player.popen.poll() is not None)
    assert "no reference" in player.output
    track = read_track(tmp_path / "odometry")
    assert len(track.time) == len(offline(model, samples))
    assert Rotation.from_quat(track.orientation).apply([0, 0, 1])[:, 2].max() < -0.99


def test_a_missing_recording_gives_one_message_and_no_output(play, tmp_path):
    player = play(tmp_path / "absent.mcap")
    assert player.popen.wait(120) == 1
    assert "absent.mcap" in player.output
    assert len(player.output.splitlines()) == 1
    assert not list(tmp_path.iterdir())
