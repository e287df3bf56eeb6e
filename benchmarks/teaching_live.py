"""The node in real time, with and without a teacher."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.publisher import Publisher

from benchmarks.node import completing_samples, publish
from benchmarks.node_process import QOS, RIO_NODE, running
from rio_ros.core.simulation import simulate_walk
from rio_ros.ros.base_motion import Motion
from rio_ros.ros.messages import encode_odometry

RATE, SAMPLES_PER_POSE = 200, 4
WARM_UP_S = 22  # learning is under way by then


def live(seconds: int) -> Iterator[list[str]]:
    corners = [(start, 80.0) for start in range(6, WARM_UP_S + seconds, 5)]
    samples, position, orientation = simulate_walk(WARM_UP_S + seconds, RATE, corners=corners)
    samples = replace(samples, time=samples.time + time.time())
    needed, blank = completing_samples(samples), np.zeros((6, 6))
    poses = [
        encode_odometry(Motion(stamp, 0, pose, blank, blank[0], blank), "world", "imu_link")
        for stamp, pose in zip(samples.time, np.hstack([position, orientation]), strict=True)
    ]

    def send_pose(teacher: Publisher, index: int) -> None:
        if index % SAMPLES_PER_POSE == 0:
            teacher.publish(poses[index])

    for name, parameters in (("alone", []), ("with a teacher", ["--ros-args", "-p", "teacher:=teacher", "--"])):
        with running([*RIO_NODE, *parameters]) as rio:
            teacher = rio.node.create_publisher(Odometry, "teacher", QOS)
            load, sent_ns = publish(rio, samples, RATE, WARM_UP_S, partial(send_pose, teacher))
            reported = rio.reported()
            arrived_ns = np.array([arrival for arrival, _ in rio.odometry.take()])
        lost = len(samples) - int(reported["messages"]), len(needed) - len(arrived_ns)
        late_ms = np.nan if lost[1] else (arrived_ns - sent_ns[needed])[needed > WARM_UP_S * RATE] / 1e6
        latency = "{:.1f}, {:.1f}".format(*np.percentile(late_ms, [50, 99]))
        yield [name, f"{100 * load:.1f}", *map(str, lost), reported.get("taught (s)", "0"), latency]
