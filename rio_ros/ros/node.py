"""The node: IMU messages into an `Odometer`, and its states out."""

import gc
import time
from collections.abc import Callable
from functools import partial

from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNodeMixin, LifecycleState, TransitionCallbackReturn
from rclpy.node import Node
from std_srvs.srv import Trigger

from rio_ros.core.errors import RioError
from rio_ros.core.odometer import Odometer
from rio_ros.core.samples import Samples
from rio_ros.core.side_sensors import SENSORS
from rio_ros.ros.diagnostics import Diagnostics
from rio_ros.ros.imu_input import ImuInput
from rio_ros.ros.map_output import MapOutput
from rio_ros.ros.outputs import Outputs
from rio_ros.ros.parameters import declare, on_change
from rio_ros.ros.polled_subscription import serve_ready
from rio_ros.ros.saving import Saver, starting_model
from rio_ros.ros.sensor_input import SensorInput
from rio_ros.ros.settings import SWITCHABLE, LiveSettings, NodeSettings
from rio_ros.ros.warm_up import warm_up, warm_up_sensors

SERVE_EVERY_S = 0.1  # services, parameters and timers wait about this long at most


class RioNode(LifecycleNodeMixin, Node):
    """Active from the start, unless it is `managed`. While inactive it discards the IMU and publishes nothing."""

    def __init__(self) -> None:
        Node.__init__(self, "rio")
        settings = declare(self, NodeSettings)
        live_settings = declare(self, LiveSettings, SWITCHABLE)
        self._odometer = Odometer(starting_model(settings), live_settings)
        self._sensors = [
            SensorInput(self, self._odometer, sensor, topic)
            for sensor in SENSORS
            if (topic := getattr(settings, sensor))
        ]
        self._outputs = Outputs(self, settings, self._odometer)
        self._saver = Saver(self, self._odometer, settings)
        self._teacher = None
        if settings.teacher:
            from rio_ros.ros.teacher_input import TeacherInput  # brings in the training code

            self._teacher = TeacherInput(self, self._odometer, settings.teacher)
        warm_up(self._odometer.model, live_settings.adaptation, bool(settings.teacher))  # before messages queue
        warm_up_sensors(self._odometer.sensors)
        self._imu = ImuInput(self)
        self._map = MapOutput(self, settings, self._outputs.frames)
        self._diagnostics = Diagnostics(self, self._odometer, self._imu, self._outputs)
        self._diagnostics.optional["fixes"] = self._map.finding
        if self._teacher:
            self._diagnostics.optional["teacher"] = self._teacher.finding
        for sensor in self._sensors:
            sensor.discover()
            self._diagnostics.optional[sensor.name] = partial(sensor.finding, self._diagnostics)
        on_change(self, live_settings, lambda changes: self._odometer.set_adaptation(changes["adaptation"]))
        self.create_service(Trigger, "rio/reset", self._reset)
        # A steady timer runs whether or not /clock does.
        self.create_timer(1.0, self._every_second, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._active = not settings.managed
        if settings.managed:
            from rio_ros.ros.heartbeat import Heartbeat  # only this needs the bond package

            self._heartbeat = Heartbeat(self)
            # A manager waits for these services to appear, but not long for their replies. So they come last.
            LifecycleNodeMixin.__init__(self)
            self.get_logger().info("Waiting for a lifecycle manager to configure and activate the node.")
        else:
            self._announce()

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._active = True
        self._heartbeat.start()
        self._diagnostics.resume()
        self._announce()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._active = False
        self._heartbeat.stop()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._start_anew()
        return TransitionCallbackReturn.SUCCESS

    def _announce(self) -> None:
        self.get_logger().info(f"Listening on {self._imu.topic} with the model {self._odometer.model.name}.")

    def run(self, running: Callable[[], bool]) -> None:
        """Use this in place of `rclpy.spin`. One thread does everything, and the IMU comes first."""
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        gc.freeze()  # a full collection of torch's objects would stall a step
        served = 0.0
        while running():
            samples = self._imu.collect(self._outputs.samples_wanted, patience_s=SERVE_EVERY_S)
            if samples is not None and self._active:
                self._step(samples)
            if time.monotonic() - served >= SERVE_EVERY_S:
                served = time.monotonic()
                serve_ready(executor)
        executor.shutdown()
        self._saver.shut_down()

    def _step(self, samples: Samples) -> None:
        if self._teacher:
            self._teacher.collect()
        try:
            self._outputs.give_mounting(self._imu.frame)
            for sensor in self._sensors:
                sensor.collect(self._imu, self._outputs.frames)
            states = self._odometer.push(samples)
            if motions := self._outputs.publish(samples, states, self._imu.frame):
                self._map.publish(states, motions)
                self._diagnostics.stepped(states[-1])
        except RioError as error:
            self._diagnostics.refused(str(error))

    def _every_second(self) -> None:
        self._outputs.frames.update()
        for sensor in self._sensors:
            sensor.discover()
        if self._active:
            self._outputs.publish_path()
            self._diagnostics.publish()

    def _start_anew(self) -> None:
        self._odometer.reset()
        self._outputs.reset()
        self._diagnostics.expect_new_track()

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._start_anew()
        response.success, response.message = True, "The next IMU message starts a new track at the origin."
        self.get_logger().info(response.message)
        return response


def run_node(running: Callable[[], bool]) -> int:
    node = RioNode()
    node.run(running)
    node.destroy_node()
    return 0
