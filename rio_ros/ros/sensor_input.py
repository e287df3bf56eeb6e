"""The topic of a sensor beside the IMU into the odometer, and how that is going."""

from importlib import import_module

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node

from rio_ros.core.errors import RioError
from rio_ros.core.odometer import Odometer
from rio_ros.core.report import Notice
from rio_ros.data.side_sensors import SIDE_SENSORS, topic_rank
from rio_ros.ros.diagnostics import OK, WARN, Diagnostics, Finding
from rio_ros.ros.frames import Frames
from rio_ros.ros.imu_input import IMU_QOS, ImuInput
from rio_ros.ros.polled_subscription import PolledSubscription


def published_topics(node: Node, sensor: str) -> dict[str, str]:
    """Those of a type that this sensor may have, each with that type."""
    return {
        topic: publisher.topic_type
        for topic, kinds in node.get_topic_names_and_types()
        if set(kinds) & set(SIDE_SENSORS[sensor].types)
        for publisher in node.get_publishers_info_by_topic(topic)
        if publisher.topic_type in SIDE_SENSORS[sensor].types
    }


def likely_topics(node: Node, sensor: str) -> list[str]:
    """What "auto" chooses among: the best in the node's namespace, so that it never follows another robot's."""
    within = node.get_namespace().rstrip("/") + "/"
    ranks = {topic: topic_rank(topic) for topic in published_topics(node, sensor) if topic.startswith(within)}
    lowest = min((rank for rank in ranks.values() if rank is not None), default=0)
    return sorted(topic for topic, rank in ranks.items() if rank == lowest)


class SensorInput:
    """It subscribes once the topic has a publisher, which shows its type."""

    def __init__(self, node: Node, odometer: Odometer, sensor: str, topic: str) -> None:
        try:
            self._topic = "" if topic == "auto" else node.resolve_topic_name(topic)
        except (InvalidTopicNameException, RuntimeError, ValueError) as error:
            raise RioError(f"{sensor} cannot be {topic!r}. Give the name of a topic, or auto.") from error
        if self._topic in map(node.resolve_topic_name, ("rio/odom", "rio/odom_map", "rio/twist")):
            raise RioError(f"{sensor} cannot be the node's own output. Give the driver's topic.")
        odometer.observe(sensor, [], [])
        self._node, self._sensor, self.name = node, odometer.sensors[sensor], sensor
        self._subscription: PolledSubscription | None = None
        self._candidates: list[str] = []
        self._unlinked = ""

    def discover(self) -> None:
        if self._subscription:
            return
        self._candidates = [self._topic] if self._topic else likely_topics(self._node, self.name)
        if len(self._candidates) == 1 and (kind := published_topics(self._node, self.name).get(self._candidates[0])):
            module, _, name = kind.replace("/", ".").rpartition(".")
            self._topic = self._candidates[0]
            self._subscription = PolledSubscription(
                self._node, getattr(import_module(module), name), self._topic, IMU_QOS
            )

    def collect(self, imu: ImuInput, frames: Frames) -> None:
        if not (self._subscription and (messages := self._subscription.take())):
            return
        now_s = self._node.get_clock().now().nanoseconds / 1e9
        readings = SIDE_SENSORS[self.name].readings(((now_s, message) for _, message in messages), self._topic)
        values = readings.values
        if self.name == "magnetometer" and readings.frame not in ("", imu.frame):
            turn = frames.turn_to_imu(readings.frame)
            values, self._unlinked = (turn.apply(values), "") if turn is not None else (values, readings.frame)
        self._sensor.observe(readings.time, values)

    def finding(self, diagnostics: Diagnostics) -> Finding:
        values: dict[str, object] = {"topic": self._topic, "readings": self._sensor.count}
        values |= diagnostics.notices_of(self.name)
        if len(self._candidates) > 1:
            return Finding(WARN, f"Set {self.name} to one of {', '.join(self._candidates)}, in place of auto.", values)
        if not self._sensor.count:
            kinds = " or ".join(kind.rpartition("/")[2] for kind in SIDE_SENSORS[self.name].types)
            message = f"Nothing has come from the {self.name}. Check that {self._topic or 'a topic'} carries {kinds}."
            return Finding(WARN, message, values)
        trouble: Notice | None = self._sensor.trouble or diagnostics.recent_warning(self.name)
        if trouble:
            return Finding(WARN if trouble.warning else OK, trouble.message, values)
        axes = f" /tf_static does not link {self._unlinked} to the IMU, so it is taken to have the same axes."
        return Finding(OK, "Receiving." + axes * bool(self._unlinked), values)
