"""A tf tree, from a bag or from the live topics. Poses are rows of time, position and xyzw orientation."""

import math
from array import array
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from rio_ros.core.arrays import Array, resampled
from rio_ros.core.errors import RioError
from rio_ros.data.recording import Reference


class TransformTree:
    def __init__(self) -> None:
        self.parents: dict[str, str] = {}
        self._rows: dict[str, array[float]] = {}

    def add(self, parent: str, child: str, row: Sequence[float], *, static: bool) -> None:
        """A static link replaces what was known of the child, as in tf2. Otherwise a frame keeps its first parent."""
        if not (all(map(math.isfinite, row)) and any(row[4:])):
            return
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if static or child not in self.parents:
            self.parents[child], self._rows[child] = parent, array("d")
        if self.parents[child] == parent:
            self._rows[child].extend(row)

    def travelling(self) -> list[str]:
        """Frames that change place within their parent, as a robot does and a wheel does not."""
        return [frame for frame in self.parents if np.ptp(self._link(frame)[:, 1:4], axis=0).any()]

    def fixed_pose(self, frame: str, within: str) -> tuple[Array, Rotation] | None:
        """One frame's pose in another, through their nearest common ancestor, in a tree of static links."""
        upward, downward = self._lineage(frame), self._lineage(within)
        common = next((name for name in upward if name in downward), None)
        if common is None:
            return None
        (position, rotation), (origin, axes) = (
            _composed([self._link(name) for name in lineage[: lineage.index(common)]], np.zeros(1))
            for lineage in (upward, downward)
        )
        return axes.inv().apply(position - origin)[0], (axes.inv() * rotation)[0]

    def track(self, frame: str) -> Reference:
        """The pose in the tree's root, at the stamps of the link that travels furthest."""
        *chain, root = self._lineage(frame)
        if root in self.parents:
            raise RioError(f"The transforms above {frame} form a loop. Choose another reference.")
        links = [self._link(name) for name in chain]
        moving = [link for link in links if len(link) > 1]
        if not moving:
            raise RioError(f"The frame {frame} never moves within {root}. Choose another reference.")
        time = max(moving, key=lambda link: np.ptp(link[:, 1:4], axis=0).sum())[:, 0]
        time = time[(time >= max(link[0, 0] for link in moving)) & (time <= min(link[-1, 0] for link in moving))]
        if not len(time):
            raise RioError(f"The transforms from {root} to {frame} do not overlap in time. Choose another reference.")
        position, rotation = _composed(links, time)
        return Reference(time, position, rotation.as_quat(), frame)

    def _lineage(self, frame: str) -> list[str]:
        """The frame and its ancestors, nearest first, up to the root or to where a loop would close."""
        lineage = [frame]
        while (parent := self.parents.get(lineage[-1])) is not None and parent not in lineage:
            lineage.append(parent)
        return lineage

    def _link(self, child: str) -> Array:
        """(N, 8) in order of time, or a single row if the link never changes."""
        link = np.array(self._rows[child]).reshape(-1, 8)
        link = link[np.unique(link[:, 0], return_index=True)[1]]
        return link[:1] if np.all(link[:, 1:] == link[0, 1:]) else link


def _composed(links: Sequence[Array], time: Array) -> tuple[Array, Rotation]:
    """The poses at these times at the bottom of a chain of links, which is given from the bottom up."""
    position, rotation = np.zeros((len(time), 3)), Rotation.identity(len(time))
    for link in links:
        shift, turn = link[0, 1:4], Rotation.from_quat(link[0, 4:])
        if len(link) > 1:
            shift = resampled(time, link[:, 0], link[:, 1:4])
            turn = Slerp(link[:, 0], Rotation.from_quat(link[:, 4:]))(time)
        position, rotation = shift + turn.apply(position), turn * rotation
    return position, rotation
