"""Everything that is published from the states."""

from contextlib import suppress

import numpy as np
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry, Path
from rclpy.node import Node
from std_msgs.msg import Float64

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.errors import RioError
from rio_ros.core.odometer import Odometer
from rio_ros.core.samples import Samples
from rio_ros.ros.base_motion import Base, Motion, Transform
from rio_ros.ros.frames import Frames
from rio_ros.ros.fusion import filter_covariance
from rio_ros.ros.messages import encode_odometry, encode_path, encode_twist
from rio_ros.ros.output_rate import RateConverter
from rio_ros.ros.path_history import PathHistory
from rio_ros.ros.settings import NodeSettings

DEPTH = 1000  # reliable; enough for a subscriber that stalls during a fast replay

# The numbers under rio/uncertainty/ and in the diagnostics: each topic's unit, and how a state gives it.
UNCERTAINTIES = {
    "position": ("m", lambda state: np.sqrt(np.trace(state["position_covariance"][:2, :2]))),
    "velocity": ("m/s", lambda state: np.sqrt(np.trace(state["velocity_covariance"][:2, :2]))),
    "heading": ("rad", lambda state: np.sqrt(state["orientation_variance"][2])),
    "ensemble_variance": ("m^2/s^2", lambda state: state["ensemble_variance"]),
}


class Outputs:
    def __init__(self, node: Node, settings: NodeSettings, odometer: Odometer) -> None:
        self.frames = Frames(node, settings)
        self._settings, self._odometer = settings, odometer
        self._mounting: Transform | None = None
        self._base = Base()
        self._history = PathHistory()
        self._odometry = node.create_publisher(Odometry, "rio/odom", DEPTH)
        self._twist = node.create_publisher(TwistWithCovarianceStamped, "rio/twist", DEPTH)
        self._path = node.create_publisher(Path, "rio/path", 1)
        self._numbers = {name: node.create_publisher(Float64, f"rio/uncertainty/{name}", 100) for name in UNCERTAINTIES}
        self._path_is_new = False
        self.count = 0
        self.reset()

    def reset(self) -> None:
        rate = self._settings.output_rate
        self._converter = None if rate == STEP_RATE else RateConverter(rate, self._odometer.settings)

    @property
    def samples_wanted(self) -> int:
        """Until the next message is due."""
        wanted = self._odometer.samples_wanted
        return min(wanted, self._converter.samples_wanted) if self._converter else wanted

    def give_mounting(self, imu_frame: str) -> None:
        """Before the odometer gets the samples. The IMU's own frame does not say which way is forward."""
        if self._settings.base_frame in ("", imu_frame) and not self._settings.mounting:
            return
        with suppress(RioError):  # `publish` reports it
            if (mounting := self.frames.mounting(imu_frame)) is not self._mounting:
                self._mounting = mounting
                self._odometer.set_mounting(mounting.rotation.as_quat(), mounting.translation)

    def publish(self, samples: Samples, states: Array, imu_frame: str) -> list[Motion]:
        """Returns the base's motion in each state. Raises RioError while the IMU's mounting on it is unknown."""
        converted = self._converter.push(samples, states) if self._converter else states
        if not (len(states) or len(converted)):
            return []
        self._base.mount(self.frames.mounting(imu_frame))
        motions = [self._base.motion(state) for state in states]
        for motion in map(self._base.motion, converted) if self._converter else motions:
            self._odometry.publish(encode_odometry(motion, self._settings.odom_frame, self.frames.child))
            self.frames.broadcast(motion)
        for state, motion in zip(states, motions, strict=True):
            self._history.add(motion)
            if self._twist.get_subscription_count():
                covariance = filter_covariance(motion.twist_covariance, bool(self._settings.teacher and state["aided"]))
                self._twist.publish(encode_twist(motion.time, motion.twist, covariance, self.frames.child))
            for name, publisher in self._numbers.items():
                if publisher.get_subscription_count():
                    publisher.publish(Float64(data=float(UNCERTAINTIES[name][1](state))))
        self.count += len(states)
        self._path_is_new = True
        return motions

    def publish_path(self) -> None:
        if self._path_is_new and self._path.get_subscription_count():
            self._path.publish(encode_path(self._history.motions(), self._settings.odom_frame))
            self._path_is_new = False
