"""The other side of the node's topics and services. Everything waits on a condition, however loaded the machine."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Imu
from std_srvs.srv import Trigger

from rio_ros.core.arrays import STEP_S
from rio_ros.ros.flow_control import BURST, IN_TRANSIT, FlowControl
from rio_ros.ros.messages import encode_imu
from rio_ros.ros.polled_subscription import PolledSubscription, serve_ready

ROOT = Path(__file__).parents[2]
TIMEOUT_S = 60
START_TIMEOUT_S = 300  # a start may have to compile, on a machine that is busy
RELIABLE = QoSProfile(depth=5000)
BEST_EFFORT = QoSProfile(depth=5000, reliability=ReliabilityPolicy.BEST_EFFORT)


def link(parent, child, translation=(0, 0, 0), rotation=None):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    t, q = message.transform.translation, message.transform.rotation
    t.x, t.y, t.z = map(float, translation)
    q.x, q.y, q.z, q.w = (0.0, 0.0, 0.0, 1.0) if rotation is None else rotation.as_quat()
    return message


class Heard(list):
    """The messages of a topic so far."""

    def __init__(self, node, kind, topic, qos):
        self._subscription = PolledSubscription(node, kind, topic, qos)

    def update(self):
        self.extend(message for _, message in self._subscription.take())


class Process:
    def __init__(self, command, log, environment):
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=file, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return self._log.read_text()

    @contextmanager
    def stopped_for(self, seconds):
        """Every thread halts from the start of the block, as on a machine that is starved of CPU."""
        self.popen.send_signal(signal.SIGSTOP)
        timer = threading.Timer(seconds, self.popen.send_signal, [signal.SIGCONT])
        timer.start()
        yield
        timer.join()

    def stop(self, number=signal.SIGTERM):
        self.popen.send_signal(number)
        return self.popen.wait(TIMEOUT_S)


class Graph:
    def __init__(self, domain, logs):
        self.node = rclpy.create_node("tests")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self._environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(logs)}
        self._logs, self._numbers, self._processes = logs, count(), []

    def spawn(self, *arguments, python=("-m", "rio_ros.ros"), **parameters):
        """Run `rio_node`. The arguments hold `--ros-args` if there are parameters."""
        for name, value in parameters.items():
            arguments += ("-p", f"{name}:={json.dumps(value)}")
        log = self._logs / f"{next(self._numbers)}.txt"
        self._processes.append(Process([sys.executable, *python, *arguments], log, self._environment))
        return self._processes[-1]

    def start_rio(self, *arguments, imu_topic="imu/data", **parameters):
        namespace = f"/robot{next(self._numbers)}"
        remap = ("-r", f"__ns:={namespace}", "-r", f"imu/data:={imu_topic}")
        return Rio(self, self.spawn("--ros-args", *remap, *arguments, **parameters), namespace, imu_topic)

    def close(self):
        for process in self._processes:
            process.popen.kill()
            process.popen.wait()
        self.node.destroy_node()


class Rio:
    """One running node."""

    def __init__(self, graph, process, namespace, imu_topic):
        self.graph, self.process, self.namespace, self._imu_topic = graph, process, namespace, imu_topic
        self.node = rclpy.create_node("tests", namespace=namespace)
        graph.executor.add_node(self.node)
        self._heard = []
        self.odometry = self.listen(Odometry, "rio/odom")
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")
        self.imu = None
        self._flow, self._sent = FlowControl(self.node, "rio"), 0

    def close(self):
        self.process.popen.kill()
        self.process.popen.wait()
        self.graph.executor.remove_node(self.node)
        self.node.destroy_node()

    def listen(self, kind, topic, qos=RELIABLE):
        self._heard.append(Heard(self.node, kind, topic, qos))
        return self._heard[-1]

    def spin(self):
        time.sleep(0.004)
        serve_ready(self.graph.executor)
        for heard in self._heard:
            heard.update()

    def wait(self, condition):
        """A node says nothing until it is ready."""
        deadline = time.monotonic() + (TIMEOUT_S if self.process.output else START_TIMEOUT_S)
        while not (result := condition()):
            assert self.process.popen.poll() is None, f"The node ended:\n{self.process.output}"
            assert time.monotonic() < deadline, f"Timed out with {len(self.odometry)} states:\n{self.process.output}"
            self.spin()
        return result

    def status(self, name, condition=lambda status: True):
        """The first status of this name from now on that meets the condition."""
        self.forget_reports()
        return self.reported(name, condition)

    def forget_reports(self):
        self.spin()
        self._diagnostics.clear()

    def reported(self, name, condition):
        """Like `status`, but for a state that passes: reports since `forget_reports` count too."""
        name = f"{self.namespace[1:]}/rio: {name}"
        return self.wait(
            lambda: next(
                (
                    status
                    for array in self._diagnostics
                    for status in map(Status, array.status)
                    if status.name == name and condition(status)
                ),
                None,
            )
        )

    def settle(self):
        """Discovery is seen from each side separately, so give the node a report's time to see ours."""
        self.status("input")
        self.status("input")

    def connect(self, qos=RELIABLE):
        if self.imu is not None:
            self.node.destroy_publisher(self.imu)
        self.imu = self.node.create_publisher(Imu, self._imu_topic, qos)
        self.wait(lambda: self.imu.get_subscription_count() and self.node.count_publishers("rio/odom"))
        # Best effort drops whatever is sent before the node has discovered the sender.
        self.status("input", lambda status: status.values["publishers"] != "0")
        self.status("input")

    def send(self, samples, frame="imu_link", answers=0):
        """As fast as the node can follow, until it has given this many more states."""
        if self.imu is None:
            self.connect()
        before = len(self.odometry)
        # A caller may wait for only some of the states, so a state never vouches for more than a step's samples.
        per_state = len(samples) / max(1, answers)
        if len(samples) > 1 and (period := np.median(np.diff(samples.time))) > 0:
            per_state = min(per_state, STEP_S / period)

        def may_send(index):
            answered = per_state * (len(self.odometry) - before)
            return (answered and index - answered < IN_TRANSIT) or self._flow.may_send(self._sent)

        for index, message in enumerate(encode_imu(samples, frame)):
            if index % BURST == 0:
                self.wait(partial(may_send, index))
            self.imu.publish(message)
            self._sent += 1
        self.wait(lambda: len(self.odometry) - before >= answers)
        return self.odometry[before:]

    def call(self, kind, name, request):
        client = self.node.create_client(kind, name)
        self.wait(client.service_is_ready)
        # Fast DDS can lose the reply to a client that the server has not yet discovered.
        for _ in range(TIMEOUT_S // 10):
            future, until = client.call_async(request), time.monotonic() + 10
            self.wait(lambda future=future, until=until: future.done() or time.monotonic() > until)
            if future.done():
                self.node.destroy_client(client)
                return future.result()
        raise TimeoutError(name)

    def reset(self):
        assert self.call(Trigger, "rio/reset", Trigger.Request()).success
        self.forget_reports()
        self.odometry.clear()

    def set(self, name, value, node="rio"):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]


class Status:
    def __init__(self, status):
        self.name, self.message = status.name, status.message
        self.level = ("OK", "WARN", "ERROR", "STALE")[status.level[0]]
        self.values = {pair.key: pair.value for pair in status.values}
