"""Wheels, barometer and magnetometer: from their readings to the fields that their measurements take from a step."""

from rio_ros.core.side_sensors.barometer import Barometer
from rio_ros.core.side_sensors.magnetometer import Magnetometer
from rio_ros.core.side_sensors.sensor import Sensor
from rio_ros.core.side_sensors.wheels import Wheels

__all__ = ["SENSORS", "Sensor"]

SENSORS: dict[str, type[Sensor]] = {sensor.name: sensor for sensor in (Wheels, Barometer, Magnetometer)}
