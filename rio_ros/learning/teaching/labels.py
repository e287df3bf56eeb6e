"""What a stretch of trusted poses says about the IMU's steps in that time."""

import math
from typing import NamedTuple

import numpy as np
from scipy.signal import sosfiltfilt

from rio_ros.core.arrays import STEP_RATE
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import planar
from rio_ros.data.recording import Reference
from rio_ros.data.reference.fit import without_misfits
from rio_ros.data.reference.match import match_reference
from rio_ros.data.reference.yaw import COURSE_BAND, YawFit, fit_yaw, integrated_acceleration
from rio_ros.learning.examples import Example

SHORTEST_S = 10.0
FEWEST_POSES = 10
PARKED_SPEED = 0.05  # m/s
MIN_AGREEMENT = 0.3  # correlation of the level accelerations; with less, the teacher's yaw is a guess
CHANCE_S = 3.0  # unrelated motions correlate by less than the root of this over their length


class Labels(NamedTuple):
    example: Example  # with a row for each of the steps given
    agrees: bool  # whether the IMU bears the teacher's motion out
    notes: list[str]  # on the teacher's clock and mounting


def label(steps: Steps, poses: Reference) -> Labels | None:
    """None while the two share too little time."""
    shared = slice(*steps.time.searchsorted(poses.time[[0, -1]]))
    run = steps[shared]
    poses = poses[poses.time >= steps.time[0] - 1]
    if len(run) < SHORTEST_S * STEP_RATE or len(poses.time) < FEWEST_POSES:
        return None
    match = match_reference([run], poses)
    yaw = fit_yaw(run, match.reference, match.masked)
    fit = without_misfits(yaw)
    # Standing still has no direction to get wrong.
    parked = np.abs(planar(fit.velocity)).max() < PARKED_SPEED and run.at_rest.mean() > 0.5
    agrees = bool(parked or _agreement(run, yaw) > max(MIN_AGREEMENT, math.sqrt(CHANCE_S * STEP_RATE / len(run))))
    velocity, labelled = np.zeros((len(steps), 3), np.float32), np.zeros(len(steps), bool)
    velocity[shared], labelled[shared] = fit.velocity, fit.valid & agrees
    example = Example("", steps.tokens, velocity, labelled, steps.at_rest)
    return Labels(example, agrees, match.notes)


def _agreement(steps: Steps, fit: YawFit) -> float:
    velocities = (integrated_acceleration(steps), fit.velocity)
    ours, theirs = (np.gradient(sosfiltfilt(COURSE_BAND, planar(velocity)))[fit.valid] for velocity in velocities)
    return float(np.vdot(ours, theirs).real / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9))
