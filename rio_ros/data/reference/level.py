"""Finding which way is up in a reference's world, for those that use a camera's axes or north, east, down."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import STEP_RATE, Array, resampled
from rio_ros.data.recording import Reference
from rio_ros.data.reference.clock import find_clock_offset
from rio_ros.data.reference.motion import Motion, reference_motion

SMOOTHING_STEPS = STEP_RATE / 2
MIN_EXPLAINED = 0.8  # of the IMU's turning
MIN_TILT_DEG = 15.0  # a hill can tilt the axis of all turns by less


def find_up(imu: Motion, reference: Reference) -> Array | None:
    """The world's up as a unit vector, if that is clearly not z."""
    up = _axis_of_turning(imu, reference_motion(reference))
    if up is None:
        return None
    # Some sources give orientations in another world than positions. Travel is mostly level, which tells.
    height, spread = np.std(reference.position @ up), np.std(reference.position, axis=0)
    return up if height <= spread[2] + 0.1 * np.linalg.norm(spread) else None


def _axis_of_turning(imu: Motion, reference: Motion) -> Array | None:
    """The axis about which the reference turns as the IMU does about gravity, if that is clearly not z."""
    if reference.spin is None or imu.spin is None:
        return None
    spin = gaussian_filter1d(reference.spin, SMOOTHING_STEPS, axis=0)
    usual_axis = np.linalg.eigh(spin.T @ spin)[1][:, -1]
    for guess in (np.array([0.0, 0.0, 1.0]), usual_axis, -usual_axis):
        # The clock comes first, and it needs a rough idea of up.
        clock = find_clock_offset(imu, replace(reference, spin=np.outer(reference.spin @ guess, [0, 0, 1])))
        if clock is None or clock.cue != "turning":
            continue
        time = reference.time + clock.seconds
        shared = (time > imu.time[0]) & (time < imu.time[-1])
        if not shared.any():
            continue
        turning = resampled(time[shared], imu.time, gaussian_filter1d(imu.spin, SMOOTHING_STEPS, axis=0))[:, 2]
        up = np.linalg.lstsq(spin[shared], turning, rcond=0.2)[0]  # axes that it hardly turns about are left out
        if np.var(turning - spin[shared] @ up) < (1 - MIN_EXPLAINED) * np.var(turning):
            up /= np.linalg.norm(up)
            # Rolling and pitching tilt the answer, unless z itself explains the turning much less well.
            z_fails = np.var(turning - spin[shared, 2]) > 2 * np.var(turning - spin[shared] @ up)
            return up if z_fails and up[2] < np.cos(np.radians(MIN_TILT_DEG)) else None
    return None


def levelled(reference: Reference, up: Array) -> Reference:
    """Turned, world and orientation alike, so that `up` becomes z."""
    across = np.eye(3)[np.abs(up).argmin()]
    across = (across - up * (across @ up)) / np.sqrt(1 - (across @ up) ** 2)
    turn = Rotation.from_matrix([across, np.cross(up, across), up])
    orientation = (turn * Rotation.from_quat(reference.orientation)).as_quat()
    return replace(reference, position=turn.apply(reference.position), orientation=orientation)
