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
from rio_ros.ros.flow_control import BURST, IN_TRANSIT, FlowControl
from rio_ros.ros.frames import STATIC_QOS
from rio_ros.ros.messages import encode_clock, encode_imu
from rio_ros.ros.parameters import declare, on_change
from rio_ros.ros.polled_subscription import serve_ready
from rio_ros.ros.recorder import Recorder
from rio_ros.ros.settings import REPLAY_SWITCHABLE, ReplaySettings

LONGEST_GAP_S = 1.0  # longer gaps keep their stamps but are not waited out
CLOCK_PERIOD_S = 0.01  # of recorded time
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
        self._stream = stream_recording(self.path, **self.settings.reading())
        next(iter(self._stream))  # refuses an unreadable recording before anything is written
        self._frame, static = read_frames(self.path, self.settings.topic or None)
        self._seek_s: float | None = self.settings.start
        self._imu = self.create_publisher(Imu, "imu/data", IN_TRANSIT)
        self._clock_topic = self.create_publisher(Clock, "/clock", IN_TRANSIT)
        if static.transforms:
            self.create_publisher(TFMessage, "/tf_static", STATIC_QOS).publish(static)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        self._served = 0.0
        self._sent = 0  # messages, on both topics
        on_change(self, self.settings, self._change)

    def play(self, recorder: Recorder) -> None:
        self.get_logger().info(f"Waiting for the node to listen on {self._imu.topic_name}.")
        self._wait(recorder, lambda: not (self._imu.get_subscription_count() and recorder.source()))
        flow = FlowControl(self, recorder.source() or "rio")
        self._wait(recorder, lambda: not flow.is_connected())
        matched = time.monotonic() + MATCHING_S
        self._wait(recorder, lambda: time.monotonic() < matched)
        while self._running() and self._seek_s is not None:
            start_s, self._seek_s = self._seek_s, None
            self.get_logger().info(f"Playing {self.path} from {start_s:g} s.")
            self.passes += 1
            self._play_from(start_s, recorder, flow)
            if self.settings.loop and self._seek_s is None:
                self._seek_s = 0.0

    def _play_from(self, start_s: float, recorder: Recorder, flow: FlowControl) -> None:
        stamps: deque[float] = deque(maxlen=IN_TRANSIT)  # one for each of the latest messages
        due, clock_s = time.monotonic(), -np.inf

        def is_paused() -> bool:
            return self._seek_s is None and self.settings.paused

        def node_is_behind() -> bool:
            answered = len(stamps) == IN_TRANSIT and stamps[0] <= recorder.stamp <= stamps[-1]
            return not (answered or flow.may_send(self._sent)) and flow.is_connected()

        def is_early(due: float) -> bool:
            return time.monotonic() < due - 0.001 or node_is_behind()

        for count, (interval_s, received_s, stamp, message) in enumerate(self._messages(start_s)):
            due += interval_s / self.settings.rate
            if count % BURST == 0 or due > time.monotonic():
                self._wait(recorder, partial(is_early, due))
                if is_paused():
                    self._wait(recorder, is_paused)
                    due = time.monotonic()
                if self._seek_s is not None or not self._running():
                    return
            ticks = abs(received_s - clock_s) >= CLOCK_PERIOD_S
            if ticks:
                clock_s = received_s
                self._clock_topic.publish(encode_clock(clock_s))
            self._imu.publish(message)
            stamps.extend([stamp] * (1 + ticks))
            self._sent += 1 + ticks
        if not stamps:
            self.get_logger().warning(f"The recording ends before {start_s:g} s. Set start lower.")
            return
        recorder.expect()
        self._wait(recorder, lambda: recorder.stamp < stamps[-1] - 3 * STEP_S and recorder.quiet_s() < PATIENCE_S)
        self._wait(recorder, lambda: recorder.quiet_s() < 10 * STEP_S)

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
