"""Outages of a teacher: making them, and scoring the odometer during them."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import CHI2_95, STEP_RATE, STEP_S, Array
from rio_ros.core.fixes import Localizer
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar, to_matrix, yaw_between
from rio_ros.core.settings import Settings
from rio_ros.core.validation import validate_all
from rio_ros.data.recording import Recording
from rio_ros.data.reference.match import match_reference
from rio_ros.data.reference.yaw import fit_yaw
from rio_ros.learning.calibration import errors_per_second
from rio_ros.learning.examples import Example

OUTAGE_STEPS = 60 * STEP_RATE
LAST_POSE = 0.05**2 * np.eye(3), np.radians(2) ** 2  # m² and rad²: how well the teacher knew it


class Outages:
    """The truth is the reference as fitted to the whole recording. Nothing is aligned to the estimate."""

    def __init__(self, recording: Recording, *, own_heading: bool = True) -> None:
        """Without `own_heading`, as for skid-steered wheels, the true path takes its turns from the gyro."""
        assert recording.reference
        self._steps = steps = max(align(validate_all(recording.samples, Settings(), Report())), key=len)
        match = match_reference([steps], recording.reference)
        self._fit, self._own_heading = fit_yaw(steps, match.reference, match.masked), own_heading
        self._start = recording.samples.time[0]

    def measure(self, states: Array, first_s: float, every_s: float) -> Array:
        """For each outage: the velocity error, the error at its end, the ellipse's mean radius, and 1 if inside."""
        steps, fit = self._steps, self._fit
        states = states[states["time"].searchsorted(steps.time)]
        to_odom = np.exp(1j * np.array(list(map(yaw_between, states["orientation"], steps.orientation))))
        truth = Example("", steps.tokens, fit.velocity, fit.valid, steps.at_rest)
        error, sound = errors_per_second(planar(states["velocity"]) / to_odom, truth)
        frame = np.exp(-1j * fit.yaw) if self._own_heading else to_odom
        first, rows = int(steps.time.searchsorted(self._start + first_s)), []
        for start in range(first, max(len(steps) - OUTAGE_STEPS, first + 1), round(every_s * STEP_RATE)):
            span = slice(start, start + OUTAGE_STEPS)
            travelled = STEP_S * (planar(fit.velocity) * frame)[span][1:].sum() * to_odom[start] / frame[start]
            rows.append([np.sqrt(np.mean(np.abs(error[span][sound[span]]) ** 2)), *_at_end(states[span], travelled)])
        return np.array(rows)


def _at_end(states: Array, travelled: complex) -> tuple[float, float, bool]:
    """The teacher's last pose is given as a fix, so the ellipse is the one that the map output states."""
    localizer, axes = Localizer(Report()), to_matrix(states["orientation"][:1])[0]
    if abs(axes[2, 0]) > 0.9:  # a fix's yaw needs an x axis that is not upright
        states = states.copy()
        states["orientation"] = (
            Rotation.from_quat(states["orientation"]) * Rotation.from_euler("z", np.pi / 2)
        ).as_quat()
        axes = to_matrix(states["orientation"][:1])[0]
    localizer.fix(states["time"][0], np.zeros(3), LAST_POSE[0], float(np.angle(planar(axes[:, 0]))), LAST_POSE[1])
    last = localizer.push(states)[-1]
    miss, covariance = last["position"][:2] - [travelled.real, travelled.imag], last["position_covariance"][:2, :2]
    radius = np.sqrt(CHI2_95 * np.sqrt(np.linalg.det(covariance)))
    return float(np.linalg.norm(miss)), radius, miss @ np.linalg.solve(covariance, miss) < CHI2_95


def failed(recording: Recording, kind: str, at_s: float) -> Recording:
    """With a reference that fails so from `at_s` on."""
    poses = recording.reference
    assert poses
    after = poses.time > recording.samples.time[0] + at_s
    if kind == "silent":
        return replace(recording, reference=poses[~after])
    last, position = after.argmax() - 1, poses.position.astype(float)
    orientation = None if poses.orientation is None else poses.orientation.copy()
    if kind == "frozen" and orientation is not None:
        orientation[after] = orientation[last]
    moved = position[after] - position[last]
    broken = {"frozen": position[last], "reset": moved, "jump": position[after] + [3, 4, 0], "not_finite": np.nan}
    position[after] = broken[kind]
    return replace(recording, reference=replace(poses, position=position, orientation=orientation))
