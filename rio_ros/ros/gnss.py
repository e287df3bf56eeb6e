"""A receiver's `NavSatFix` in, and our own out, which carries on where there is no reception."""

import numpy as np
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import NavSatFix, NavSatStatus

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.fixes import GnssLocalizer
from rio_ros.core.fixes.gnss import SILENT_S
from rio_ros.data.side_sensors import SIDE_SENSORS
from rio_ros.ros.base_motion import Motion
from rio_ros.ros.frames import Frames
from rio_ros.ros.imu_input import IMU_QOS
from rio_ros.ros.messages import stamp_of
from rio_ros.ros.outputs import DEPTH
from rio_ros.ros.polled_subscription import PolledSubscription
from rio_ros.ros.settings import NodeSettings

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Gnss:
    def __init__(self, node: Node, settings: NodeSettings, localizer: GnssLocalizer, frames: Frames) -> None:
        self._localizer, self._frames, self._map_frame = localizer, frames, settings.map_frame
        self._fixes = node.create_publisher(NavSatFix, "rio/gnss", DEPTH)
        self._origin = node.create_publisher(NavSatFix, "rio/map_origin", LATCHED)
        self._origin_is_stated, self._count, self._unlinked = False, 0, ""
        self._subscription = None
        if settings.gnss:
            try:
                self._subscription = PolledSubscription(node, NavSatFix, settings.gnss, IMU_QOS)
            except InvalidTopicNameException as error:
                raise RioError(f"gnss cannot be {settings.gnss!r}. Give the name of a NavSatFix topic.") from error
            if self._subscription.topic == self._fixes.topic_name:
                raise RioError("gnss cannot be the node's own output. Set it to the receiver's topic.")

    def collect(self, now: float) -> int:
        """Returns how many messages have come. `now` stands in for a stamp of zero."""
        messages = [(now, message) for _, message in self._subscription.take()] if self._subscription else []
        if messages:
            readings = SIDE_SENSORS["gnss"].readings(messages, "")
            antenna = self._frames.place_of(readings.frame)
            self._unlinked = readings.frame if antenna is None else ""
            self._localizer.observe(readings, (0, 0, 0) if antenna is None else antenna)
            self._count += len(messages)
        if self._localizer.origin and not self._origin_is_stated:
            self._origin_is_stated = True
            self._origin.publish(_message(now, self._map_frame, np.array(self._localizer.origin), np.zeros((3, 3))))
        return len(messages)

    def publish(self, in_map: Motion) -> None:
        if self._localizer.origin and self._fixes.get_subscription_count():
            place = self._localizer.geodetic(in_map.pose[:3])
            self._fixes.publish(_message(in_map.time, self._frames.child, place, in_map.pose_covariance[:3, :3]))

    @property
    def values(self) -> dict[str, object]:
        values: dict[str, object] = {"origin": self._localizer.origin} if self._localizer.origin else {}
        if self._unlinked:
            values["antenna"] = (
                f"{self._unlinked!r} is not in /tf_static, so it is taken to be at {self._frames.child}."
            )
        return values

    @property
    def trouble(self) -> str:
        if not self._subscription:
            return ""
        if not self._count:
            return f"Nothing has come from GNSS. Check that {self._subscription.topic} carries NavSatFix."
        if self._localizer.silent_s > SILENT_S:
            return f"GNSS has been silent or without a fix for {self._localizer.silent_s:.0f} s. The IMU carries on."
        return ""


def _message(time: float, frame: str, place: Array, covariance: Array) -> NavSatFix:
    latitude, longitude, altitude = place.tolist()
    message = NavSatFix(latitude=latitude, longitude=longitude, altitude=altitude)
    message.header.frame_id, (message.header.stamp.sec, message.header.stamp.nanosec) = frame, stamp_of(time)
    message.status.status = NavSatStatus.STATUS_FIX  # subscribers drop anything less
    message.position_covariance, message.position_covariance_type = covariance.ravel(), NavSatFix.COVARIANCE_TYPE_KNOWN
    return message
