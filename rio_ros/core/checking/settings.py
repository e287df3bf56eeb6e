"""Settings that decide what the data cannot."""

from dataclasses import dataclass

from rio_ros.core.declarations import Declared, setting


@dataclass(frozen=True)
class InputSettings(Declared):
    accel_unit: str = setting("auto", "Unit of the acceleration.", choices=("auto", "m/s2", "g"))
    gyro_unit: str = setting("auto", "Unit of the angular velocity.", choices=("auto", "rad/s", "deg/s"))
