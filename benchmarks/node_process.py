"""What the node's benchmarks share: a node in another process, and its topics from this one."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Imu

from rio_ros.ros.polled_subscription import PolledSubscription

RIO_NODE = ("-m", "rio_ros.ros")
QOS = QoSProfile(depth=5000)


@dataclass
class Subject:
    process: "subprocess.Popen[bytes]"
    node: Node
    imu: Publisher
    odometry: PolledSubscription
    diagnostics: PolledSubscription

    def cpu_s(self) -> float:
        """Of all its threads."""
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) * 1e-9

    def memory_mb(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def reported(self) -> dict[str, str]:
        """The values in the diagnostics, once the node has had time to catch up."""
        time.sleep(2.5)
        return {pair.key: pair.value for status in self.diagnostics.take()[-1][1].status for pair in status.values}


@contextmanager
def running(arguments: Sequence[str]) -> Iterator[Subject]:
    """Run Python with these arguments, and yield once it listens. A namespace keeps it apart from real topics."""
    namespace = f"/benchmark{os.getpid()}"
    remap = ["--ros-args", "-r", f"__ns:={namespace}", "-r", "/diagnostics:=diagnostics", "--log-level", "error"]
    rclpy.init(args=[])
    node = rclpy.create_node("benchmark", namespace=namespace)
    process = subprocess.Popen([sys.executable, *arguments, *remap])
    try:
        imu = node.create_publisher(Imu, "imu/data", QOS)
        odometry = PolledSubscription(node, Odometry, "rio/odom", QOS, raw=True)
        diagnostics = PolledSubscription(node, DiagnosticArray, "diagnostics", QOS)
        while not imu.get_subscription_count():
            if process.poll() is not None:
                raise SystemExit("The node did not start.")
            time.sleep(0.05)
        time.sleep(2)  # for its side of the discovery
        yield Subject(process, node, imu, odometry, diagnostics)
    finally:
        process.kill()
        process.wait()
        node.destroy_node()
        rclpy.try_shutdown()
