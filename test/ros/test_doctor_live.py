"""`rio doctor` on a live topic, as the manual shows it."""

import time

import manual
import pytest

from rio_ros.core.arrays import GRAVITY
from rio_ros.core.samples import Samples

LIVE = min(filter(manual.is_live, manual.commands(manual.RIO)), key=len)


@pytest.fixture
def publisher(graph):
    from sensor_msgs.msg import Imu

    publisher = graph.node.create_publisher(Imu, LIVE[1], 1000)
    yield publisher
    graph.node.destroy_publisher(publisher)


def test_a_live_topic_is_examined(graph, publisher, walk):
    from ros_graph import TIMEOUT_S

    from rio_ros.ros.messages import encode_imu

    doctor = graph.spawn(*LIVE, python=("-m", "rio_ros"))
    deadline = time.monotonic() + TIMEOUT_S
    while not publisher.get_subscription_count():
        assert doctor.popen.poll() is None, doctor.output
        assert time.monotonic() < deadline
        time.sleep(0.02)
    for message in encode_imu(Samples(walk.time, walk.gyro, walk.accel / GRAVITY)[:2000], "imu_link"):
        publisher.publish(message)
        time.sleep(0.001)
    assert doctor.popen.wait(TIMEOUT_S) == 0, doctor.output
    assert "200.0 Hz" in doctor.output
    assert "--accel-unit g" in doctor.output


def test_silence_is_explained(graph, publisher):
    from ros_graph import TIMEOUT_S

    doctor = graph.spawn("doctor", "/doctored/other", python=("-m", "rio_ros"))
    assert doctor.popen.wait(TIMEOUT_S) == 1
    assert "nothing publishes on /doctored/other" in doctor.output
    assert "Traceback" not in doctor.output
