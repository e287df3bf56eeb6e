"""The optional inputs of `rio run`: other sensors, a teacher and position fixes."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rio_ros.core.declarations import setting
from rio_ros.data.read_options import SensorOptions

if TYPE_CHECKING:
    from rio_ros.core.odometer import Odometer
    from rio_ros.data.map_track import MapTrack
    from rio_ros.data.readers import Stream
    from rio_ros.learning.teaching import Teacher


@dataclass(frozen=True)
class Aids(SensorOptions):
    teacher: str = setting(
        "", "Another odometry to learn the rig from: a topic, a tf child frame, a TUM file, or auto for the only one."
    )
    teach_until: float = setting(
        0.0,
        "The teacher fails so many seconds into the recording. Without --teacher, the recording's own reference "
        "teaches. 0: it never fails.",
        limits=(0, 1e9),
    )
    fixes: str = setting(
        "", "The IMU's known poses on a map: a topic or a TUM file. Adds DIR/<name>.map.tum and .map.csv."
    )
    fix_sigma: float = setting(0.5, "How far off a fix may be, in m on each axis.", limits=(0, 1e4))

    @property
    def teaches(self) -> bool:
        return bool(self.teacher or self.teach_until)

    @property
    def files(self) -> list[Path]:
        return [path for path in map(Path, (self.teacher, self.fixes)) if path.is_file()]

    def teacher_for(self, odometer: "Odometer", path: Path, reading: dict[str, Any]) -> "Teacher | None":
        if not self.teaches:
            return None
        from rio_ros.data.readers import read_recording
        from rio_ros.learning.teaching.offline import teach

        recording = read_recording(path, reference=self.teacher or "auto", **reading)
        return teach(odometer, recording, self.teach_until or math.inf)

    def map_track(self, stream: "Stream", odometer: "Odometer") -> "MapTrack | None":
        if not (self.fixes or self.gnss):
            return None
        from rio_ros.data.map_track import MapTrack

        return MapTrack(stream, odometer.report, self.fixes, self.fix_sigma, self.gnss, self.map_origin)
