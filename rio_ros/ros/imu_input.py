"""The IMU topic: messages are stored as bytes, and decoded together once there are enough for a step."""

import time
from collections import deque
from functools import cached_property

from rclpy.event_handler import QoSMessageLostInfo, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu

from rio_ros.core.arrays import STEP_S
from rio_ros.core.samples import Samples
from rio_ros.ros.messages import decode_imu, frame_of, nanoseconds_of
from rio_ros.ros.polled_subscription import PolledSubscription

# Best effort hears every kind of publisher. The depth is Fast DDS's limit: 25 s at 200 Hz. The queue fills only
# while the middleware's own thread runs, so a stop of the whole process still loses messages. Those are counted.
IMU_QOS = QoSProfile(depth=5000, reliability=ReliabilityPolicy.BEST_EFFORT)
LARGEST_BATCH = 500  # messages, so that services are answered during a backlog
NAP_SHARE = 0.7  # of the expected wait; the rest allows for drivers that send in bursts
SHORTEST_NAP_S = 0.001
UNNAMED_FRAME = "imu_link"  # REP 145's default


class ImuInput:
    def __init__(self, node: Node) -> None:
        self._node = node
        events = SubscriptionEventCallbacks(message_lost=self._count_lost)
        self._subscription = PolledSubscription(node, Imu, "imu/data", IMU_QOS, raw=True, events=events)
        self._ticks: deque[tuple[int, bytes]] = deque(maxlen=IMU_QOS.depth)
        self._sim_time_ns = 0
        self._stored: list[tuple[int, bytes]] = []
        self._period_s = 0.0  # between arrivals
        self.topic = self._subscription.topic
        self.frame = ""  # of the latest batch
        self.arrival_ns = 0  # system time at which the latest batch was complete
        self.count = 0
        self.lost = 0  # messages that were published but never arrived
        if self.on_sim_time:
            self._clock.take()  # subscribes now, so that the first messages have a time too

    @property
    def on_sim_time(self) -> bool:
        return bool(self._node.get_parameter("use_sim_time").value)

    @cached_property
    def _clock(self) -> PolledSubscription:
        return PolledSubscription(self._node, Clock, "/clock", IMU_QOS, raw=True)

    def collect(self, wanted: int, patience_s: float) -> Samples | None:
        """Return the next `wanted` samples or more as soon as they are here, or fewer when patience runs out."""
        deadline = time.monotonic() + patience_s
        napped = False
        while True:
            taken = self._subscription.take(LARGEST_BATCH)
            self._stored += taken
            missing, left_s = min(wanted, LARGEST_BATCH) - len(self._stored), deadline - time.monotonic()
            if missing <= 0 or left_s <= 0:
                return self._decode() if self._stored else None
            # Waking costs more than taking, so sleep through the messages that cannot complete the step.
            nap_s = NAP_SHARE * min((missing - 1) * self._period_s, STEP_S)
            napped = nap_s > SHORTEST_NAP_S and (bool(taken) or not napped)
            if napped:
                time.sleep(nap_s)
            else:
                self._subscription.wait(left_s)

    def _count_lost(self, event: QoSMessageLostInfo) -> None:
        self.lost = event.total_count

    def _decode(self) -> Samples:
        messages, self._stored = self._stored, []
        arrival_ns, latest = messages[-1]
        self._period_s = (arrival_ns - self.arrival_ns) * 1e-9 / len(messages)
        self.arrival_ns = arrival_ns
        self.count += len(messages)
        self.frame = frame_of(latest).lstrip("/") or UNNAMED_FRAME
        return decode_imu(self._by_sim_time(messages) if self.on_sim_time else messages)

    def _by_sim_time(self, messages: list[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
        """Replace each arrival by what /clock read then. The node's own clock is updated too seldom for that."""
        self._ticks += self._clock.take()
        received = []
        for arrival_ns, message in messages:
            while self._ticks and self._ticks[0][0] <= arrival_ns:
                self._sim_time_ns = nanoseconds_of(self._ticks.popleft()[1])
            received.append((self._sim_time_ns, message))
        return received
