"""A reference made fit to compare with an IMU: mended, level, on its clock and at its place on the rig."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import Array, resampled
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import yawed
from rio_ros.data.recording import Reference
from rio_ros.data.reference.clock import find_clock_offset
from rio_ros.data.reference.faults import mend, readable
from rio_ros.data.reference.level import find_up, levelled
from rio_ros.data.reference.motion import imu_motion, reference_motion
from rio_ros.data.reference.mounting import MIN_STEPS, find_lever_arm, find_rotation
from rio_ros.data.reference.yaw import fit_yaw

WAYPOINT_SPACING_S = 2.0  # sparser references show no acceleration, so nothing can be fitted to them
NOTABLE_TURN_DEG = 10.0


@dataclass(frozen=True)
class Match:
    given: Reference  # the readable rows, otherwise untouched
    reference: Reference  # with all that follows applied
    masked: Array = field(default_factory=lambda: np.empty((0, 2)))  # (n, 2) s on the IMU's clock: starts and ends
    clock_offset_s: float = 0.0  # added to its stamps
    notes: list[str] = field(default_factory=list)


def is_waypoints(reference: Reference) -> bool:
    return bool(np.median(np.diff(reference.time)) > WAYPOINT_SPACING_S)


def match_reference(runs: list[Steps], reference: Reference) -> Match:
    """For the unbroken runs of one recording. Only what the data proves is changed."""
    notes: list[str] = []
    given = readable(reference, notes)
    if is_waypoints(given) or not runs:
        return Match(given, given, notes=notes)
    reference, masked, found = mend(given)
    notes += found

    imu = imu_motion(Steps.join(runs))
    if not given.published and (up := find_up(imu, reference)) is not None:
        notes.append(f"In the reference's world, up is {_listed(up)} rather than z.")
        reference = levelled(reference, up)
    clock = find_clock_offset(imu, reference_motion(reference))
    offset = clock.seconds if clock else 0.0
    if clock and offset:
        notes.append(
            f"The reference's clock is {abs(offset):.3f} s {'behind' if offset > 0 else 'ahead of'} the IMU's, "
            f"judging by the {clock.cue} (correlation {clock.correlation:.2f})."
        )
    elif not clock and not given.published:
        notes.append("The motion does not show the reference's clock offset, so its stamps are taken as they are.")
    reference, masked = replace(reference, time=reference.time + offset), masked + offset

    if not given.published:
        reference = _at_the_imu([run for run in runs if len(run) >= MIN_STEPS], reference, masked, notes)
    return Match(given, reference, masked, offset, notes)


def _at_the_imu(runs: list[Steps], reference: Reference, masked: Array, notes: list[str]) -> Reference:
    if not runs:
        return reference
    fits = [fit_yaw(run, reference, masked) for run in runs]
    steps, fit = max(zip(runs, fits, strict=True), key=lambda pair: pair[1].valid.sum())

    rotation = find_rotation(steps, reference, fit)
    if rotation is not None and np.degrees(rotation.magnitude()) > NOTABLE_TURN_DEG:
        axis = _listed(rotation.as_rotvec() / rotation.magnitude())
        notes.append(f"The IMU is turned {np.degrees(rotation.magnitude()):.0f}° about {axis} on the reference's body.")
        reference = replace(reference, orientation=(Rotation.from_quat(reference.orientation) * rotation).as_quat())

    arm = find_lever_arm(steps, fit)
    if arm is not None:
        notes.append(f"The IMU is at {_listed(arm)} m from the point that the reference follows, along its own axes.")
        time = np.concatenate([run.time for run in runs])
        offsets = [
            yawed(Rotation.from_quat(run.orientation).apply(arm), -fit.yaw) for run, fit in zip(runs, fits, strict=True)
        ]
        reference = replace(
            reference, position=reference.position + resampled(reference.time, time, np.vstack(offsets))
        )
    return reference


def _listed(vector: Array) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*vector.round(2) + 0.0)
