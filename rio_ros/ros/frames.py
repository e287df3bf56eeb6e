"""The transform tree: where the IMU is mounted, and whether the published frame has a parent already."""

import time
from collections import deque

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from rio_ros.core.errors import RioError
from rio_ros.ros.base_motion import IDENTITY, Motion, Transform, parse_mounting
from rio_ros.ros.messages import encode_transform, stamp_of
from rio_ros.ros.polled_subscription import PolledSubscription
from rio_ros.ros.settings import NodeSettings

STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # as tf2's listener
WATCH_QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
RIVAL_MEMORY_S = 5.0  # another broadcaster counts as gone after this much silence


class StaticTree:
    """What has been published on /tf_static."""

    def __init__(self, node: Node) -> None:
        self._subscription = PolledSubscription(node, TFMessage, "/tf_static", STATIC_QOS)
        self._links: dict[str, tuple[str, Transform]] = {}  # child: its parent and its pose there

    def update(self) -> None:
        for link in (link for _, message in self._subscription.take() for link in message.transforms):
            t, q = link.transform.translation, link.transform.rotation
            translation, rotation = np.array([t.x, t.y, t.z]), np.array([q.x, q.y, q.z, q.w])
            if np.isfinite(translation).all() and abs(rotation @ rotation - 1) < 0.01:  # tf2 drops the others too
                pose = Transform(translation, Rotation.from_quat(rotation))
                self._links[link.child_frame_id.lstrip("/")] = (link.header.frame_id.lstrip("/"), pose)

    def parent(self, frame: str) -> str | None:
        return self._links[frame][0] if frame in self._links else None

    def pose(self, frame: str, within: str) -> Transform | None:
        """One frame's pose in another, through their nearest common ancestor."""
        others = self._ancestors(within)
        shared = (others[name].inverse() @ pose for name, pose in self._ancestors(frame).items() if name in others)
        return next(shared, None)

    def _ancestors(self, frame: str) -> dict[str, Transform]:
        """The frame's pose in itself and in each ancestor, nearest first."""
        poses = {frame: IDENTITY}
        while frame in self._links and self._links[frame][0] not in poses:
            parent, link = self._links[frame]
            poses[parent] = link @ poses[frame]
            frame = parent
        return poses


class Frames:
    """Names the published frame, finds the mounting, and broadcasts on /tf unless that would give two parents."""

    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._settings = settings
        self._given = parse_mounting(settings.mounting) if settings.mounting else None
        self._tree = StaticTree(node)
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
        self._tree.update()
        if self._imu_frame:
            self._mounting = self._given or self._tree.pose(self._imu_frame, within=self.child)
        if self._settings.publish_tf and self.child:
            self._look_for_rivals()

    def mounting(self, imu_frame: str) -> Transform:
        """The IMU's pose in the published frame: the same object until the next update."""
        if self._mounting is None or imu_frame != self._imu_frame:
            self._imu_frame = imu_frame
            self.update()
        if self._mounting is None:
            raise RioError(
                f"/tf_static has no transform between {self.child!r} and the IMU's frame {imu_frame!r}. "
                "Publish one with robot_state_publisher, or set mounting, or leave base_frame empty."
            )
        return self._mounting

    def broadcast(self, motion: Motion) -> None:
        if self._settings.publish_tf and not self.conflict():
            self._sent.append((*stamp_of(motion.time), float(motion.pose[0])))
            self._publisher.publish(encode_transform(motion, self._settings.odom_frame, self.child))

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
        if parent := self._tree.parent(self.child):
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
