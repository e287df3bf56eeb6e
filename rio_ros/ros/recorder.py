"""Records the node's odometry and diagnostics as a ROS 2 bag."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from rio_ros.ros.messages import nanoseconds_of
from rio_ros.ros.polled_subscription import PolledSubscription

RECORDING_QOS = QoSProfile(depth=5000)


class Recorder:
    def __init__(self, node: Node, writer: Writer) -> None:
        self._node, self._writer = node, writer
        self._odometry = PolledSubscription(node, Odometry, "rio/odom", RECORDING_QOS, raw=True)
        self._diagnostics = PolledSubscription(node, DiagnosticArray, "/diagnostics", RECORDING_QOS, raw=True)
        types = get_typestore(Stores.ROS2_HUMBLE)
        self._odometry_topic = writer.add_connection(self._odometry.topic, "nav_msgs/msg/Odometry", typestore=types)
        self._diagnostics_topic = writer.add_connection(
            self._diagnostics.topic, "diagnostic_msgs/msg/DiagnosticArray", typestore=types
        )
        self._heard = time.monotonic()
        self.stamp = -math.inf  # of the latest odometry, s
        self.count = 0

    def source(self) -> str | None:
        """The full name of the node that publishes the odometry, once that is known."""
        for publisher in self._node.get_publishers_info_by_topic(self._odometry.topic):
            if (publisher.node_name, publisher.node_namespace) in self._node.get_node_names_and_namespaces():
                return f"{publisher.node_namespace.rstrip('/')}/{publisher.node_name}"
        return None

    def expect(self) -> None:
        """Count the quiet from now."""
        self._heard = time.monotonic()

    def quiet_s(self) -> float:
        return time.monotonic() - self._heard

    def record(self) -> None:
        for _, message in self._odometry.take():
            stamp_ns = nanoseconds_of(message)
            self._writer.write(self._odometry_topic, max(0, stamp_ns), message)
            self.stamp, self._heard = stamp_ns * 1e-9, time.monotonic()
            self.count += 1
        for _, message in self._diagnostics.take():
            if (stamp_ns := nanoseconds_of(message)) > 0:  # zero until /clock starts
                self._writer.write(self._diagnostics_topic, stamp_ns, message)
