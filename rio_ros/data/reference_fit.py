"""A reference track as velocities in the attitude filter's frame, whose yaw drifts."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import binary_dilation, median_filter, uniform_filter1d
from scipy.signal import butter, fftconvolve, sosfiltfilt
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.core.hacf import Steps
from rio_ros.core.rotations import planar, to_matrix, yawed
from rio_ros.data.recording import Reference

WAYPOINT_SPACING_S = 2.0  # sparser references show no acceleration, so nothing here can be fitted to them
SHARED_BAND = butter(2, (0.1, 2.0), "band", fs=STEP_RATE, output="sos")  # where IMU and reference are both sound
JUMP_M_S = 1.5
DISAGREEMENT_M_S = 0.4


@dataclass(frozen=True)
class ReferenceFit:
    velocity: Array  # (T, 3) m/s in the HACF, each step's mean
    valid: Array  # (T,) False at jumps, in dropouts and beyond the reference's ends
    notes: list[str] = field(default_factory=list)


def is_waypoints(reference: Reference) -> bool:
    return bool(np.median(np.diff(reference.time)) > WAYPOINT_SPACING_S)


def fit_reference(steps: Steps, reference: Reference) -> ReferenceFit:
    """For one unbroken run of at least two seconds."""
    velocity, valid = _step_velocities(steps.time, reference)
    inertial = in_shared_band(integrated_acceleration(steps))
    yaw = _yaw_drift(steps, reference)
    # An orientation already follows the drift closely, so the rest can be averaged for longer.
    for window_s in (8.0, 20.0) if reference.orientation is None else (30.0,):
        turned = in_shared_band(velocity)
        agreement = planar(inertial) * planar(yawed(turned, yaw)).conj() * valid
        yaw = yaw + _smoothed(np.unwrap(np.angle(_smoothed(agreement, window_s))), window_s / 2).real
    misfit = np.linalg.norm(inertial - yawed(turned, yaw), axis=1)
    misfit = uniform_filter1d(misfit, 2 * STEP_RATE)
    valid &= misfit < max(DISAGREEMENT_M_S, 3 * np.median(misfit))
    return ReferenceFit(yawed(velocity, yaw), valid)


def integrated_acceleration(steps: Steps) -> Array:
    """(T, 3) each step's mean velocity, up to an offset that drifts."""
    change = steps.tokens[:, rows.ACCEL].mean(axis=1, dtype=np.float64) * STEP_S
    velocity: Array = change.cumsum(axis=0) - change / 2
    return velocity


def in_shared_band(velocity: Array) -> Array:
    filtered: Array = sosfiltfilt(SHARED_BAND, velocity, axis=0)
    return filtered


def _step_velocities(time: Array, reference: Reference) -> tuple[Array, Array]:
    """In the reference's own frame, with jumps bridged so that they cannot ring through a filter."""
    edges = np.concatenate([[time[0] - STEP_S], time])
    position = np.stack([np.interp(edges, reference.time, axis) for axis in reference.position.T], axis=1)
    velocity = np.diff(position, axis=0) / STEP_S
    spacing = np.diff(reference.time)
    spacing_now = np.concatenate([[np.inf], spacing, [np.inf]])[np.searchsorted(reference.time, time)]
    covered = spacing_now <= max(0.5, 3 * np.median(spacing))
    usual = np.stack([median_filter(axis, STEP_RATE + 1, mode="nearest") for axis in velocity.T], axis=1)
    surprise = np.linalg.norm(velocity - usual, axis=1)
    jumps = surprise > JUMP_M_S + 3 * np.median(surprise)
    velocity[jumps] = usual[jumps]
    return velocity, ~binary_dilation(jumps | ~covered, iterations=2)


def _yaw_drift(steps: Steps, reference: Reference) -> Array:
    """(T,) the yaw from the reference's world to the HACF, up to a constant."""
    if reference.orientation is None:
        return np.zeros(len(steps))
    nearest = np.searchsorted(reference.time, steps.time).clip(max=len(reference.time) - 1)
    theirs = Rotation.from_quat(reference.orientation[nearest]).as_matrix()
    ours = to_matrix(steps.orientation)
    # Both see which way is up, which gives the mounting but for a yaw that the caller's constant absorbs.
    left, _, right = np.linalg.svd(ours[:, 2].T @ theirs[:, 2])
    mounting = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    between = ours @ mounting @ theirs.transpose(0, 2, 1)
    turn = between[:, 0, 0] + between[:, 1, 1] + 1j * (between[:, 1, 0] - between[:, 0, 1])
    return np.unwrap(np.angle(_smoothed(turn, 3.0)))


def _smoothed(values: Array, sigma_s: float) -> Array:
    offsets = np.arange(-4 * sigma_s, 4 * sigma_s + STEP_S / 2, STEP_S)
    bell = np.exp(-0.5 * (offsets / sigma_s) ** 2)
    smooth: Array = fftconvolve(values, bell, "same") / fftconvolve(np.ones(len(values)), bell, "same")
    return smooth
