"""Sending to the node faster than real time without losing messages."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameterTypes
from rclpy.node import Node
from rclpy.task import Future

# In messages. Fast DDS's shared-memory queue holds 512, and drops best-effort messages beyond that.
IN_TRANSIT, BURST = 250, 50
ASK_AGAIN_S = 2.0  # Fast DDS can lose the reply to a client that the server has not yet discovered


class FlowControl:
    """A best-effort subscriber cannot slow its publisher, so we ask the node for a sign that it has caught up.

    A request to a parameter service waits in the same transport queue as the messages before it, and the node
    takes those messages before it replies.
    """

    def __init__(self, node: Node, receiver: str) -> None:
        self._client: Any = node.create_client(GetParameterTypes, f"{receiver}/get_parameter_types")
        self._received = 0
        self._reply: Future[GetParameterTypes.Response] | None = None
        self._asked_after, self._asked_at = 0, 0.0

    def is_connected(self) -> bool:
        return bool(self._client.service_is_ready())

    def may_send(self, sent: int) -> bool:
        """Whether a burst may follow the `sent` messages so far. Serve the sender's executor between calls."""
        if self._reply is not None:
            if self._reply.done():
                self._received, self._reply = self._asked_after, None
            elif time.monotonic() - self._asked_at > ASK_AGAIN_S:
                self._client.remove_pending_request(self._reply)
                self._reply = None
        if sent - self._received <= IN_TRANSIT:
            return True
        if self._reply is None:
            self._reply = self._client.call_async(GetParameterTypes.Request())
            self._asked_after, self._asked_at = sent, time.monotonic()
        return False
