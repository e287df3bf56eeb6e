"""The node's CPU, latency and losses in real time, beside a stock rclpy node that only receives the same messages."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from benchmarks.node_process import RIO_NODE, Subject, running
from rio_ros.core.arrays import Array
from rio_ros.core.inference.predictors import FootModel
from rio_ros.core.odometer import Odometer
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import simulate_drive, simulate_walk
from rio_ros.ros.messages import encode_imu

WARM_UP_S = 8  # of each run, left out of the figures
MOTIONS: dict[str, Callable[[float, float], tuple[Samples, Array, Array]]] = {
    "walking": simulate_walk,
    "driving": simulate_drive,
}
STOCK_NODE = """
import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Imu

rclpy.init()
node = rclpy.create_node("stock")
qos = QoSProfile(depth=5000, reliability=ReliabilityPolicy.BEST_EFFORT)
node.create_subscription(Imu, "imu/data", lambda message: None, qos)
rclpy.spin(node)
"""


def completing_samples(samples: Samples) -> Array:
    """For each state, the index of the last sample that it needs."""
    odometer = Odometer(FootModel())  # every model gives its states at the same samples
    counts = [len(odometer.push(samples[index : index + 1])) for index in range(len(samples))]
    return np.repeat(np.arange(len(samples)), counts)


def publish(
    subject: Subject,
    samples: Samples,
    rate: int,
    warm_up_s: int = WARM_UP_S,
    after: Callable[[int], None] = lambda index: None,
) -> tuple[float, Array]:
    """In real time. Returns the subject's share of a core, and when each message was sent in ns."""
    messages, sent_ns = encode_imu(samples, "imu_link"), []
    began = time.monotonic()
    for index, message in enumerate(messages):
        if index == warm_up_s * rate:
            warm_cpu_s, warm = subject.cpu_s(), time.monotonic()
        time.sleep(max(0, began + index / rate - time.monotonic()))
        sent_ns.append(time.time_ns())
        subject.imu.publish(message)
        after(index)
    return (subject.cpu_s() - warm_cpu_s) / (time.monotonic() - warm), np.array(sent_ns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, choices=range(1, 240), metavar="1..239")
    parser.add_argument("--rates", type=int, nargs="+", default=[200, 1000])
    parser.add_argument("--motions", nargs="+", default=list(MOTIONS), choices=MOTIONS)
    parser.add_argument("--modes", nargs="+", default=["causal"], help="naive adapts on every batch")
    args = parser.parse_args()
    print("Hz    node             CPU %  x stock  lost in  lost out  updates  latency in ms: median    99 %  longest")
    for rate in args.rates:
        with running(["-c", STOCK_NODE]) as stock:
            stock_load, _ = publish(stock, simulate_walk(WARM_UP_S + args.seconds, rate)[0], rate)
        print(f"{rate:<5} {'stock':<15} {100 * stock_load:6.2f}", flush=True)
        for motion, mode in product(args.motions, args.modes):
            samples = MOTIONS[motion](WARM_UP_S + args.seconds, rate)[0]
            samples = replace(samples, time=samples.time + time.time())
            needed = completing_samples(samples)
            with running([*RIO_NODE, "--ros-args", "-p", f"adaptation:={mode}", "--"]) as rio:
                load, sent_ns = publish(rio, samples, rate)
                reported = rio.reported()
                arrived_ns = np.array([arrival for arrival, _ in rio.odometry.take()])
            lost_in, lost_out = len(samples) - int(reported["messages"]), len(needed) - len(arrived_ns)
            latencies_ms = np.nan if lost_out else (arrived_ns - sent_ns[needed])[needed > WARM_UP_S * rate] / 1e6
            median, late, longest = np.percentile(latencies_ms, [50, 99, 100])
            print(
                f"{rate:<5} {motion + ' ' + mode:<15} {100 * load:6.2f} {load / stock_load:8.2f} {lost_in:8} "
                f"{lost_out:9} {reported['updates']:>8} {median:22.2f} {late:7.2f} {longest:8.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
