"""The whole track in a bounded number of poses. No ROS is needed here."""

import math

from rio_ros.ros.base_motion import Motion

MOST_POSES = 1000
FIRST_SPACING_M = 0.1


class Trail:
    """Keeps a pose every so many metres. When it is full, every other pose goes and the spacing doubles."""

    def __init__(self) -> None:
        self._kept: list[Motion] = []
        self._latest: list[Motion] = []
        self._spacing_m = FIRST_SPACING_M

    def add(self, motion: Motion) -> None:
        if not self._kept or motion.track != self._kept[0].track:
            self._kept, self._latest, self._spacing_m = [motion], [], FIRST_SPACING_M
        elif math.dist(motion.pose[:3].tolist(), self._kept[-1].pose[:3].tolist()) < self._spacing_m:
            self._latest = [motion]
        else:
            self._kept.append(motion)
            self._latest = []
            if len(self._kept) == MOST_POSES:
                self._kept, self._latest = self._kept[::2], [motion]
                self._spacing_m *= 2

    def motions(self) -> list[Motion]:
        """From the track's start to its latest pose."""
        return self._kept + self._latest
