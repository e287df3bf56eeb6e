"""The yaw between a reference's world and the attitude filter's frame, which drifts."""

from typing import NamedTuple

import numpy as np
from scipy.fft import fft, fftfreq, next_fast_len
from scipy.signal import butter, fftconvolve, sosfiltfilt
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_RATE, STEP_S, Array, resampled
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import planar, yawed
from rio_ros.data.recording import Reference

SHARED_BAND = butter(2, (0.1, 2.0), "band", fs=STEP_RATE, output="sos")  # where IMU and reference are both sound
# Narrower, because a stride's sway differs between the IMU and a reference worn elsewhere on the body.
COURSE_BAND = butter(2, (0.12, 0.9), "band", fs=STEP_RATE, output="sos")
FASTEST_DRIFT = np.radians(3)  # per s
WANDER_S = 20.0


class YawFit(NamedTuple):
    yaw: Array  # (T,) rad, from the reference's world to the HACF
    velocity: Array  # (T, 3) m/s: the reference's, in the HACF, each step's mean
    valid: Array  # (T,) False where the reference is masked or absent
    inertial: Array  # (T, 3) m/s: the IMU's velocity within the shared band
    residual: Array  # (T, 3) m/s: what the reference leaves of that unexplained


def fit_yaw(steps: Steps, reference: Reference, masked: Array) -> YawFit:
    """For one unbroken run of at least two seconds and a mended reference on the same clock."""
    velocity, valid = _step_velocities(steps.time, reference, masked)
    felt = integrated_acceleration(steps)
    inertial, theirs = in_shared_band(felt), in_shared_band(velocity)
    yaw = _yaw_drift(steps, reference)
    ours, turned = (sosfiltfilt(COURSE_BAND, planar(v)) for v in (felt, velocity))
    turned = turned * np.exp(1j * yaw)
    # Scaled down where either side is violent, so that a fault which the mask missed cannot outvote the rest.
    agreement = ours * turned.conj() * valid / np.sqrt(abs(_smoothed(abs(ours) ** 2 + abs(turned) ** 2, 1.0)) + 1e-3)
    steady = _steady_drift(agreement)
    agreement = agreement * np.exp(-1j * steady)
    yaw = yaw + steady + np.angle(_smoothed(agreement, WANDER_S) + 0.1 * agreement.real.mean())
    return YawFit(yaw, yawed(velocity, yaw), valid, inertial, inertial - yawed(theirs, yaw))


def integrated_acceleration(steps: Steps) -> Array:
    """(T, 3) each step's mean velocity, up to an offset that drifts."""
    change = steps.tokens[:, rows.ACCEL].mean(axis=1, dtype=np.float64) * STEP_S
    return change.cumsum(axis=0) - change / 2


def in_shared_band(velocity: Array) -> Array:
    return sosfiltfilt(SHARED_BAND, velocity, axis=0)


def reference_attitudes(time: Array, reference: Reference) -> Rotation:
    assert reference.orientation is not None
    return Rotation.from_quat(reference.orientation[np.searchsorted(reference.time[:-1], time)])


def _step_velocities(time: Array, reference: Reference, masked: Array) -> tuple[Array, Array]:
    """In the reference's own frame, with masked steps bridged so that they cannot ring through a filter."""
    edges = np.hstack([time[0] - STEP_S, time])
    velocity = np.diff(resampled(edges, reference.time, reference.position), axis=0) / STEP_S
    stretch = np.searchsorted(np.hstack([reference.time[0], masked.ravel(), reference.time[-1]]), edges)
    valid = (stretch[1:] == stretch[:-1]) & (stretch[1:] % 2 == 1)
    return resampled(time, time[valid], velocity[valid]) if valid.any() else velocity, valid


def _yaw_drift(steps: Steps, reference: Reference) -> Array:
    """(T,) the yaw from the reference's world to the HACF, up to a constant."""
    if reference.orientation is None:
        # The filter's changing guess at the bias turns its frame. Without that, the drift is nearly steady.
        return -STEP_S * np.einsum("tb,tb->t", steps.gyro_bias, steps.tokens[:, rows.BODY_AXES, 2]).cumsum()
    ours, theirs = (
        Rotation.from_quat(steps.orientation).as_matrix(),
        reference_attitudes(steps.time, reference).as_matrix(),
    )
    # Both see which way is up, which gives the mounting but for a yaw that the caller's constant absorbs.
    left, _, right = np.linalg.svd(ours[:, 2].T @ theirs[:, 2])
    mounting = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    between = ours @ mounting @ theirs.transpose(0, 2, 1)
    turn = between[:, 0, 0] + between[:, 1, 1] + 1j * (between[:, 1, 0] - between[:, 0, 1])
    return np.unwrap(np.angle(_smoothed(turn, 3.0)))


def _steady_drift(agreement: Array) -> Array:
    """(T,) the straight line that best follows the phase of `agreement`: the peak of its spectrum."""
    size = next_fast_len(16 * len(agreement))
    spectrum, rates = fft(agreement, size), 2 * np.pi * fftfreq(size, STEP_S)
    # A mild preference for no drift settles recordings with a single turn, which any line would fit.
    peak = np.argmax(abs(spectrum) * (1 - 0.3 * abs(rates) / FASTEST_DRIFT) * (abs(rates) < FASTEST_DRIFT))
    return np.asarray(rates[peak] * STEP_S * np.arange(len(agreement)) + np.angle(spectrum[peak]))


def _smoothed(values: Array, sigma_s: float) -> Array:
    offsets = np.arange(-4 * sigma_s, 4 * sigma_s + STEP_S / 2, STEP_S)
    bell = np.exp(-0.5 * (offsets / sigma_s) ** 2)
    return fftconvolve(values, bell, "same") / fftconvolve(np.ones(len(values)), bell, "same")
