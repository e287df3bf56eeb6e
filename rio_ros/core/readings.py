"""What a sensor beside the IMU has measured."""

from dataclasses import dataclass, replace

from rio_ros.core.arrays import Array


@dataclass(frozen=True)
class Readings:
    """At the sensor's own rate and on the IMU's clock. As recorded, so any value may be NaN or out of order."""

    time: Array  # (N,) s
    values: Array  # (N, C), as `data/side_sensors.py` lists them
    source: str = ""  # the topic, array or file that they came from
    frame: str = ""  # their `frame_id`, if they have one
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m, the sensor's place in the IMU's frame

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Array) -> "Readings":
        return replace(self, time=self.time[rows], values=self.values[rows])
