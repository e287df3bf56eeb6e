"""Receiving without the executor, which rebuilds its whole wait set in Python for every message."""

import time
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.executors import Executor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription
from rclpy.utilities import get_rmw_implementation_identifier

from rio_ros.ros.arrival import ArrivalClock


class _EventsOnly(ReentrantCallbackGroup):
    """Hides a subscription's messages from the executor, but not its QoS events."""

    def can_execute(self, entity: Any) -> bool:  # type: ignore[override]
        return not isinstance(entity, Subscription)


class PolledSubscription:
    """A subscription whose messages wait in the middleware's queue until they are taken."""

    def __init__(
        self,
        node: Node,
        message_type: type,
        topic: str,
        qos: QoSProfile,
        *,
        raw: bool = False,
        events: SubscriptionEventCallbacks | None = None,
    ) -> None:
        self._arrivals = ArrivalClock(time.time_ns())
        # Cyclone DDS gives the time of the take as the receive time.
        self._knows_arrivals = "cyclonedds" not in get_rmw_implementation_identifier()
        subscription = node.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=_EventsOnly(), raw=raw, event_callbacks=events
        )
        self.topic: str = subscription.topic_name
        self._handle = subscription.handle
        self._message_type = message_type
        self._raw = raw
        self._depth: int = qos.depth
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)  # type: ignore[arg-type]

    def take(self, at_most: int = 0) -> list[tuple[int, Any]]:
        """The waiting messages, oldest first, each after its arrival in ns of system time."""
        messages, began_ns = [], time.time_ns()
        for _ in range(at_most or self._depth):
            taken = self._handle.take_message(self._message_type, self._raw)
            if taken is None:
                self._arrivals.saw_empty(began_ns)
                break
            message, info = taken
            arrival_ns = info["received_timestamp"]
            if not (self._knows_arrivals and arrival_ns):  # some middlewares leave it at zero
                arrival_ns = self._arrivals.arrival(info["source_timestamp"], time.time_ns())
            messages.append((arrival_ns, message))
        return messages

    def wait(self, timeout_s: float) -> None:
        """Block until a message is waiting, or for this long."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._handle)
        self._wait_set.wait(max(0, int(timeout_s * 1e9)))


def serve_ready(executor: Executor) -> None:
    """Run every service, timer and ordinary subscription that is ready now, once each."""
    with suppress(TimeoutException):
        while True:
            task, _, _ = executor.wait_for_ready_callbacks(timeout_sec=0)
            task()
            task.result()  # raises what the callback raised
