"""A recording's track on a map, from its position fixes and its GNSS."""

from pathlib import Path

import numpy as np

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.errors import RioError
from rio_ros.core.fixes import GnssLocalizer
from rio_ros.core.fixes.gnss import parse_origin
from rio_ros.core.report import Report
from rio_ros.core.rotations import heading_of
from rio_ros.data.gpx import write_gpx
from rio_ros.data.readers import Stream, poses
from rio_ros.data.tracks import write_track

NO_FIX = "No fix could be used, so there is no map track. Fixes must be stamped on the IMU's clock."


class MapTrack:
    """`fixes` and `gnss` name their sources as the options of `rio run` do. Either may be empty."""

    def __init__(self, stream: Stream, report: Report, fixes: str, fix_sigma: float, gnss: str, origin: str) -> None:
        self._localizer, self._parts = GnssLocalizer(report, parse_origin(origin)), list[Array]()
        self.notes: list[str] = []
        if fixes and not gnss and fixes.lstrip("/") in [name.lstrip("/") for name in stream.offered().get("gnss", [])]:
            fixes, gnss = "", fixes
        if readings := stream.sensors({"gnss": gnss}, self.notes).get("gnss"):
            self._localizer.observe(readings)
        if fixes:
            self._read_fixes(stream, fixes, fix_sigma)

    def push(self, states: Array) -> Array:
        """Returns them on the map, from the first fix on."""
        self._parts.append(self._localizer.push(states))
        return self._parts[-1]

    def write(self, folder: Path, name: str, final_folder: Path) -> list[str]:
        """Writes `<name>.map.csv` and `.map.tum`, and `<name>.gpx` if the map has an origin. Returns the remarks."""
        if not any(map(len, self._parts)):
            return [*self.notes, f"Warning: {NO_FIX}"]
        write_track(folder, f"{name}.map", self._parts)
        said = [*self.notes, f"The track on the map is {final_folder / name}.map.tum and .csv."]
        if origin := self._localizer.origin:
            time, position, track = (
                np.concatenate([part[field] for part in self._parts])[::STEP_RATE]  # a point a second
                for field in ("time", "position", "track")
            )
            write_gpx(folder / f"{name}.gpx", time, self._localizer.geodetic(position), track)
            said.append(f"Its x is east and y north of '{origin}'. {final_folder / name}.gpx opens in a map program.")
        return said

    def _read_fixes(self, stream: Stream, source: str, sigma: float) -> None:
        # A reference needs two poses, and one fix is of use already.
        fixes = poses.read(Path(source), []) if Path(source).is_file() else stream.reference(source, [])
        if fixes is None:
            raise RioError("It holds no poses to use as fixes. Give --fixes a TUM file.")
        # An unset quaternion is zero, or the identity throughout.
        oriented = fixes.orientation is not None and fixes.orientation[:, :3].any()
        for row, (time, position) in enumerate(zip(fixes.time, fixes.position, strict=True)):
            yaw = heading_of(fixes.orientation[row]) if oriented and fixes.orientation is not None else None
            self._localizer.fix(time, position, sigma**2 * np.eye(3), yaw)
