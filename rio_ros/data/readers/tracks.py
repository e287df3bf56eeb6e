"""Reading a finished track: a TUM file, one of our CSVs or a bag's Odometry topic."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.rotations import IDENTITY
from rio_ros.data import tracks
from rio_ros.data.readers import poses
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.bags.files import find_parts
from rio_ros.data.readers.bags.imu import xyz
from rio_ros.data.readers.bags.poses import pose_row
from rio_ros.data.readers.bags.references import ODOMETRY, is_ours
from rio_ros.data.readers.opening import opening
from rio_ros.data.readers.tables.table import Table
from rio_ros.data.recording import Reference
from rio_ros.data.tracks import Track


def read_track(path: str | Path, source: str | None = None) -> Track:
    """`source` is the topic in a bag; by default `rio/odom`, or else the only Odometry. Of restarts, the longest."""
    path = Path(path)
    notes: list[str] = []
    with opening(path) as scratch:
        if parts := find_parts(path):
            track = _from_bag(Bag(parts, scratch, notes), source)
        elif path.is_dir():
            raise RioError("This folder is not a bag. Give a bag, a TUM file or a CSV written by rio run.")
        else:
            track = _from_table(Table(path, notes))
        rows, orientation = poses.usable_rows(
            Reference(track.time, track.position, track.orientation, track.source), notes
        )
    if orientation is None:
        orientation = np.tile(IDENTITY, (len(rows), 1))
    return replace(_take(track, rows), orientation=orientation, notes=tuple(notes))


def _from_table(table: Table) -> Track:
    names = table.above[-1] if table.above else []
    wanted = [*tracks.TUM_COLUMNS, "vx", "vy", "vz", *tracks.POSITION_COVARIANCE, *tracks.VELOCITY_COVARIANCE, "track"]
    if not set(wanted) <= set(names):
        found = poses.from_table(table)
        orientation = np.zeros((len(found.time), 4)) if found.orientation is None else found.orientation
        return Track(found.time, found.position, orientation, source=found.source)

    def covariance(entries: Array) -> Array:
        matrices = np.zeros((len(entries), 3, 3))
        rows, columns = np.transpose(tracks.COVARIANCE_ENTRIES)
        matrices[:, rows, columns] = matrices[:, columns, rows] = entries
        return matrices

    v = table.numbers([names.index(name) for name in wanted])
    track = Track(v[:, 0], v[:, 1:4], v[:, 4:8], v[:, 8:11], covariance(v[:, 11:15]), covariance(v[:, 15:19]))
    return _longest(replace(track, source=table.path.name), np.diff(v[:, 19]) != 0, table.notes)


def _from_bag(bag: Bag, name: str | None) -> Track:
    from scipy.spatial.transform import Rotation  # takes a while to import

    topics = [topic for topic in bag.topics.values() if topic.type == ODOMETRY and topic.messages]
    chosen = [topic for topic in topics if (topic == bag.find(name) if name else is_ours(topic))]
    if not name and not chosen:
        chosen = topics
    if len(chosen) != 1:
        found = ", ".join(topic.name for topic in topics) or "none"
        raise RioError(f"Name one of the bag's Odometry topics that have messages: {found}.")
    rows = [
        np.concatenate(
            [pose_row(time, odom), xyz(odom.twist.twist.linear), odom.pose.covariance, odom.twist.covariance]
        )
        for time, odom in bag.decoded(chosen[0])
    ]
    if not rows:
        raise RioError(f"No message on {chosen[0].name} could be decoded. Choose another topic.")
    v = np.array(rows)
    pose_covariance, twist_covariance = v[:, 11:].reshape(-1, 2, 6, 6)[:, :, :3, :3].swapaxes(0, 1)
    # The twist is in the child frame.
    usable = np.linalg.norm(v[:, 4:8], axis=1, keepdims=True) > 0
    turn = Rotation.from_quat(np.where(usable, v[:, 4:8], IDENTITY)).as_matrix()
    track = Track(
        v[:, 0],
        v[:, 1:4],
        v[:, 4:8],
        np.einsum("nij,nj->ni", turn, v[:, 8:11]),
        pose_covariance if pose_covariance.any() else None,  # all zeros means unknown
        turn @ twist_covariance @ turn.swapaxes(1, 2) if twist_covariance.any() else None,
        chosen[0].name,
    )
    return _longest(track, np.diff(track.time) < -1, bag.notes)


def _longest(track: Track, restarts: Array, notes: list[str]) -> Track:
    numbers = np.r_[0, np.cumsum(restarts)]
    if numbers[-1]:
        notes.append(f"{track.source} holds {numbers[-1] + 1} tracks. The longest is used.")
    return _take(track, numbers == tracks.longest_track(numbers))


def _take(track: Track, rows: Array) -> Track:
    taken: dict[str, Any] = {name: value[rows] for name, value in vars(track).items() if isinstance(value, np.ndarray)}
    return replace(track, **taken)
