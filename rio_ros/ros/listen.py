"""Some seconds of a live IMU topic, for `rio doctor`."""

import time

import rclpy
from rclpy.context import Context
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Imu

from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.side_sensors import SIDE_SENSORS
from rio_ros.ros.imu_input import IMU_QOS
from rio_ros.ros.messages import decode_imu
from rio_ros.ros.polled_subscription import PolledSubscription
from rio_ros.ros.sensor_input import likely_topics
from rio_ros.ros.silence import explain_silence

DISCOVERY_S = 5.0  # the longest wait for the first message
POLL_S = 0.05


def listen(topic: str, seconds: float) -> tuple[Samples, dict[str, list[str]]]:
    """The messages of `seconds` from the first that arrives, and the topics of each other sensor that is there."""
    context = Context()
    try:
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("rio_doctor", context=context, start_parameter_services=False)
    except RuntimeError as error:
        raise RioError(f"ROS could not start. Check ROS_DOMAIN_ID and RMW_IMPLEMENTATION. {error}") from error
    try:
        samples = _collect(node, topic, seconds)
        return samples, {sensor: topics for sensor in SIDE_SENSORS if (topics := likely_topics(node, sensor))}
    except InvalidTopicNameException as error:
        raise RioError(f"{topic} is neither a file nor a valid topic name. Check its spelling.") from error
    finally:
        node.destroy_node()
        context.shutdown()


def _collect(node: Node, topic: str, seconds: float) -> Samples:
    inbox = PolledSubscription(node, Imu, topic, IMU_QOS, raw=True)
    messages: list[tuple[int, bytes]] = []
    deadline = time.monotonic() + DISCOVERY_S
    while time.monotonic() < deadline:
        time.sleep(POLL_S)
        taken = inbox.take()
        if taken and not messages:
            deadline = time.monotonic() + seconds
        messages += taken
    if not messages:
        raise RioError(explain_silence(node, inbox.topic))
    return decode_imu(messages)
