"""Odom states and fixes in, states in the map frame out."""

import bisect
import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.core.errors import RioError
from rio_ros.core.estimation import map_filter
from rio_ros.core.estimation.measurements.fix import FIX_ERROR
from rio_ros.core.estimation.state import POSITION, VELOCITY, forget
from rio_ros.core.fixes.alignment import Match, agree, align, set_yaw, smooth, yaw_of
from rio_ros.core.report import Report
from rio_ros.core.states import joined
from rio_ros.core.vectors import quaternion, rotate, unit, vector, yawed

KEPT_S = 60
GATE = 25.0  # squared sigmas
LEAST_VARIANCE = 0.02**2  # m² and rad²; RViz gives a height variance of zero
DEFAULT_YAW_VARIANCE = math.radians(15) ** 2  # as RViz's
LEAST_LEVEL = 0.25  # of the body's x axis; any steeper and it has no clear yaw
LARGEST = 1e12  # s, m or m²
MOST_WAITING = 1_000_000
FIXES_TO_RELOCATE = 3


class MapToOdom(NamedTuple):
    """The odom frame's pose in the map. It takes the latest odom pose to the latest map pose."""

    translation: Array  # (3,) m
    yaw: float  # rad


class Fix(NamedTuple):
    time: float
    position: Array  # (3,) m
    covariance: Array  # (3, 3) m²
    yaw: float | None = None
    yaw_variance: float = DEFAULT_YAW_VARIANCE
    obeyed: bool = False
    arm: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m, body frame: to the point that was measured
    lasting: float = 0.0  # the share of the covariance that the next fixes have in common with it
    patience_s: float = 0.0  # so long after a fix that was believed, ones like this cannot overrule the estimate


