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
