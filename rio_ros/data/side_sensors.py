"""The sensors beside the IMU, and where messages and `.npz` files keep their values."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from rio_ros.core.readings import Readings

NOT_MEASURED = re.compile(r"cmd|command|setpoint|odometry/filtered|(^|/)rio/")  # commands, and what may hold our output
PREFERRED = re.compile("wheel|encoder|diff_?drive")


class SideSensor(NamedTuple):
    types: tuple[str, ...]  # of its messages
    values: Callable[[Any], Sequence[float]]  # of one message
    time_key: str
    keys: dict[str, tuple[int, ...]]  # each array's shape of a row; all but the first are optional

    @property
    def width(self) -> int:
        return sum(map(math.prod, self.keys.values()))

    def readings(self, messages: Iterable[tuple[float, Any]], source: str) -> Readings:
        """From messages, each after its receive time in s, which stands in for a stamp of zero."""
        frame = ""

        def row(receive_time: float, message: Any) -> tuple[float, ...]:
            nonlocal frame
            frame, stamp = getattr(message, "child_frame_id", message.header.frame_id), message.header.stamp
            return stamp.sec + stamp.nanosec / 1e9 or receive_time, *self.values(message)

        numbers = np.fromiter(chain.from_iterable(row(*message) for message in messages), float)
        table = numbers.reshape(-1, 1 + self.width)
        return Readings(table[:, 0], table[:, 1:], source, frame.lstrip("/"))


def topic_rank(topic: str) -> int | None:
    """The setting auto takes the topic with the lowest, and never one with None."""
    return None if NOT_MEASURED.search(topic) else 0 if PREFERRED.search(topic) else 1


def _forward_speed(message: Any) -> Sequence[float]:
    return [getattr(message.twist, "twist", message.twist).linear.x]


def _field(message: Any) -> Sequence[float]:
    field = message.magnetic_field
    return [math.nan] * 3 if message.magnetic_field_covariance[0] == -1 else [field.x, field.y, field.z]


def _fix(message: Any) -> Sequence[float]:
    place = [message.latitude, message.longitude, message.altitude] if message.status.status >= 0 else [math.nan] * 3
    return [*place, *(message.position_covariance if message.position_covariance_type else [0.0] * 9)]


TWISTS = ("nav_msgs/msg/Odometry", "geometry_msgs/msg/TwistWithCovarianceStamped", "geometry_msgs/msg/TwistStamped")
SIDE_SENSORS = {
    # The forward speed in m/s.
    "wheels": SideSensor(TWISTS, _forward_speed, "wheel_time", {"wheel_speed": ()}),
    # The pressure in Pa.
    "barometer": SideSensor(
        ("sensor_msgs/msg/FluidPressure",), lambda message: [message.fluid_pressure], "baro_time", {"pressure": ()}
    ),
    # The field in T, along the IMU's axes.
    "magnetometer": SideSensor(("sensor_msgs/msg/MagneticField",), _field, "mag_time", {"mag": (3,)}),
    # Latitude and longitude in degrees, NaN with no fix. Altitude in m, NaN if unknown. Then the covariance in m², row
    # by row for east, north and up, with zeros where it is unknown.
    "gnss": SideSensor(("sensor_msgs/msg/NavSatFix",), _fix, "gnss_time", {"gnss": (3,), "gnss_covariance": (3, 3)}),
}
