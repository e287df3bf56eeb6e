"""Hours of stamps fed as fast as the node takes them. Each stretch is printed beside the first."""

import argparse
import time
from dataclasses import replace

import numpy as np
from nav_msgs.msg import Odometry, Path
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from benchmarks.node_process import RIO_NODE, Subject, running
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import simulate_walk
from rio_ros.ros.messages import encode_imu, nanoseconds_of
from rio_ros.ros.polled_subscription import PolledSubscription

LAP_S = 225  # a rest and a walk, repeated
RATE = 200
BURST = 100  # messages
AHEAD_S = 1.8  # of the latest odometry: Fast DDS's shared-memory queue drops what exceeds 512 messages
PATIENCE_S = 60


def feed(rio: Subject, samples: Samples) -> list[bytes]:
    """Returns the odometry that came meanwhile."""
    answers: list[bytes] = []

    def wait_for(stamp_s: float) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            time.sleep(0.001)
            answers.extend(message for _, message in rio.odometry.take())
            if (nanoseconds_of(answers[-1]) * 1e-9 if answers else samples.time[0]) >= stamp_s:
                return
        raise SystemExit("The node stopped answering.")

    for index, message in enumerate(encode_imu(samples, "imu_link")):
        if index % BURST == 0:
            wait_for(samples.time[index] - AHEAD_S)
        rio.imu.publish(message)
    wait_for(samples.time[-1] - 0.2)
    return answers


def is_healthy(serialized: bytes) -> bool:
    """Finite, with a unit quaternion and positive definite covariances."""
    message = deserialize_message(serialized, Odometry)
    p, q = message.pose.pose.position, message.pose.pose.orientation
    covariances = np.reshape([message.pose.covariance, message.twist.covariance], (2, 6, 6))
    finite = np.isfinite(covariances).all() and np.isfinite([p.x, p.y, p.z]).all()
    unit = abs(np.linalg.norm([q.x, q.y, q.z, q.w]) - 1) < 1e-6
    return bool(finite and unit and np.linalg.eigvalsh(covariances).min() > 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=8)
    parser.add_argument("--stretches", type=int, default=8)
    args = parser.parse_args()
    laps = max(1, round(args.hours * 3600 / LAP_S / args.stretches))
    lap, stamp_s, sent, first_cost = simulate_walk(LAP_S, RATE)[0], time.time(), 0, None
    print("hours  memory MB  CPU us per state  x first  poses in path  unhealthy (1 in 20 checked)")
    with running(RIO_NODE) as rio:
        paths, poses = PolledSubscription(rio.node, Path, "rio/path", QoSProfile(depth=1)), 0
        for _ in range(args.stretches):
            cpu_s, states, unhealthy = rio.cpu_s(), 0, 0
            for _ in range(laps):
                answers = feed(rio, replace(lap, time=lap.time + stamp_s + sent / RATE))
                sent, states = sent + len(lap), states + len(answers)
                unhealthy += sum(not is_healthy(answer) for answer in answers[::20])
            cost = (rio.cpu_s() - cpu_s) / states * 1e6
            first_cost = first_cost or cost
            poses = next((len(path.poses) for _, path in paths.take()), poses)
            print(
                f"{sent / RATE / 3600:5.2f} {rio.memory_mb():10.1f} {cost:17.0f} {cost / first_cost:8.2f} "
                f"{poses:14} {unhealthy:10}",
                flush=True,
            )
        print(f"Lost {sent - int(rio.reported()['messages'])} of {sent} messages.")


if __name__ == "__main__":
    main()
