"""The ensemble's belief as an estimate that can be trusted: calibrated, bounded, and wide where it is lost."""

from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.ensemble import Belief
from rio_ros.core.model import Calibration
from rio_ros.core.report import Report
from rio_ros.core.tether import Tether

MEMORY_S = 4.0  # over which strangeness is averaged
LOST_ABOVE, FOUND_BELOW = 0.6, 0.3  # of that average
STILL_VARIANCE = 1e-6  # (m/s)²
LOST_VARIANCE = 0.45**2  # (m/s)²; its 95 % ellipse holds the 1 m/s at which an unknown robot may glide unfelt
UNFAMILIAR = (
    "This motion is unfamiliar to the model, so the track is unreliable and its covariance is wide. "
    "Choose another model, or train one for this rig with `rio train`."
)


class Estimates(NamedTuple):
    velocity: Array  # (T, 3) m/s, HACF
    variance: Array  # (T, 3) (m/s)² of one second's mean; x and y are equal, so a yaw leaves it unchanged
    ensemble_variance: Array  # (T,)
    unfamiliar: Array  # (T,)
    held: Array  # (T,) the velocity is held at zero


class Uncertainty:
    def __init__(self, calibration: Calibration, report: Report) -> None:
        self.calibration, self._report = calibration, report
        self._strangeness, self._lately, self._lost = 0.0, 0.0, False
        self._tether = Tether()

    def push(self, belief: Belief, at_rest: Array) -> Estimates:
        calibration = self.calibration
        # The scale was measured on familiar motion. On the rest, the network has learned its errors directly.
        scale = calibration.variance_scale + (1 - calibration.variance_scale) * belief.strangeness
        base = (calibration.base_variance, calibration.base_variance, 0.0)
        variance = scale[:, None] * (belief.variance.take((0, 0, 1), axis=1) + base) + STILL_VARIANCE
        held = at_rest & calibration.holds_still
        strange = np.maximum(belief.strangeness, belief.spread > calibration.familiar_spread)
        floor = self._floors(strange.tolist(), variance[:, 0].tolist(), held.tolist())
        speed = np.sqrt(np.square(belief.velocity).sum(axis=1))
        velocity = belief.velocity * (~held * calibration.top_speed / np.maximum(speed, calibration.top_speed))[:, None]
        if calibration.stays_level:
            velocity[:, 2] = self._tether.restrain(velocity[:, 2], held)
        variance[held & (belief.strangeness < 0.5)] = STILL_VARIANCE  # a strange hum may be a cruising car
        variance[:, :2] = np.maximum(variance[:, :2], floor[:, None])
        return Estimates(velocity, variance, belief.spread, floor > 0, held)

    def _floors(self, strangeness: list[float], variances: list[float], held: list[bool]) -> Array:
        """The least variance that each step may claim, which is zero while the motion is familiar.

        A quiet IMU changes nothing: an unfamiliar vehicle may be parked or cruising.
        """
        floors, share = [], STEP_S / MEMORY_S
        for strange, variance, still in zip(strangeness, variances, held, strict=True):
            if not still:
                self._strangeness += share * (strange - self._strangeness)
                self._lately += share * (variance - self._lately)
                was_lost, self._lost = self._lost, self._strangeness > (FOUND_BELOW if self._lost else LOST_ABOVE)
                if self._lost and not was_lost:
                    self._report.say("unfamiliar", UNFAMILIAR, warning=True)
            floors.append(max(self._lately, LOST_VARIANCE) if self._lost else 0.0)
        return np.array(floors)
