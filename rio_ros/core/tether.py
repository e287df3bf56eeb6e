"""Bounds the height that a network adds up, if it has only seen level ground and so knows no lasting climb."""

import math

from rio_ros.core.arrays import STEP_S, Array

SLACK_M = 0.5  # lifting the device or crouching shows in full up to here
RETURN_S = 10.0


class Tether:
    def __init__(self) -> None:
        self._height = 0.0

    def restrain(self, climbs: Array, held: Array) -> list[float]:
        """Vertical velocities (T,) in m/s, less what draws the height back within the slack."""
        restrained, height = [], self._height
        for climb, still in zip(climbs.tolist(), held.tolist(), strict=True):
            if still:
                climb = 0.0
            elif abs(height) > SLACK_M:
                climb -= (height - math.copysign(SLACK_M, height)) / RETURN_S
            restrained.append(climb)
            height += STEP_S * climb
        self._height = height
        return restrained
