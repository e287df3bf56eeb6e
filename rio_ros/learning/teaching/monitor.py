"""Whether the teacher can be believed, from its poses and from what the IMU felt meanwhile."""

import math
from collections import deque

import numpy as np

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import Array
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.data.recording import Reference
from rio_ros.data.reference.faults import FARTHEST_M

TIME, POSITION, ORIENTATION = 0, slice(1, 4), slice(4, 8)  # of a pose; its quaternion is zero if there is none
CLOSEST_S = 0.02  # between the poses that are kept
KEPT_POSES = 6000
SILENCE_S = 2.0
FAR_AHEAD_S = 60.0
QUARANTINE_S = 3.0  # a pose is trusted once the teacher has gone on working for so long

JUMP_M, JUMP_RAD = 0.3, 0.5  # beyond what the motion explains
HARDEST_ACCEL, FASTEST_TURN = 4.0, 10.0  # m/s² and rad/s
STAMP_JITTER_S = 0.05
STILL = 1e-3  # m, and the same of a quaternion
FROZEN_S = 1.0
FELT_S = 0.5  # the end of that time, when a rig that has stopped no longer rocks
RESTLESS_ACCEL, RESTLESS_TURN = 0.3, math.radians(4)  # m/s² of scatter, and rad/s

FAILURES = {
    "silent": "went silent",
    "clock": "sends stamps that are stuck or not on the IMU's clock",
    "frozen": "froze: it repeats one pose while the IMU moves",
    "reset": "was reset to its origin",
    "jump": "jumped",
    "not_finite": "sent values that are not finite",
}


