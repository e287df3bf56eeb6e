"""What a user can tell the readers. Every command that reads recordings takes these."""

from dataclasses import dataclass

from rio_ros.core.declarations import Declared, setting


@dataclass(frozen=True)
class ReadOptions(Declared):
    topic: str = setting("", "The IMU topic, for bags that have several.")
    rate: float = setting(
        0.0, "Take a table's rows as evenly spaced at this rate in Hz. 0: use its clock.", limits=(0, 1e5)
    )
    time_column: str = setting("", "A table's time column, by name or by number from 1.")
    gyro_columns: str = setting("", "A table's gyro columns as X,Y,Z, by name or by number from 1.")
    accel_columns: str = setting("", "A table's acceleration columns as X,Y,Z, by name or by number from 1.")

    @property
    def describes_table(self) -> bool:
        return bool(self.rate or self.time_column or self.gyro_columns or self.accel_columns)


@dataclass(frozen=True)
class SensorOptions(Declared):
    """Where the sensors beside the IMU are in an input. Each is off while it is empty."""

    wheels: str = setting("", "Use the wheels' speed: an Odometry or twist topic, or auto for the input's own.")
    barometer: str = setting("", "Use the pressure for the height: a FluidPressure topic, or auto for the input's own.")
    magnetometer: str = setting(
        "", "Use the compass for the heading: a MagneticField topic, or auto for the input's own."
    )
    gnss: str = setting(
        "",
        "Place the track on the Earth by GNSS: a NavSatFix topic, or auto for the only one or a phone's location. "
        "Adds DIR/<name>.map.tum, .map.csv and .gpx.",
    )
    map_origin: str = setting(
        "", "The GNSS map's origin as 'latitude longitude altitude', in degrees and m. Empty: the first fix."
    )

    @property
    def filtered(self) -> dict[str, str]:
        """Those that the odometer takes. GNSS acts on the map instead."""
        return {"wheels": self.wheels, "barometer": self.barometer, "magnetometer": self.magnetometer}
