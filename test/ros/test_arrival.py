"""Arrival times where the middleware gives the time of the take instead, as Cyclone DDS does."""

import time

import numpy as np
import pytest

from rio_ros.ros.arrival import ArrivalClock

MS = 10**6


@pytest.mark.parametrize("ahead_ms", [0, 30, -30, 3_600_000, -3_600_000])
def test_a_backlog_keeps_its_spacing_and_age_whatever_the_publishers_clock(ahead_ms):
    arrivals = np.arange(1, 6000, 5) * MS
    polls = np.r_[np.arange(0, 2000, 7), np.arange(4000, 6100, 7)] * MS  # with a stall of 2 s
    clock, waiting, found = ArrivalClock(0), arrivals.tolist(), []
    for now in polls.tolist():
        while waiting and waiting[0] <= now:
            found.append(clock.arrival(waiting.pop(0) + ahead_ms * MS, now))
        clock.saw_empty(now)
    assert np.abs(found - arrivals)[20:].max() <= MS


def test_a_step_of_the_publishers_clock_does_not_reach_the_arrivals():
    clock = ArrivalClock(0)
    for now in range(10 * MS, 1000 * MS, 10 * MS):
        assert abs(clock.arrival(now - (now > 500 * MS) * 60_000 * MS, now) - now) <= 10 * MS
        clock.saw_empty(now)


def test_on_cyclone_a_subscription_goes_by_the_send_times(graph, monkeypatch):
    from ros_graph import RELIABLE
    from std_msgs.msg import Empty

    from rio_ros.ros import polled_subscription

    monkeypatch.setattr(polled_subscription, "get_rmw_implementation_identifier", lambda: "rmw_cyclonedds_cpp")
    subscription = polled_subscription.PolledSubscription(graph.node, Empty, "arrivals", RELIABLE)
    sent = [time.time_ns() + number for number in range(3)]
    queue = iter([(Empty(), {"source_timestamp": ns, "received_timestamp": ns + 2000 * MS}) for ns in sent])

    class Cyclone:
        def take_message(self, *_):
            return next(queue, None)

    monkeypatch.setattr(subscription, "_handle", Cyclone())
    assert [arrival for arrival, _ in subscription.take()] == sent
