"""What every reader returns."""

from dataclasses import dataclass, field, replace

from rio_ros.core.arrays import Array
from rio_ros.core.readings import Readings
from rio_ros.core.samples import Samples


@dataclass(frozen=True)
class Reference:
    """Another system's track, at its own rate, on its own clock and with its own yaw."""

    time: Array  # (M,) s
    position: Array  # (M, 3) m, z up
    orientation: Array | None = None  # (M, 4) xyzw, its body to its world
    source: str = ""  # the topic, frame or file it came from
    published: bool = False  # a dataset's own, which by that dataset's definition is the IMU's track

    def __getitem__(self, rows: slice | Array) -> "Reference":
        orientation = None if self.orientation is None else self.orientation[rows]
        return replace(self, time=self.time[rows], position=self.position[rows], orientation=orientation)


@dataclass(frozen=True)
class Recording:
    name: str  # the input's stem, which names the outputs
    samples: Samples
    reference: Reference | None = None
    notes: list[str] = field(default_factory=list)  # what the reader chose, skipped or repaired
    sensors: dict[str, Readings] = field(default_factory=dict)  # those beside the IMU that were asked for
