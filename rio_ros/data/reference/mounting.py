"""How the IMU sits on the body that a reference follows, where the motion shows it."""

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import planar
from rio_ros.data.recording import Reference
from rio_ros.data.reference.yaw import YawFit, in_shared_band, reference_attitudes

MIN_STEPS = 20 * STEP_RATE
MIN_AGREEMENT = 0.6  # of horizontal accelerations, without which the yaw is a guess
RIGID_DEG = 10.0  # median wander of a mounting that counts as fixed
MIN_SWING = 0.05  # rad/s RMS: the turning that makes a direction of the lever arm visible
MIN_EXPLAINED = 0.2  # of one half's residual, by the lever arm of the other half
LEVER_ARM_M = (0.05, 5.0)


def find_rotation(steps: Steps, reference: Reference, fit: YawFit) -> Rotation | None:
    """From the IMU's axes to those of the reference's body."""
    if reference.orientation is None or fit.valid.sum() < MIN_STEPS:
        return None
    ours, theirs = planar(fit.inertial[fit.valid]), planar((fit.inertial - fit.residual)[fit.valid])
    if np.vdot(ours, theirs).real <= MIN_AGREEMENT * np.linalg.norm(ours) * np.linalg.norm(theirs):
        return None
    to_world = Rotation.from_rotvec(np.outer(-fit.yaw, [0, 0, 1])) * Rotation.from_quat(steps.orientation)
    mountings = (reference_attitudes(steps.time, reference).inv() * to_world)[np.flatnonzero(fit.valid)]
    mean = mountings.mean()
    return mean if np.degrees(np.median((mountings * mean.inv()).magnitude())) < RIGID_DEG else None


def find_lever_arm(steps: Steps, fit: YawFit) -> Array | None:
    """(3,) m from the reference's point to the IMU, in the IMU's axes; zero along an axis that it only turns about."""
    if fit.valid.sum() < MIN_STEPS:
        return None
    attitude = Rotation.from_quat(steps.orientation).as_matrix()
    # Turning adds dR/dt · arm to the IMU's velocity.
    swing = in_shared_band(np.diff(attitude, axis=0, prepend=attitude[:1]) / STEP_S)[fit.valid]
    halves = [
        (turning.reshape(-1, 3), residual.ravel())
        for turning, residual in zip(np.array_split(swing, 2), np.array_split(fit.residual[fit.valid], 2), strict=True)
    ]
    arms = [_solve(*half) for half in halves]
    for arm, (turning, residual) in zip(arms, halves[::-1], strict=True):
        if np.sum((residual - turning @ arm) ** 2) >= (1 - MIN_EXPLAINED) * np.sum(residual**2):
            return None
    arm = _solve(*map(np.concatenate, zip(*halves, strict=True)))
    return arm if LEVER_ARM_M[0] < np.linalg.norm(arm) < LEVER_ARM_M[1] else None


def _solve(turning: Array, residual: Array) -> Array:
    """Least squares, within the directions that the turning shows."""
    power, directions = np.linalg.eigh(turning.T @ turning)
    seen = power > max(MIN_SWING**2 * len(turning) / 3, 0.05 * power.max())
    return directions[:, seen] @ (directions[:, seen].T @ (turning.T @ residual) / power[seen])
