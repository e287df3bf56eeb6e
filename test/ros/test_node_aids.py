"""The node with a teacher, and with position fixes."""

from dataclasses import replace

import numpy as np
import pytest
from odometry_columns import offline, positions, stamps

from rio_ros import Odometer
from rio_ros.core.errors import RioError
from rio_ros.core.rotations import planar
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.model_files import load_model
from rio_ros.data.recording import Recording, Reference
from rio_ros.learning.teaching.offline import teach
from rio_ros.ros.base_motion import Motion
from rio_ros.ros.settings import NodeSettings

EPOCH = 1e9


def test_the_node_learns_as_offline_names_a_failure_and_keeps_the_model(start, model, tmp_path):
    from nav_msgs.msg import Odometry
    from ros_graph import RELIABLE
    from std_srvs.srv import Trigger

    from rio_ros.ros.messages import encode_odometry

    samples, position, orientation = simulate_walk(34, 100, corners=[(6, 90), (11, -60), (17, 120), (22, 45)])
    samples, every = replace(samples, time=samples.time + EPOCH), slice(0, 2800, 10)
    poses = Reference(samples.time[every], 1.3 * position[every], orientation[every])
    odometer = Odometer(model)
    teach(odometer, Recording("walk", samples, poses))
    expected = odometer.push(samples)
    assert np.abs(expected["position"] - offline(model, samples, "causal")["position"]).max() > 0.5

    saved = tmp_path / "rig.safetensors"
    rio = start(teacher="lidar/odom", saved_model=str(saved), save_on_shutdown=True)
    teacher, blank = rio.node.create_publisher(Odometry, "lidar/odom", RELIABLE), np.zeros((6, 6))
    rio.connect()
    assert "Nothing has come" in rio.status("teacher").message
    assert not rio.call(Trigger, "rio/save_model", Trigger.Request()).success
    for stamp, pose in zip(poses.time, np.hstack([poses.position, poses.orientation]), strict=True):
        teacher.publish(encode_odometry(Motion(stamp, 0, pose, blank, blank[0], blank), "world", "lidar"))
    rio.status("teacher")  # the poses have left the transport's queue
    np.testing.assert_allclose(positions(rio.send(samples, answers=len(expected))), expected["position"], atol=0.05)
    assert rio.status("teacher", lambda status: "went silent" in status.message).level == "WARN"

    assert rio.call(Trigger, "rio/save_model", Trigger.Request()).success
    assert load_model(saved).history["taught_s"] > 15
    saved.unlink()
    assert rio.process.stop() == 0
    again = start(saved_model=str(saved))
    expected = offline(load_model(saved), samples[:1000], "causal")
    messages = again.send(samples[:1000], answers=len(expected))
    np.testing.assert_allclose(positions(messages), expected["position"], atol=0.01)


def test_fixes_place_the_base_on_the_map_and_leave_odom_alone(start, model, walk):
    from geometry_msgs.msg import PoseWithCovarianceStamped
    from nav_msgs.msg import Odometry
    from tf2_msgs.msg import TFMessage

    from rio_ros.ros.messages import stamp_of

    samples = replace(walk, time=walk.time + EPOCH)[:2400]
    counts = [len(offline(model, samples[:end])) for end in (1200, 1800, 2400)]
    rio = start(adaptation="off", base_frame="cart", mounting="1 0 0 0 0 1", odom_frame="own", publish_map_tf=True)
    in_map, tf = rio.listen(Odometry, "rio/odom_map"), rio.listen(TFMessage, "/tf")
    topics = {
        topic: rio.node.create_publisher(PoseWithCovarianceStamped, topic, 9) for topic in ("initialpose", "rio/fix")
    }

    def send_fix(topic, x, time, frame="map"):
        fix = PoseWithCovarianceStamped()
        fix.header.frame_id, (fix.header.stamp.sec, fix.header.stamp.nanosec) = frame, stamp_of(time)
        fix.pose.pose.position.x, fix.pose.covariance = x, np.diag([0.25, 0.25, 0, 0, 0, 0.07]).ravel()
        topics[topic].publish(fix)

    clicked = rio.send(samples[:1200], answers=counts[0])[-1]
    send_fix("rio/fix", 7.0, EPOCH + 5, frame="utm")
    rio.status("fixes", lambda status: "'utm' was rejected" in status.message)
    send_fix("initialpose", 100.0, 5.0)
    rio.status("fixes", lambda status: status.values["fixes"] == "1")
    rio.send(samples[1200:1800], answers=counts[1] - counts[0])
    send_fix("rio/fix", -400.0, EPOCH + 8)
    rio.status("fixes", lambda status: status.values["fixes"] == "2")
    rio.send(samples[1800:], answers=counts[2] - counts[1])
    assert rio.status("fixes", lambda status: "too far" in status.message).level == "WARN"

    rio.wait(lambda: len(in_map) == counts[2] - counts[0])
    odom, placed = planar(positions(rio.odometry)), planar(positions(in_map))
    assert np.abs(np.diff(odom)).max() < 0.15
    assert (in_map[-1].header.frame_id, in_map[-1].child_frame_id) == ("map", "cart")
    assert stamps(in_map)[-1] == stamps(rio.odometry)[-1]
    q = clicked.pose.pose.orientation
    turn = np.exp(-1j * np.arctan2(2 * (q.x * q.y + q.z * q.w), 1 - 2 * (q.y**2 + q.z**2)))
    np.testing.assert_allclose(placed, 100 + turn * (odom[counts[0] :] - odom[counts[0] - 1]), atol=0.01)
    link = [link for message in tf for link in message.transforms if link.child_frame_id == "own"][-1]
    shift, q = link.transform.translation, link.transform.rotation
    assert link.header.frame_id == "map"
    assert shift.x + 1j * shift.y + (q.w + 1j * q.z) ** 2 * odom[-1] == pytest.approx(placed[-1], abs=1e-6)


def test_the_node_refuses_to_teach_itself(start):
    rio = start(teacher="rio/odom")
    assert rio.process.popen.wait(60) == 1
    assert "its own teacher" in rio.process.output


@pytest.mark.parametrize(
    "values", [{"save_on_shutdown": True}, {"map_frame": ""}, {"map_frame": "odom", "publish_map_tf": True}]
)
def test_settings_that_cannot_work_are_refused(values):
    with pytest.raises(RioError, match=r"saved_model|map_frame"):
        NodeSettings(**values)
