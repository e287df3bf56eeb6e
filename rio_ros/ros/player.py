"""A node that plays any readable recording as `imu/data` on simulated time."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from tf2_msgs.msg import TFMessage

from rio_ros.core.arrays import STEP_S
from rio_ros.core.errors import RioError
from rio_ros.data.readers import stream_recording
from rio_ros.ros.bag_frames import read_frames
from rio_ros.ros.frames import STATIC_QOS
from rio_ros.ros.imu_input import IMU_QOS
from rio_ros.ros.messages import encode_clock, encode_imu
from rio_ros.ros.parameters import declare, on_change
from rio_ros.ros.polled_subscription import serve_ready
from rio_ros.ros.recorder import Recorder
from rio_ros.ros.settings import REPLAY_SWITCHABLE, ReplaySettings

LONGEST_GAP_S = 1.0  # longer gaps keep their stamps but are not waited out
CLOCK_PERIOD_S = 0.01  # of recorded time
BURST = 100  # messages sent without a pause
# The node's best-effort subscription cannot slow us, so its odometry does: briefly once Fast DDS's shared-memory
# queue of 512 messages might fill, and for as long as it takes before the node's own queue does.
MOST_IN_TRANSIT, TRANSIT_S = 250, 0.04
MOST_UNANSWERED = IMU_QOS.depth // 2
PATIENCE_S = 5.0  # for odometry, before the node is taken to have none to give
MATCHING_S = 1.0  # for the other side of a connection that this side has seen


class Player(Node):
    def __init__(self, running: Callable[[], bool]) -> None:
        super().__init__("rio_player")
        self.settings = declare(self, ReplaySettings, REPLAY_SWITCHABLE)
        if not self.settings.bag:
            raise RioError("There is nothing to play. Set bag to a recording.")
        self.path = Path(self.settings.bag).expanduser()
        self.passes = 0  # each seek and each loop begins one
        self._running = running
        self._stream = stream_recording(self.path, topic=self.settings.topic or None)
        next(iter(self._stream))  # refuses an unreadable recording before anything is written
        self._frame, static = read_frames(self.path, self.settings.topic or None)
        self._seek_s: float | None = self.settings.start
        self._imu = self.create_publisher(Imu, "imu/data", BURST)
        self._clock_topic = self.create_publisher(Clock, "/clock", BURST)
        if static.transforms:
            self.create_publisher(TFMessage, "/tf_static", STATIC_QOS).publish(static)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        self._served = 0.0
        on_change(self, self.settings, self._change)

    def play(self, recorder: Recorder) -> None:
        self.get_logger().info(f"Waiting for the node to listen on {self._imu.topic_name}.")
        self._wait(recorder, lambda: not (self._imu.get_subscription_count() and recorder.is_connected()))
        matched = time.monotonic() + MATCHING_S
        self._wait(recorder, lambda: time.monotonic() < matched)
        while self._running() and self._seek_s is not None:
            start_s, self._seek_s = self._seek_s, None
            self.get_logger().info(f"Playing {self.path} from {start_s:g} s.")
            self.passes += 1
            self._play_from(start_s, recorder)
            if self.settings.loop and self._seek_s is None:
                self._seek_s = 0.0

    def _play_from(self, start_s: float, recorder: Recorder) -> None:
        stamps: deque[float] = deque(maxlen=MOST_UNANSWERED)
        due, clock_s = time.monotonic(), -np.inf
        recorder.expect()

        def node_is_behind(stamp: float) -> bool:
            return not stamp < recorder.stamp + 3 * STEP_S and recorder.quiet_s() < PATIENCE_S

        def must_hold() -> bool:
            full = len(stamps) == MOST_UNANSWERED and node_is_behind(stamps[0])
            return self._seek_s is None and (self.settings.paused or full)

        def is_early(due: float, transit_ends: float) -> bool:
            in_transit = len(stamps) >= MOST_IN_TRANSIT and node_is_behind(stamps[-MOST_IN_TRANSIT])
            return time.monotonic() < max(due - 0.001, transit_ends if in_transit else 0)

        for count, (interval_s, received_s, stamp, message) in enumerate(self._messages(start_s)):
            due += interval_s / self.settings.rate
            if count % BURST == 0 or due > time.monotonic():
                self._wait(recorder, partial(is_early, due, 0 if count % BURST else time.monotonic() + TRANSIT_S))
                if must_hold():
                    self._wait(recorder, must_hold)
                    due = time.monotonic()
                if self._seek_s is not None or not self._running():
                    return
            if abs(received_s - clock_s) >= CLOCK_PERIOD_S:
                clock_s = received_s
                self._clock_topic.publish(encode_clock(clock_s))
            self._imu.publish(message)
            stamps.append(stamp)
        if not stamps:
            self.get_logger().warning(f"The recording ends before {start_s:g} s. Set start lower.")
            return
        recorder.expect()
        self._wait(recorder, lambda: node_is_behind(stamps[-1]) or recorder.quiet_s() < 10 * STEP_S)

    def _messages(self, start_s: float) -> Iterator[tuple[float, float, float, bytes]]:
        """From `start_s` on: the time since the message before, the receive time, the stamp and the message."""
        previous_s, elapsed_s = np.nan, 0.0
        for chunk in self._stream:
            samples = chunk[np.isfinite(chunk.time)]  # a stamp cannot hold anything else
            if not len(samples):
                continue
            received = samples.time if samples.receive_time is None else samples.receive_time
            intervals = np.nan_to_num(np.diff(received, prepend=previous_s)).clip(0, LONGEST_GAP_S)
            elapsed = elapsed_s + intervals.cumsum()
            previous_s, elapsed_s = received[-1], elapsed[-1]
            wanted = elapsed >= start_s
            stamps = np.where(samples.time == 0, received, samples.time)
            columns = (column[wanted].tolist() for column in (intervals, received, stamps))
            yield from zip(*columns, encode_imu(samples[wanted], self._frame), strict=True)

    def _wait(self, recorder: Recorder, condition: Callable[[], bool]) -> None:
        """Record and answer requests, once and then for as long as the condition holds."""
        while True:
            time.sleep(0.002)
            recorder.record()
            if time.monotonic() - self._served >= STEP_S:
                self._served = time.monotonic()
                serve_ready(self._executor)
            if not (self._running() and condition()):
                return

    def _change(self, changes: dict[str, Any]) -> None:
        self.settings = replace(self.settings, **changes)
        self._seek_s = changes.get("start", self._seek_s)
