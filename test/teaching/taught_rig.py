"""A rig that the pedestrian model misjudges: it travels 1.6 times as far as its gait suggests."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.rotations import planar, yawed
from rio_ros.core.simulation import sense, simulate_walk
from rio_ros.data.recording import Recording, Reference

CORNERS = [(6 + 4.3 * index + index**2 % 3, 70 * (-1) ** (index // 2) + 20 * index % 50) for index in range(30)]


def rig(duration_s, rate=100):
    """Its teacher runs at 20 Hz, in a world with another yaw and origin."""
    walk, position, orientation = simulate_walk(duration_s, rate, corners=CORNERS)
    position, attitude = position * [1.6, 1.6, 1], Rotation.from_quat(orientation)
    samples = sense(walk.time, np.gradient(position, walk.time, axis=0), attitude, np.random.default_rng(0))
    turned = (Rotation.from_euler("z", 2.0) * attitude).as_quat()
    every = slice(None, None, rate // 20)
    return Recording("rig", samples, Reference(walk.time[every], yawed(position, 2.0)[every] + 9, turned[every]))


def speed_error(states, recording, start, end):
    """The relative error of the distance travelled between two times."""
    seconds = np.arange(start, end + 0.5)
    ours = np.interp(seconds, states["time"], planar(states["position"]))
    theirs = np.interp(seconds, recording.reference.time, planar(recording.reference.position))
    return abs(np.abs(np.diff(ours)).sum() / np.abs(np.diff(theirs)).sum() - 1)


def broken(recording, kind, start, end=np.inf):
    """With a teacher that fails so between two times."""
    poses = recording.reference
    time, position, orientation = poses.time.copy(), poses.position.copy(), poses.orientation.copy()
    first, during = np.searchsorted(time, start), (time >= start) & (time < end)
    if kind == "frozen":
        position[during], orientation[during] = position[first], orientation[first]
    elif kind == "reset":
        position[first:] -= position[first]
    elif kind == "jump":
        position[first:] += [0.6, -0.6, 0]
    elif kind == "not_finite":
        position[during, 1] = np.nan
    kept = ~during if kind == "silent" else slice(None)
    return replace(recording, reference=Reference(time[kept], position[kept], orientation[kept]))
