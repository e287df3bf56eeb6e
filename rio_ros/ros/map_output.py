"""Position fixes in, and the pose in the map frame out."""

import math
import time
from collections import deque
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.fixes import GnssLocalizer
from rio_ros.core.fixes.gnss import parse_origin
from rio_ros.core.fixes.localizer import KEPT_S
from rio_ros.core.report import Report
from rio_ros.core.rotations import heading_of
from rio_ros.core.states import STATE
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.ros.base_motion import Motion, pose_covariance
from rio_ros.ros.diagnostics import LINGER_S, OK, WARN, Finding, counted
from rio_ros.ros.frames import Frames
from rio_ros.ros.gnss import Gnss
from rio_ros.ros.imu_input import IMU_QOS
from rio_ros.ros.messages import encode_odometry
from rio_ros.ros.outputs import DEPTH
from rio_ros.ros.polled_subscription import PolledSubscription
from rio_ros.ros.settings import NodeSettings


class MapOutput:
    """Until the first fix it only remembers the recent states, which a late fix needs."""

    def __init__(self, node: Node, settings: NodeSettings, frames: Frames) -> None:
        self._frame, self._frames, self._report = settings.map_frame, frames, Report()
        self._localizer = GnssLocalizer(self._report, parse_origin(settings.map_origin))
        self._gnss = Gnss(node, settings, self._localizer, frames)
        self._unplaced: deque[tuple[bytes, Motion]] = deque(maxlen=KEPT_S * STEP_RATE)
        self._latest: float | None = None  # the stamp of the latest state
        self._count, self._seen, self._warning, self._warned = 0, self._report.counts.copy(), "", -math.inf
        self._publisher = node.create_publisher(Odometry, "rio/odom_map", DEPTH)
        self._tf: Frames | None = None
        if settings.publish_map_tf:  # the same link as from odom to the base, one level up
            above, below = settings.map_frame, settings.odom_frame
            self._tf = Frames(node, NodeSettings(odom_frame=above, base_frame=below, map_frame=above, publish_tf=True))
        self._fixes, self._initial_poses = (
            PolledSubscription(node, PoseWithCovarianceStamped, topic, IMU_QOS) for topic in ("rio/fix", "initialpose")
        )

    def publish(self, states: Array, motions: list[Motion]) -> None:
        self._latest = motions[0].time if self._latest is None else self._latest
        self._collect()
        self._unplaced.extend(zip([state.tobytes() for state in states], motions, strict=True))
        self._latest = motions[-1].time
        if not self._count:
            return
        of_base = np.frombuffer(bytearray().join(state for state, _ in self._unplaced), STATE)
        poses = np.array([motion.pose for _, motion in self._unplaced])
        of_base["position"], of_base["orientation"] = poses[:, :3], poses[:, 3:]
        self._unplaced.clear()
        in_odom = {motion.time: motion for motion in motions}
        for state in self._localizer.push(of_base):
            if motion := in_odom.get(state["time"]):
                pose = np.concatenate([state["position"], state["orientation"]])
                in_map = replace(motion, pose=pose, pose_covariance=pose_covariance(state))
                self._publisher.publish(encode_odometry(in_map, self._frame, self._frames.child))
                self._gnss.publish(in_map)
        if self._tf and (link := self._localizer.map_to_odom):
            pose = np.array([*link.translation, 0, 0, math.sin(link.yaw / 2), math.cos(link.yaw / 2)])
            self._tf.broadcast(replace(motions[-1], pose=pose))

    def finding(self) -> Finding | None:
        """Once a second. None while no fix has come or is expected."""
        if self._tf:
            self._tf.update()
        self._collect()
        report, now, trouble = self._report, time.monotonic(), self._gnss.trouble
        if not (self._count or report.counts or trouble):
            return None
        for kind in report.counts - self._seen:
            if report.notices[kind].warning:
                self._warning, self._warned = report.notices[kind].message, now
        self._seen = report.counts.copy()
        values = {"fixes": self._count, "waiting": self._localizer.waiting, **self._gnss.values, **counted(report)}
        if now - self._warned < LINGER_S:
            return Finding(WARN, self._warning, values)
        if self._latest is None:
            return Finding(WARN, "Fixes wait for the first odometry. See the status of the input.", values)
        if trouble:
            return Finding(WARN, trouble, values)
        if self._tf and (conflict := self._tf.conflict()):
            return Finding(WARN, conflict.replace("publish_tf", "publish_map_tf"), values)
        if self._localizer.map_to_odom:
            return Finding(OK, "Placed on the map.", values)
        return Finding(WARN, "No fix has placed this track yet. Send one that is stamped on the IMU's clock.", values)

    def _collect(self) -> None:
        """Until there is odometry, fixes wait in their queues."""
        if self._latest is None:
            return
        self._count += self._gnss.collect(self._latest)
        for subscription in (self._fixes, self._initial_poses):
            for _, message in subscription.take():
                self._take(message, self._latest, initial=subscription is self._initial_poses)

    def _take(self, message: PoseWithCovarianceStamped, now: float, initial: bool) -> None:
        stamp, *pose = pose_row(now, message)
        if (frame := message.header.frame_id.lstrip("/")) != self._frame:
            advice = f"Send fixes in {self._frame!r}, which for RViz is its fixed frame, or set map_frame."
            self._report.say("fix_frame", f"A position fix in the frame {frame!r} was rejected. {advice}", warning=True)
            return
        covariance = np.reshape(message.pose.covariance, (6, 6))
        # A yaw with no variance was not filled in.
        yaw = heading_of(np.array(pose[3:])) if covariance[5, 5] > 0 else None
        stamp = now if initial else stamp  # RViz stamps a click by its own clock, and means the present
        variance = None if yaw is None else covariance[5, 5]
        self._localizer.fix(stamp, pose[:3], covariance[:3, :3], yaw, variance, obeyed=initial)
        self._count += 1
