"""Scoring the time after a teacher has failed."""

from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import planar, to_matrix
from rio_ros.core.states import STATE
from rio_ros.data.recording import Reference
from rio_ros.evaluation.alignment import best_turn
from rio_ros.evaluation.comparison import Comparison

HELD_SPEED = "held-speed"
YAW_FIT_S = 20.0  # before the failure
LEAST_FIT_M = 2.0  # travelled in that time; less shows no direction
LEAST_VARIANCE = 1e-4  # m²
PERSISTENCE_S = 1.0  # a velocity error lasts at least as long as the second that it is scored over


def held_speed(steps: Steps, reference: Reference, failure: float) -> Array:
    """The track of the last second's speed along the gyro's heading, which is what a filter with no other sensor does.

    Before the `failure` it has the reference's speed, so that its yaw can be fitted like any other track's.
    """
    time = steps.time
    yaw_rate = np.einsum("ni,ni->n", to_matrix(steps.orientation)[:, 2], steps.angular_velocity)
    known = reference[reference.time <= max(failure, reference.time[0])]
    ends = np.minimum(time, known.time[-1])
    last, before = (np.interp(at, known.time, planar(known.position)) for at in (ends, ends - 1))
    velocity = np.abs(last - before) * np.exp(1j * np.cumsum(yaw_rate) * STEP_S)
    position = np.cumsum(velocity * np.diff(time, prepend=time[0]))
    states = np.zeros(len(time), [(name, STATE[name]) for name in ("time", "position")])
    states["time"], states["position"][:, 0], states["position"][:, 1] = time, position.real, position.imag
    return states


def since_failure(pair: Comparison, reference: Reference, failure: float) -> Comparison:
    """A comparison that starts at the `failure`, with the yaw fitted before it and a covariance that grows from it."""
    states = pair.states
    first = max(failure - YAW_FIT_S, states["time"][0], reference.time[0])
    times = np.arange(first, failure, 1.0)
    ours, theirs = (
        np.diff(np.interp(times, time, planar(position))) if len(times) else times
        for time, position in ((states["time"], states["position"]), (reference.time, reference.position))
    )
    turn = best_turn(ours, theirs) if min(np.abs(ours).sum(), np.abs(theirs).sum()) > LEAST_FIT_M else None

    states = states[max(0, int(np.searchsorted(states["time"], failure)) - 1) :].copy()
    if pair.has("position_covariance"):
        covariance = states["position_covariance"][:, :2, :2]
        variances, axes = np.linalg.eigh(covariance - covariance[0])
        # A covariance can shrink on the way back to its start, but the error since the failure still grows.
        noise = (
            np.linalg.eigvalsh(states["velocity_covariance"][:, :2, :2])
            if pair.has("velocity_covariance")
            else 0 * variances
        )
        least = (
            LEAST_VARIANCE + np.cumsum(noise[:, 0] * np.diff(states["time"], prepend=states["time"][0])) * PERSISTENCE_S
        )
        covariance[:] = axes * np.maximum(variances, least[:, None])[:, None] @ axes.swapaxes(1, 2)
    return replace(pair, states=states, turn=turn)
