"""Our side of the bond by which Nav2's lifecycle manager watches a node."""

from uuid import uuid4

from bond.msg import Status
from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.node import Node

PERIOD_S, TIMEOUT_S = 0.25, 4.0  # as Nav2's own nodes


class Heartbeat:
    """Beats from the node's loop, so that a hung node falls silent. bondpy would beat on from its thread."""

    def __init__(self, node: Node) -> None:
        self._clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._status = Status(id=node.get_name(), heartbeat_timeout=TIMEOUT_S, heartbeat_period=PERIOD_S)
        self._publisher = node.create_publisher(Status, "bond", 5)
        self._timer = node.create_timer(PERIOD_S, self._beat, clock=self._clock, autostart=False)

    def start(self) -> None:
        self._status.instance_id, self._status.active = str(uuid4()), True
        self._timer.reset()
        self._beat()

    def stop(self) -> None:
        if self._status.active:
            self._status.active = False
            self._timer.cancel()
            self._beat()

    def _beat(self) -> None:
        self._status.header.stamp = self._clock.now().to_msg()
        self._publisher.publish(self._status)
