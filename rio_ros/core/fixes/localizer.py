"""Odom states and fixes in, states in the map frame out."""

import cmath
import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.fixes.placement import Fix, Placement
from rio_ros.core.fixes.trail import KEPT_S, PLACE, TIME, Trail
from rio_ros.core.report import Report
from rio_ros.core.rotations import turned, yawed
from rio_ros.core.states import STATE

LEAST_VARIANCE = 0.02**2  # m² and rad²; RViz gives a height variance of zero
DEFAULT_YAW_VARIANCE = math.radians(15) ** 2  # as RViz's
LARGEST = 1e12  # s, m or m²
MOST_WAITING = 1_000_000
FIXES_TO_RELOCATE = 3


class MapToOdom(NamedTuple):
    """The odom frame's pose in the map. It takes the latest odom pose to the latest map pose."""

    translation: Array  # (3,) m
    yaw: float  # rad


class Localizer:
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
    ) -> None:
        """The IMU's place in the map (3,) at `time`, with its covariance (3, 3). It acts on states from then on.

        `yaw` is the heading of the IMU's x axis, as in any ROS pose.
        """
        place, spread = np.array(position, float), np.array(covariance, float)
        if place.shape != (3,) or spread.shape != (3, 3):
            raise RioError("A fix needs a position of x, y and z and a 3 by 3 covariance.")
        yaw_variance = DEFAULT_YAW_VARIANCE if yaw_variance is None else yaw_variance
        spread = (spread + spread.T) / 2 + LEAST_VARIANCE * np.eye(3)
        finite = np.all(np.abs([time, *place, *spread.flat, yaw or 0, yaw_variance]) <= LARGEST)
        if not finite or yaw_variance < 0 or np.linalg.eigvalsh(spread)[0] <= 0:
            self._ignore("fix_invalid", "it holds a value that is not finite or a negative variance. Check its source.")
        elif len(self._waiting) >= MOST_WAITING:
            self._ignore("fix_early", f"{MOST_WAITING:,} fixes are ahead of the IMU. Stamp them on the IMU's clock.")
        else:
            fix = Fix(time, place, spread, yaw, yaw_variance + LEAST_VARIANCE)
            heapq.heappush(self._waiting, (time, next(self._arrivals), fix))

    @property
    def waiting(self) -> int:
        """Fixes that no state has reached yet. If they stay, they are stamped on another clock."""
        return len(self._waiting)

    def push(self, states: Array) -> Array:
        """Copies of the states in the map frame, from each track's first fix on."""
        tracks = np.split(states, np.flatnonzero(states["track"][1:] != states["track"][:-1]) + 1)
        parts = [part for track in tracks if len(track) for part in self._follow(track)]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, STATE), *parts])

    def _start_over(self) -> None:
        self._trail = Trail()
        self._placement: Placement | None = None
        self._rival: Placement | None = None  # follows the fixes that were rejected in a row
        self.map_to_odom: MapToOdom | None = None

    def _follow(self, states: Array) -> list[Array]:
        if states["track"][0] != self._track:
            self._track = states["track"][0]
            self._start_over()
        marks, time, done, parts = self._trail.push(states), states["time"], 0, []
        while done < len(states):
            while self._waiting and self._waiting[0][0] <= time[done]:
                self._apply(heapq.heappop(self._waiting)[2])
            until = int(time.searchsorted(self._waiting[0][0])) if self._waiting else len(states)
            if self._placement:
                parts.append(self._in_map(states[done:until], marks[done:until], self._placement))
            done = until
        return parts

    def _apply(self, fix: Fix) -> None:
        mark, latest = self._trail.at(fix.time), self._rival or self._placement
        if mark is None or (latest and fix.time < latest.mark[TIME].real - 1):
            reason = f"it is older than the track, the latest fix or {KEPT_S} s. Stamp fixes on the IMU's clock."
            self._ignore("fix_late", reason)
        elif not self._placement:
            self._placement = Placement.first(fix, mark)
        elif placement := self._placement.corrected(fix, _not_before(mark, self._placement)):
            self._placement, self._rival = placement, None
        else:
            rival = self._rival or self._placement.without_yaw()
            self._rival = rival.corrected(fix, _not_before(mark, rival)) or Placement.first(fix, mark)
            if self._rival.fixes < FIXES_TO_RELOCATE:
                where = f"({fix.position[0]:.1f}, {fix.position[1]:.1f}, {fix.position[2]:.1f})"
                advice = f"If {FIXES_TO_RELOCATE} fixes in a row agree with each other, they are believed."
                self._ignore("fix_rejected", f"{where} at {fix.time:.2f} s is too far from the estimate. {advice}")
            else:
                self._placement, self._rival = self._rival, None
                self._report.say("relocated", "Several fixes agreed against the estimate, so it has moved to them.")

    def _ignore(self, kind: str, reason: str) -> None:
        self._report.say(kind, f"A position fix was rejected: {reason}", warning=True)

    def _in_map(self, odom: Array, marks: Array, placement: Placement) -> Array:
        mean, covariance, height, height_variance = placement.predict(marks)
        factor = placement.shown_factor
        scale, yaw = cmath.polar(factor)
        guess = ((factor - placement.factor) * (marks[:, PLACE] - placement.mark[PLACE]))[:, None].view(float)
        states = odom.copy()
        position, spread = states["position"], states["position_covariance"]
        position[:, :2], position[:, 2] = mean[:, :2] + guess, height
        spread[:, :2, :2] = covariance[:, :2, :2] + guess[:, None] * guess[:, :, None]
        spread[:, 2, 2] = height_variance
        states["orientation"] = turned(odom["orientation"], np.array(cmath.rect(1, yaw / 2)))
        states["velocity"] = yawed(odom["velocity"], yaw) * [scale, scale, 1]
        sideways = np.array([-factor.imag, factor.real]) / scale**2
        yaw_variance = covariance[:, 2:, 2:] @ sideways @ sideways if placement.oriented else math.inf
        states["orientation_variance"][:, 2] = np.minimum(yaw_variance, math.pi**2 / 3)
        self.map_to_odom = MapToOdom(position[-1] - yawed(odom["position"][-1], yaw), yaw)
        return states


def _not_before(mark: Array, placement: Placement) -> Array:
    """A fix that is a moment out of order counts as if it were not."""
    return mark if mark[TIME].real >= placement.mark[TIME].real else placement.mark
