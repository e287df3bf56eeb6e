"""Position fixes in, and the pose in the map frame out."""

import math
import time
from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.fixes import Localizer
from rio_ros.core.fixes.trail import KEPT_S
from rio_ros.core.report import Report
from rio_ros.core.rotations import heading_of
from rio_ros.core.states import STATE
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.ros.base_motion import Motion
from rio_ros.ros.diagnostics import LINGER_S, OK, WARN, Finding, counted
from rio_ros.ros.frames import Frames
from rio_ros.ros.messages import encode_odometry
from rio_ros.ros.outputs import DEPTH
from rio_ros.ros.settings import NodeSettings

FIX_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class MapOutput:
    """Until the first fix it only remembers the recent states, which a late fix needs."""

    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._frame, self._report = settings.map_frame, Report()
        self._localizer = Localizer(self._report)
        self._unplaced: deque[tuple[np.void, Motion]] = deque(maxlen=KEPT_S * STEP_RATE)
        self._latest: float | None = None  # the stamp of the latest state
        self._count, self._seen, self._warning, self._warned = 0, self._report.counts.copy(), "", -math.inf
        self._publisher = node.create_publisher(Odometry, "rio/odom_map", DEPTH)
        self._tf: Frames | None = None
        if settings.publish_map_tf:  # the same link as from odom to the base, one level up
            above, below = settings.map_frame, settings.odom_frame
            self._tf = Frames(node, NodeSettings(odom_frame=above, base_frame=below, map_frame=above, publish_tf=True))
        # RViz stamps a click by its own clock, and means the present.
        for topic, stamped in (("rio/fix", True), ("initialpose", False)):
            node.create_subscription(PoseWithCovarianceStamped, topic, partial(self._take, stamped=stamped), FIX_QOS)

    def publish(self, states: Array, motions: list[Motion], child: str) -> None:
        self._unplaced.extend(zip(states, motions, strict=True))
        self._latest = motions[-1].time
        if not self._count:
            return
        of_base = np.array([state for state, _ in self._unplaced], STATE)
        poses = np.array([motion.pose for _, motion in self._unplaced])
        of_base["position"], of_base["orientation"] = poses[:, :3], poses[:, 3:]
        self._unplaced.clear()
        in_odom = {motion.time: motion for motion in motions}
        for state in self._localizer.push(of_base):
            if motion := in_odom.get(state["time"]):
                self._publisher.publish(encode_odometry(_in_map(motion, state), self._frame, child))
        if self._tf and (link := self._localizer.map_to_odom):
            pose = np.array([*link.translation, 0, 0, math.sin(link.yaw / 2), math.cos(link.yaw / 2)])
            self._tf.broadcast(replace(motions[-1], pose=pose))

    def finding(self) -> Finding | None:
        """Once a second. None until a fix has come."""
        if self._tf:
            self._tf.update()
        report, now = self._report, time.monotonic()
        if not (self._count or report.counts):
            return None
        for kind in report.counts - self._seen:
            if report.notices[kind].warning:
                self._warning, self._warned = report.notices[kind].message, now
        self._seen = report.counts.copy()
        values: dict[str, object] = {"fixes": self._count, "waiting": self._localizer.waiting, **counted(report)}
        if now - self._warned < LINGER_S:
            return Finding(WARN, self._warning, values)
        if self._tf and (conflict := self._tf.conflict()):
            return Finding(WARN, conflict.replace("publish_tf", "publish_map_tf"), values)
        if self._localizer.map_to_odom:
            return Finding(OK, "Placed on the map.", values)
        return Finding(WARN, "No fix has placed this track yet. Send one that is stamped on the IMU's clock.", values)

    def _take(self, message: PoseWithCovarianceStamped, stamped: bool) -> None:
        stamp, *pose = pose_row(0.0, message)
        if (frame := message.header.frame_id.lstrip("/")) != self._frame:
            advice = f"Send fixes in {self._frame!r}, which for RViz is its fixed frame, or set map_frame."
            self._report.say("fix_frame", f"A position fix in the frame {frame!r} was rejected. {advice}", warning=True)
            return
        if not (stamped and stamp):
            if self._latest is None:
                self._report.say("fix_first", "A fix came before any odometry. Send it again.", warning=True)
                return
            stamp = self._latest
        covariance = np.reshape(message.pose.covariance, (6, 6))
        # A yaw with no variance was not filled in.
        yaw = heading_of(np.array(pose[3:])) if covariance[5, 5] > 0 else None
        self._localizer.fix(stamp, pose[:3], covariance[:3, :3], yaw, None if yaw is None else covariance[5, 5])
        self._count += 1


def _in_map(motion: Motion, state: np.void) -> Motion:
    covariance = np.diag([0, 0, 0, *state["orientation_variance"]])
    covariance[:3, :3] = state["position_covariance"]
    return replace(motion, pose=np.concatenate([state["position"], state["orientation"]]), pose_covariance=covariance)
