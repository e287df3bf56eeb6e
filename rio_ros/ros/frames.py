"""The transform tree: where the IMU is mounted, and whether the published frame has a parent already."""

import time
from collections import deque

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.data.transform_tree import TransformTree
from rio_ros.ros.base_motion import Motion, Transform, parse_mounting
from rio_ros.ros.messages import encode_transform, stamp_of
from rio_ros.ros.polled_subscription import PolledSubscription
from rio_ros.ros.settings import NodeSettings

STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # as tf2's listener
WATCH_QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
RIVAL_MEMORY_S = 5.0  # another broadcaster counts as gone after this much silence


class Frames:
    """Names the published frame, finds the mounting, and broadcasts on /tf unless that would give two parents."""

    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._settings = settings
        self._given = parse_mounting(settings.mounting) if settings.mounting else None
        self._static = PolledSubscription(node, TFMessage, "/tf_static", STATIC_QOS)
        self._tree = TransformTree()
        self._imu_frame = ""
        self._mounting: Transform | None = None
        self._sent: deque[tuple[int, int, float]] = deque(maxlen=10 * WATCH_QOS.depth)
        self._rival, self._rival_seen = "", -np.inf
        if settings.publish_tf:
            self._publisher = node.create_publisher(TFMessage, "/tf", 100)
            self._monitor = PolledSubscription(node, TFMessage, "/tf", WATCH_QOS, raw=True)

    @property
    def child(self) -> str:
        return self._settings.base_frame or self._imu_frame

    def update(self) -> None:
        """Read what has been published on /tf_static and /tf."""
        if self._read_static():
            self._find_mounting()
        if self._settings.publish_tf and self.child:
            self._look_for_rivals()

    def mounting(self, imu_frame: str) -> Transform:
        """The IMU's pose in the published frame: the same object until /tf_static changes."""
        if imu_frame != self._imu_frame:
            self._imu_frame = imu_frame
            self._find_mounting()
            self.update()
        elif self._mounting is None:
            self.update()
        if self._mounting is None:
            raise RioError(
                f"/tf_static has no transform between {self.child!r} and the IMU's frame {imu_frame!r}. "
                "Publish one with robot_state_publisher, or set mounting, or leave base_frame empty."
            )
        return self._mounting

    def turn_to_imu(self, frame: str) -> Rotation | None:
        """From a frame's axes to the IMU's, if /tf_static says."""
        pose = self._tree.fixed_pose(frame, within=self._imu_frame)
        return pose[1] if pose else None

    def place_of(self, frame: str) -> Array | None:
        """Where a frame lies in the published one, if /tf_static or the IMU's mounting says."""
        if pose := self._tree.fixed_pose(frame, within=self.child):
            return pose[0]
        if self._mounting and (pose := self._tree.fixed_pose(frame, within=self._imu_frame)):
            return (self._mounting @ Transform(*pose)).translation
        return None

    def broadcast(self, motion: Motion) -> None:
        if self._settings.publish_tf and not self.conflict():
            self._sent.append((*stamp_of(motion.time), float(motion.pose[0])))
            self._publisher.publish(encode_transform(motion, self._settings.odom_frame, self.child))

    def _read_static(self) -> bool:
        """Whether anything has come."""
        links = [link for _, message in self._static.take() for link in message.transforms]
        for link in links:
            row = pose_row(0.0, link)
            if abs(np.dot(row[4:], row[4:]) - 1) < 0.01:  # tf2 drops the others too
                self._tree.add(link.header.frame_id, link.child_frame_id, row, static=True)
        return bool(links)

    def _find_mounting(self) -> None:
        pose = self._tree.fixed_pose(self._imu_frame, within=self.child)
        self._mounting = self._given or (Transform(*pose) if pose else None)

    def _look_for_rivals(self) -> None:
        """Read the latest of /tf for transforms to our frame that are not our own."""
        name, sent = self.child.encode(), set(self._sent)
        for _, raw in self._monitor.take():
            for link in deserialize_message(raw, TFMessage).transforms if name in raw else ():
                mark = (link.header.stamp.sec, link.header.stamp.nanosec, link.transform.translation.x)
                if link.child_frame_id.lstrip("/") == self.child and mark not in sent:
                    self._rival, self._rival_seen = link.header.frame_id, time.monotonic()

    def conflict(self) -> str:
        """Why the broadcast that was asked for is being withheld, if it is."""
        if not self._settings.publish_tf:
            return ""
        if self.child == self._settings.odom_frame:
            return f"Not broadcasting on /tf: the IMU's frame is called {self.child!r} too. Rename one of the two."
        if parent := self._tree.parents.get(self.child):
            return (
                f"Not broadcasting on /tf: {self.child!r} is fixed to {parent!r} and cannot have two parents. "
                "Set base_frame to the root of the robot's frames."
            )
        if time.monotonic() - self._rival_seen < RIVAL_MEMORY_S:
            return (
                f"Not broadcasting on /tf: another node broadcasts {self._rival!r} to {self.child!r}. "
                "Turn publish_tf off in one of the two."
            )
        return ""
