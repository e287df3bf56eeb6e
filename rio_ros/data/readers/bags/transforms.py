"""A frame's pose over time, from /tf and /tf_static."""

from array import array
from collections import defaultdict

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from rio_ros.core.arrays import Array, resampled
from rio_ros.core.errors import RioError
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.data.recording import Reference

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


class TransformTree:
    def __init__(self, bag: Bag) -> None:
        self.parents: dict[str, str] = {}
        self._static: set[str] = set()
        rows: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        for topic in bag.topics.values():
            if topic.type not in TF_TYPES:
                continue
            for time, message in bag.decoded(topic):
                for link in message.transforms:
                    child, parent = link.child_frame_id.lstrip("/"), link.header.frame_id.lstrip("/")
                    if self.parents.setdefault(child, parent) == parent:  # a frame has one parent: the first
                        rows[child].extend(pose_row(time, link))
                        if topic.name.endswith("tf_static"):
                            self._static.add(child)
        self._links = {child: _usable(np.array(values).reshape(-1, 8)) for child, values in rows.items()}

    def travelling(self) -> list[str]:
        """Frames that change place within their parent, as a robot does and a wheel does not."""
        return [frame for frame, link in self._links.items() if len(link) and np.ptp(link[:, 1:4], axis=0).any()]

    def track(self, frame: str) -> Reference:
        """The pose in the tree's root, at the stamps of the link that travels furthest."""
        chain, root = [], frame
        while root in self.parents:
            if root in chain:
                raise RioError(f"The transforms above {frame} form a loop. Choose another reference.")
            chain.append(root)
            root = self.parents[root]
        links = [self._links[name] for name in chain]
        links = [
            link[-1:] if name in self._static or np.all(link[:, 1:] == link[:1, 1:]) else link
            for name, link in zip(chain, links, strict=True)
        ]
        moving = [link for link in links if len(link) > 1]
        if not moving or not all(map(len, links)):
            raise RioError(f"The frame {frame} never moves within {root}. Choose another reference.")
        time = max(moving, key=lambda link: np.ptp(link[:, 1:4], axis=0).sum())[:, 0]
        time = time[(time >= max(link[0, 0] for link in moving)) & (time <= min(link[-1, 0] for link in moving))]
        if not len(time):
            raise RioError(f"The transforms from {root} to {frame} do not overlap in time. Choose another reference.")

        position, rotation = np.zeros((len(time), 3)), Rotation.identity(len(time))
        for link in links:
            shift, turn = link[0, 1:4], Rotation.from_quat(link[0, 4:])
            if len(link) > 1:
                shift = resampled(time, link[:, 0], link[:, 1:4])
                turn = Slerp(link[:, 0], Rotation.from_quat(link[:, 4:]))(time)
            position, rotation = shift + turn.apply(position), turn * rotation
        return Reference(time, position, rotation.as_quat(), frame)


def _usable(link: Array) -> Array:
    link = link[np.isfinite(link).all(axis=1) & link[:, 4:].any(axis=1)]
    return np.asarray(link[np.unique(link[:, 0], return_index=True)[1]])
