"""An estimate and its reference on common times, which is what the metrics and the plots start from."""

from dataclasses import dataclass

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.rotations import planar
from rio_ros.data.recording import Reference
from rio_ros.evaluation.alignment import Alignment, align_start

RATE = 10  # Hz, at which tracks are compared
MIN_OVERLAP_S = 2.0


@dataclass(frozen=True)
class Comparison:
    states: Array  # `time`, `position` and any other fields of STATE, in time order
    time: Array  # (K,) s: every 0.1 s, or the waypoints' own times
    estimate: Array  # (K,) complex m, in the estimate's frame
    reference: Array  # (K,) complex m, in the reference's frame
    reference_height: Array  # (K,) m
    usable: Array  # (K,) False where the reference is masked
    waypoints: bool  # the reference has under one point a second, too few for a velocity
    turn: complex | None = None  # from the estimate's frame to the reference's, where earlier travel has shown it

    def has(self, *fields: str) -> bool:
        return all(field in (self.states.dtype.names or ()) for field in fields)

    def sampled(self, column: Array) -> Array:
        """One value per state, interpolated to `time`."""
        return np.asarray(np.interp(self.time, self.states["time"], column))

    def ellipses(self, field: str) -> Array:
        """(3, K): xx, xy and yy of a covariance field."""
        return np.array([self.sampled(self.states[field][:, i, j]) for i, j in ((0, 0), (0, 1), (1, 1))])

    def from_start(self) -> Alignment:
        """The alignment under which a position covariance has its meaning: no error at the start."""
        return align_start(self.estimate[self.usable], self.reference[self.usable], self.turn)

    def steps(self) -> tuple[Array, Array, Array]:
        """For each second or pair of waypoints: its middle, and the aligned track's and the reference's travel."""
        rows = np.arange(0, len(self.time), 1 if self.waypoints else RATE)
        unbroken = np.diff(np.cumsum(~self.usable)[rows]) + ~self.usable[rows[:-1]] == 0
        middles = (self.time[rows[1:]] + self.time[rows[:-1]]) / 2
        ours, theirs = np.diff(self.from_start()(self.estimate[rows])), np.diff(self.reference[rows])
        return middles[unbroken], ours[unbroken], theirs[unbroken]


def compare(
    states: Array, reference: Reference, span: tuple[float, float] | None = None, masked: Array | None = None
) -> Comparison:
    """Compare over `span`, by default the states' own; they hold their end values where they fall short of it.

    `masked` (n, 2) gives the starts and ends, in order, of the times in which the reference cannot be trusted.
    """
    if not len(states) or not len(reference.time):
        raise RioError("There is nothing to compare: the track or its reference is empty. Use a longer recording.")
    start, end = span or (states["time"][0], states["time"][-1])
    first, last = max(start, reference.time[0]), min(end, reference.time[-1])
    if last - first < MIN_OVERLAP_S:
        raise RioError(
            f"The track ({start:.1f} to {end:.1f} s) and its reference ({reference.time[0]:.1f} to "
            f"{reference.time[-1]:.1f} s) share less than {MIN_OVERLAP_S:g} s. Check that they belong together."
        )
    within = reference.time[(reference.time >= start - 1) & (reference.time <= end + 1)]
    waypoints = len(within) < last - first
    time = within if waypoints else first + np.arange(np.ceil((last - first) * RATE)) / RATE
    usable = np.ones(len(time), bool) if masked is None else np.searchsorted(masked.ravel(), time) % 2 == 0
    if usable.sum() < 2:
        raise RioError("The reference has under two usable points during the track. Choose another reference.")
    return Comparison(
        states,
        time,
        np.interp(time, states["time"], planar(states["position"])),
        np.interp(time, reference.time, planar(reference.position)),
        np.interp(time, reference.time, reference.position[:, 2]),
        usable,
        waypoints,
    )
