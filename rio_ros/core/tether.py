"""Bounds the height that a network adds up, if it has only seen level ground and so knows no lasting climb."""

from rio_ros.core.arrays import STEP_S, Array

SLACK_M = 0.5  # lifting the device or crouching shows in full up to here
RETURN_S = 10.0


class Tether:
    def __init__(self) -> None:
        self._height = 0.0

    def restrain(self, climbs: Array, held: Array) -> list[float]:
        """Vertical velocities (T,) in m/s, less what draws the height back within the slack."""
        restrained = []
        for climb, still in zip(climbs.tolist(), held.tolist(), strict=True):
            excess = self._height - max(-SLACK_M, min(self._height, SLACK_M))
            restrained.append(0.0 if still else climb - excess / RETURN_S)
            self._height += STEP_S * restrained[-1]
        return restrained
