"""The tracks of other systems in a bag."""

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.imu import stamp
from rio_ros.data.readers.bags.poses import local_metres, pose_row
from rio_ros.data.readers.bags.storage import Topic
from rio_ros.data.recording import Reference

ODOMETRY = "nav_msgs/msg/Odometry"
FIX = "sensor_msgs/msg/NavSatFix"
TYPES = (
    ODOMETRY,
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/TransformStamped",
    FIX,
)


def is_ours(topic: Topic) -> bool:
    return f"/{topic.name}".endswith(("/rio/odom", "/rio/odom_map", "/rio/gnss", "/rio/map_origin"))


def read(bag: Bag, name: str) -> Reference | None:
    """The topic or tf frame of this name or, for "auto", the only candidate."""
    topic = bag.find(name)
    if topic and topic.type in TYPES:
        return _from_topic(bag, topic)
    # A single pose, such as a goal or an initial guess, is no track.
    topics = [topic for topic in bag.topics.values() if topic.type in TYPES and topic.messages > 1]
    candidates = [topic.name for topic in topics if not is_ours(topic)]
    if name == "auto" and len(candidates) == 1:
        return _from_topic(bag, bag.topics[candidates[0]])

    # tf mostly repeats an odometry topic, ours included, so it is only a candidate where there is none.
    if name != "auto" or not topics:
        from rio_ros.data.readers.bags.transforms import read_tree  # SciPy takes a while to import

        tree = read_tree(bag)
        if name.lstrip("/") in tree.parents:
            return tree.track(name.lstrip("/"))
        candidates += tree.travelling()
        if name == "auto" and len(candidates) == 1:
            return tree.track(candidates[0])
    if name != "auto":
        raise RioError(
            f"There is no pose topic, tf frame or file called {name}. "
            f"Set --reference to {', '.join([*candidates, 'the path of a TUM file'])}."
        )
    if candidates:
        raise RioError(f"The bag has several references: {', '.join(candidates)}. Choose one with --reference.")
    return None


def _from_topic(bag: Bag, topic: Topic) -> Reference:
    if topic.type != FIX:
        rows = np.array([pose_row(time, message) for time, message in bag.decoded(topic)]).reshape(-1, 8)
        return Reference(rows[:, 0], rows[:, 1:4], rows[:, 4:], topic.name)

    rows = np.array(
        [
            (stamp(fix) or time, fix.latitude, fix.longitude, fix.altitude, fix.status.status)
            for time, fix in bag.decoded(topic)
        ]
    ).reshape(-1, 5)
    # Some drivers send 0° north, 0° east with a good status while they search.
    fixed = (rows[:, 4] >= 0) & np.isfinite(rows[:, 1:3]).all(axis=1) & rows[:, 1:3].any(axis=1)
    if not fixed.any():
        raise RioError(f"{topic.name} never had a fix. Choose another reference.")
    if not fixed.all():
        bag.notes.append(f"Dropped {np.sum(~fixed)} messages on {topic.name} that had no fix.")
    rows = rows[fixed]
    known = np.flatnonzero(np.isfinite(rows[:, 3]))  # the altitude may be NaN
    rows[:, 3] = np.interp(np.arange(len(rows)), known, rows[known, 3]) if len(known) else 0
    return Reference(rows[:, 0], local_metres(rows[:, 1:4]), None, topic.name)
