"""Velocities to a pose with its covariance."""

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.rotations import yawed
from rio_ros.core.samples import Segment
from rio_ros.core.states import STATE
from rio_ros.core.uncertainty import Estimates


class Integrator:
    """Follows one track from the origin."""

    def __init__(self, report: Report) -> None:
        self._position, self._variance = np.zeros(3), np.full(3, 1e-4)
        self._yaw, self._last, self._broken = 0.0, Rotation.identity(), False

    def bridge(self, gap_s: float) -> None:
        """The next steps come from a fresh attitude filter, after `gap_s` without samples."""
        self._variance, self._broken = self._variance + min(gap_s, 60.0) ** 2, True

    def push(self, segment: Segment, steps: Steps, estimates: Estimates) -> Array:
        orientation = Rotation.from_quat(steps.orientation)
        if self._broken:
            _, _, z, w = (self._last * orientation[0].inv()).as_quat()
            self._yaw, self._broken = 2 * np.arctan2(z, w), False
        orientation = Rotation.from_rotvec([0, 0, self._yaw]) * orientation
        self._last = orientation[-1]
        states = np.zeros(len(steps), STATE)
        states["time"], states["orientation"] = steps.time, orientation.as_quat()
        states["velocity"] = yawed(estimates.velocity, self._yaw)
        states["position"] = self._position + STEP_S * states["velocity"].cumsum(axis=0)
        variance = self._variance + 20 * STEP_S * estimates.variance.cumsum(axis=0)
        self._position, self._variance = states["position"][-1].copy(), variance[-1]
        states["position_covariance"] = variance[:, None] * np.eye(3)
        states["velocity_covariance"] = estimates.variance[:, None] * np.eye(3)
        states["angular_velocity"], states["angular_velocity_variance"] = steps.angular_velocity, 1e-4
        states["orientation_variance"], states["at_rest"] = 1e-3, steps.at_rest
        states["ensemble_variance"], states["unfamiliar"] = estimates.ensemble_variance, estimates.unfamiliar
        return states
