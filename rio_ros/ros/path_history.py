"""The whole track in a bounded number of poses. No ROS is needed here."""

import math

from rio_ros.ros.base_motion import Motion

MOST_POSES = 1000
FIRST_SPACING_M = 0.1


class PathHistory:
    """Keeps the first pose of each stretch of the way. When it is full, the stretches are merged in pairs."""

    def __init__(self) -> None:
        self._latest: Motion | None = None
        self._stretches: dict[int, Motion] = {}
        self._travelled_m, self._spacing_m = 0.0, FIRST_SPACING_M

    def add(self, motion: Motion) -> None:
        if self._latest is None or motion.track != self._latest.track:
            self._stretches, self._travelled_m, self._spacing_m = {}, 0.0, FIRST_SPACING_M
        else:
            self._travelled_m += math.dist(motion.pose[:3].tolist(), self._latest.pose[:3].tolist())
        self._latest = motion
        self._stretches.setdefault(int(self._travelled_m / self._spacing_m), motion)
        while len(self._stretches) >= MOST_POSES:
            earlier, self._stretches = self._stretches, {}
            self._spacing_m *= 2
            for number, first in earlier.items():
                self._stretches.setdefault(number // 2, first)

    def motions(self) -> list[Motion]:
        """From the track's start to its latest pose."""
        kept = list(self._stretches.values())
        return kept if self._latest is None or kept[-1] is self._latest else [*kept, self._latest]