class Localizer:
    """Keeps the filter as it was at the latest fix, and the odom states since, to run them again after a late fix."""

    def __init__(self, report: Report) -> None:
        self._report, self._track = report, None
        self._waiting: list[tuple[float, int, Fix]] = []
        self._arrivals = itertools.count()
        self._start_over()

    def fix(
        self,
        time: float,
        position: ArrayLike,
        covariance: ArrayLike,
        yaw: float | None = None,
        yaw_variance: float | None = None,
        *,
        obeyed: bool = False,
    ) -> None:
        """The IMU's place in the map (3,) at `time`, with its covariance (3, 3). It acts on states from then on.

        `yaw` is the heading of the IMU's x axis, as in any ROS pose. An `obeyed` fix replaces the estimate.
        """
        yaw_variance = DEFAULT_YAW_VARIANCE if yaw_variance is None else yaw_variance
        self._add(Fix(time, np.array(position, float), np.array(covariance, float), yaw, yaw_variance, obeyed))

    @property
    def waiting(self) -> int:
        """Fixes that no state has reached yet. If they stay, they are stamped on another clock."""
        return len(self._waiting)

    def push(self, states: Array) -> Array:
        """Copies of the states in the map frame, from each track's first fix on."""
        tracks = np.split(states, np.flatnonzero(states["track"][1:] != states["track"][:-1]) + 1)
        return joined([part for track in tracks if len(track) for part in self._follow(track)])

    def _add(self, fix: Fix) -> None:
        if fix.position.shape != (3,) or fix.covariance.shape != (3, 3):
            raise RioError("A fix needs a position of x, y and z and a 3 by 3 covariance.")
        spread = (fix.covariance + fix.covariance.T) / 2 + LEAST_VARIANCE * np.eye(3)
        finite = np.all(np.abs([fix.time, *fix.position, *spread.flat, fix.yaw or 0, fix.yaw_variance]) <= LARGEST)
        if not finite or fix.yaw_variance < 0 or np.linalg.eigvalsh(spread)[0] <= 0:
            self._ignore("fix_invalid", "it holds a value that is not finite or a negative variance. Check its source.")
        elif len(self._waiting) >= MOST_WAITING:
            self._ignore("fix_early", f"{MOST_WAITING:,} fixes are ahead of the IMU. Stamp them on the IMU's clock.")
        else:
            heapq.heappush(self._waiting, (fix.time, next(self._arrivals), fix._replace(covariance=spread)))

    def _start_over(self) -> None:
        self._odom, self._times = bytearray(), list[float]()  # the states; bytes are far quicker to join and cut
        self._oldest = self._newest = bytearray()  # the filter at the first of them, and at `_newest_row`
        self._newest_row, self._believed_at = 0, -math.inf
        self._first: Match
        self._rejected: list[Match] = []
        self.map_to_odom: MapToOdom | None = None

    def _follow(self, states: Array) -> list[Array]:
        if states["track"][0] != self._track:
            self._track, self._layout = states["track"][0], states.dtype
            self._start_over()
        time, done, parts = states["time"], 0, []
        while done < len(states):
            due = bool(self._waiting and self._waiting[0][0] <= time[done])
            ahead = time[done:].searchsorted(self._waiting[0][0]) if self._waiting else len(states)
            part = states[done : done + max(1, int(ahead) * (not due))]
            self._odom += part.tobytes()
            self._times += part["time"].tolist()
            while self._waiting and self._waiting[0][0] <= time[done]:
                self._apply(heapq.heappop(self._waiting)[2])
            if self._oldest:
                parts.append(self._run(self._newest, self._newest_row, len(self._times) - 1)[-len(part) :])
                self._newest_row, yaw = len(self._times) - 1, yaw_of(_filters(self._newest)[0])
                self.map_to_odom = MapToOdom(parts[-1]["position"][-1] - yawed(vector(part["position"][-1]), yaw), yaw)
            self._drop_until(len(self._times) - 1 - KEPT_S * STEP_RATE)
            done += len(part)
        return parts

    def _states(self, first: int, last: int) -> Array:
        size = self._layout.itemsize
        return np.frombuffer(self._odom[first * size : (last + 1) * size], self._layout)

    def _run(self, estimate: bytearray, first: int, last: int) -> Array:
        return map_filter.run(_filters(estimate), self._states(first, last))

    def _drop_until(self, row: int) -> None:
        if row > 0:
            if self._oldest:
                self._run(self._oldest, 0, row)
            del self._odom[: row * self._layout.itemsize], self._times[:row]
            self._newest_row -= row

    def _apply(self, fix: Fix) -> None:
        """One that is a moment out of order counts as if it were not."""
        if fix.time < self._times[0] - 1 and not fix.obeyed:
            reason = f"it is older than the track, the latest fix or {KEPT_S} s. Stamp fixes on the IMU's clock."
            return self._ignore("fix_late", reason)
        row = min(bisect.bisect_left(self._times, fix.time), len(self._times) - 1)
        state, age_s = self._states(row, row)[0], min(self._times[row] - fix.time, 1.0) * (not fix.obeyed)
        body = quaternion(state["orientation"].tolist())
        arm, forward = rotate(body, fix.arm), complex(*rotate(body, unit(0))[:2])
        in_odom = state["position"] + arm - age_s * state["velocity"]
        match = Match(fix.time, fix.position, in_odom, fix.covariance.diagonal(), state["velocity_covariance"].trace())
        if self._is_frozen(fix, match):
            return None
        yaw, yaw_variance = 0.0, math.inf
        if fix.yaw is not None and abs(forward) > LEAST_LEVEL and fix.yaw_variance <= 1:
            yaw, yaw_variance = fix.yaw - np.angle(forward), fix.yaw_variance + LEAST_VARIANCE
        variances, axes = np.linalg.eigh(fix.covariance)
        measured = np.array([(fix.position, axes.T, variances, fix.lasting, arm, age_s)], map_filter.FIX)

        estimate = self._oldest.copy()
        if estimate and not fix.obeyed:
            if row >= self._newest_row:
                estimate = self._newest.copy()
            self._run(estimate, self._newest_row if row >= self._newest_row else 0, row)
            if not self._corrected(estimate, measured, match, yaw, yaw_variance):
                if not self._overrules(fix, match):
                    return None
                estimate = self._started(fix, measured, self._rejected, state, yaw, yaw_variance)
        else:
            estimate = self._started(fix, measured, [match], state, yaw, yaw_variance)
        self._oldest = bytearray()
        self._drop_until(row)
        self._oldest, self._newest, self._newest_row = estimate, estimate.copy(), 0
        self._believed_at, self._rejected = fix.time, []
        return None

    def _is_frozen(self, fix: Fix, match: Match) -> bool:
        return False  # a place may well be given twice

    def _corrected(self, estimate: bytearray, measured: Array, match: Match, yaw: float, yaw_variance: float) -> bool:
        f = _filters(estimate)[0]
        if f.oriented:
            turn = math.remainder(yaw - yaw_of(f), math.tau)
            return map_filter.correct(_filters(estimate), measured, turn, yaw_variance) < GATE
        doubt = match.speed_variance + f.missed_speed**2 * (match.time - self._first.time)
        agrees = agree(self._first, match._replace(speed_variance=doubt))
        if not (agrees and map_filter.correct(_filters(estimate), measured, 0.0, math.inf) < GATE):
            return False
        self._orient(estimate, measured, match, yaw, yaw_variance)
        return True

    def _orient(self, estimate: bytearray, measured: Array, match: Match, yaw: float, yaw_variance: float) -> None:
        f, arm = _filters(estimate)[0], vector(measured["arm"][0])
        before = yawed(arm, yaw_of(f))
        if yaw_variance < math.inf:
            set_yaw(f, yaw, yaw_variance)
        else:
            align(f, self._first, match)
        f.nominal[POSITION : POSITION + 3] += np.subtract(before, yawed(arm, yaw_of(f)))  # the measured point stays

    def _overrules(self, fix: Fix, match: Match) -> bool:
        """For a fix that the estimate rejects."""
        run = self._rejected = [*self._rejected[-FIXES_TO_RELOCATE + 1 :], match]
        patient = fix.time - self._believed_at < min(fix.patience_s, self._believed_at - self._first.time)
        if len(run) == FIXES_TO_RELOCATE and not patient and (all(map(agree, run, run[1:])) or smooth(*run)):
            self._report.say("relocated", "Several fixes agreed against the estimate, so it has moved to them.")
            return True
        where = ", ".join(f"{value:.1f}" for value in fix.position)
        advice = f"If {FIXES_TO_RELOCATE} fixes in a row agree with each other, they are believed."
        self._ignore("fix_rejected", f"({where}) at {fix.time:.2f} s is too far from the estimate. {advice}")
        return False

    def _started(
        self, fix: Fix, measured: Array, run: list[Match], state: np.void, yaw: float, yaw_variance: float
    ) -> bytearray:
        """A new filter at the last fix of `run`."""
        estimate, self._first = bytearray(map_filter.MAP_FILTER.itemsize), run[0]
        f, errors = _filters(estimate)[0], measured[0]
        set_yaw(f, self.map_to_odom.yaw if self.map_to_odom else 0.0, math.inf)
        place, lasting = slice(POSITION, POSITION + 3), slice(FIX_ERROR, FIX_ERROR + 3)
        f.nominal[place] = fix.position - yawed(vector(errors.arm), yaw_of(f))
        f.covariance[place, place], f.covariance[lasting, lasting] = fix.covariance, np.eye(3)
        shared = -errors.axes.T * np.sqrt(fix.lasting * errors.variances) @ errors.axes
        f.covariance[place, lasting] = f.covariance[lasting, place] = shared
        in_map, in_odom, _ = run[-1].since(run[0])
        f.missed_speed = abs(abs(in_map) - abs(in_odom)) / max(fix.time - run[0].time, 1.0)
        for axis in range(3):
            forget(f, VELOCITY + axis, 0.0, math.sqrt(state["velocity_covariance"][axis, axis]) + f.missed_speed)
        self._orient(estimate, measured, run[-1], yaw, yaw_variance)
        f.nominal[place] += np.multiply(yawed(vector(state["velocity"]), yaw_of(f)), min(errors.age_s, STEP_S))
        return estimate

    def _ignore(self, kind: str, reason: str) -> None:
        self._report.say(kind, f"A position fix was rejected: {reason}", warning=True)


def _filters(estimate: bytearray) -> Array:
    return np.frombuffer(estimate, map_filter.MAP_FILTER)
