"""The teacher's topic into a `Teacher`, and how that is going."""

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node

from rio_ros.core.errors import RioError
from rio_ros.core.odometer import Odometer
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.data.recording import Reference
from rio_ros.learning.teaching import Teacher
from rio_ros.ros.diagnostics import OK, WARN, Finding, counted
from rio_ros.ros.imu_input import IMU_QOS
from rio_ros.ros.polled_subscription import PolledSubscription


class TeacherInput:
    def __init__(self, node: Node, odometer: Odometer, topic: str) -> None:
        try:
            self._subscription = PolledSubscription(node, Odometry, topic, IMU_QOS)
        except InvalidTopicNameException as error:
            raise RioError(f"teacher cannot be {topic!r}. Give the name of an Odometry topic.") from error
        if self._subscription.topic in map(node.resolve_topic_name, ("rio/odom", "rio/odom_map")):
            raise RioError("The node cannot be its own teacher. Set teacher to another system's odometry.")
        self._teacher, self._count = Teacher(odometer), 0

    def collect(self) -> None:
        if poses := [pose_row(0.0, message) for _, message in self._subscription.take()]:
            table = np.array(poses)
            self._teacher.observe(Reference(table[:, 0], table[:, 1:4], table[:, 4:]))
            self._count += len(poses)

    def finding(self) -> Finding:
        teacher, learner, topic = self._teacher, self._teacher.learner, self._subscription.topic
        values: dict[str, object] = {"topic": topic, "poses": self._count, "taught (s)": round(learner.taught_s)}
        if learner.error is not None:
            values["velocity error (m/s)"] = learner.error
        values |= {"found": " ".join(learner.notes)} | counted(teacher.report)
        if not self._count:
            return Finding(WARN, f"Nothing has come from the teacher. Check that {topic} carries Odometry.", values)
        if teacher.trouble:
            return Finding(
                WARN, f"{teacher.trouble} The IMU carries on alone until it recovers. Check {topic}.", values
            )
        return Finding(OK, "Learning." if learner.learning else "Waiting for enough motion to learn from.", values)