class Monitor:
    """Keeps the poses since the latest failure. A failure may have moved the teacher's world, so it drops the rest."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._arrived: deque[Array] = deque(maxlen=KEPT_POSES)
        self._waiting, self._source, self._published = np.empty((0, 8)), "", False
        self.failures = 0  # how often the poses have broken off
        self.failure = ""  # a key of FAILURES, until the teacher has outlasted the quarantine again
        self.restart()

    def restart(self) -> None:
        self._poses: deque[list[float]] = deque(maxlen=KEPT_POSES)
        self._latest: list[float] | None = None
        self._unmoved: list[float] | None = None  # the first of the poses that the latest repeats
        self._arrival_speed, self._frozen = 0.0, False
        self._first = math.inf  # the IMU's first stamp
        self._heard = -math.inf  # the IMU's time when poses last came, whatever their stamps

    def observe(self, poses: Reference) -> None:
        if not len(poses.time):
            return
        self._source, self._published = poses.source or "teacher", poses.published
        orientation = np.zeros((len(poses.time), 4)) if poses.orientation is None else poses.orientation
        self._arrived.append(np.column_stack([poses.time, poses.position, orientation]))

    def review(self, until: float, felt: list[Steps]) -> None:
        """Judge the poses stamped up to `until`. `felt` are the IMU's latest steps."""
        if self._arrived:
            near = self._waiting[self._waiting[:, TIME] < until + FAR_AHEAD_S]
            merged = np.concatenate([near, *self._arrived])
            self._waiting, self._heard = merged[merged[:, TIME].argsort(kind="stable")], until
            self._arrived.clear()
        due, self._waiting = np.split(self._waiting, [self._waiting[:, TIME].searchsorted(until, "right")])
        for pose in due[due[:, TIME] > until - 2 * SILENCE_S].tolist():
            if not self._latest or pose[TIME] >= self._latest[TIME] + CLOSEST_S - 1e-6:
                self._take(pose)
        self._first = min(self._first, felt[0].time[0])
        if until - (self._latest[TIME] if self._latest else self._first) <= SILENCE_S:
            self._check_freeze(felt)
        elif until - self._heard < SILENCE_S / 2 and not (self._waiting[:, TIME] < until + 2 * SILENCE_S).any():
            self._fail("clock", until)
        elif self._latest:
            self._fail("silent", until)
        if self._poses and self._poses[-1][TIME] - self._poses[0][TIME] > QUARANTINE_S:
            self.failure = ""

    @property
    def sound_pose(self) -> list[float] | None:
        """The latest, unless the teacher has failed since."""
        return self._poses[-1] if self._poses else None

    def trusted(self) -> Reference | None:
        """The poses that have outlasted the quarantine."""
        if self.failure or not self._poses:
            return None
        poses = np.array(self._poses)
        poses = poses[poses[:, TIME] <= poses[-1, TIME] - QUARANTINE_S]
        trusted = Reference(poses[:, TIME], poses[:, POSITION], poses[:, ORIENTATION], self._source, self._published)
        return trusted if len(poses) else None

    def _take(self, pose: list[float]) -> None:
        previous, self._latest = self._latest, pose
        if not all(abs(value) < FARTHEST_M for value in pose[1:]):
            self._unmoved = None
            self._fail("not_finite", pose[TIME])
            return
        if previous and pose[TIME] - previous[TIME] > SILENCE_S:
            self._fail("silent", pose[TIME])
        if len(self._poses) > 1 and self._leaps(pose):
            self._fail("reset" if math.hypot(*pose[POSITION]) < JUMP_M else "jump", pose[TIME])
        if not self._unmoved or math.dist(pose[1:], self._unmoved[1:]) > STILL:
            self._unmoved, self._frozen = pose, False
            self._arrival_speed = _unbraked_speed(self._poses[-1], pose) if self._poses else 0.0
        if not self._frozen:
            self._poses.append(pose)

    def _leaps(self, pose: list[float]) -> bool:
        last = self._poses[-1]
        earlier = self._poses[-min(len(self._poses), 4)]
        step_s, before_s = pose[TIME] - last[TIME], last[TIME] - earlier[TIME]
        expected = [b + (b - a) * step_s / before_s for a, b in zip(earlier[POSITION], last[POSITION], strict=True)]
        speed = math.dist(earlier[POSITION], last[POSITION]) / before_s
        slack = JUMP_M + speed * STAMP_JITTER_S + HARDEST_ACCEL * step_s * (step_s + before_s) / 2
        if math.dist(pose[1:], last[1:]) > STILL and math.dist(pose[POSITION], expected) > slack:
            return True
        norms = math.hypot(*pose[ORIENTATION]) * math.hypot(*last[ORIENTATION])
        shared = abs(sum(a * b for a, b in zip(pose[ORIENTATION], last[ORIENTATION], strict=True)))
        return shared < norms * math.cos(min(JUMP_RAD + FASTEST_TURN * step_s, math.pi) / 2)

    def _check_freeze(self, felt: list[Steps]) -> None:
        """Wheel odometry repeats its pose at every stop, so a freeze takes a rig that has not stopped."""
        if not (self._latest and self._unmoved) or (now := self._latest[TIME]) - self._unmoved[TIME] < FROZEN_S:
            return
        tokens = np.concatenate([part.tokens[(part.time > now - FELT_S) & (part.time <= now)] for part in felt])
        if len(tokens) and not self._frozen:
            shaking = np.linalg.norm(tokens[:, rows.ACCEL].mean(axis=1).std(axis=0))
            turning = np.linalg.norm(tokens[:, rows.GYRO].mean(axis=(0, 1)))
            self._frozen = bool(self._arrival_speed > 0 or shaking > RESTLESS_ACCEL or turning > RESTLESS_TURN)
        if self._frozen:
            self._fail("frozen", now)

    def _fail(self, failure: str, time: float) -> None:
        if failure != self.failure:
            message = f"The teacher {FAILURES[failure]} (at {time:.1f} s). The IMU carried on alone until it recovered."
            self._report.say(f"teacher_{failure}", message, warning=True)
        self.failure, self.failures = failure, self.failures + 1
        self._poses.clear()


def _unbraked_speed(earlier: list[float], pose: list[float]) -> float:
    """How much of the speed between two poses could not have been lost by the next, in m/s."""
    step_s = pose[TIME] - earlier[TIME]
    return math.dist(pose[POSITION], earlier[POSITION]) / step_s - HARDEST_ACCEL * (step_s + STAMP_JITTER_S)
