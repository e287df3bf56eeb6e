"""A reference track as velocities in the attitude filter's frame, whose yaw drifts."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.data.reference.match import Match
from rio_ros.data.reference.yaw import YawFit, fit_yaw

DISAGREEMENT_M_S = 0.4


@dataclass(frozen=True)
class ReferenceFit:
    velocity: Array  # (T, 3) m/s in the HACF, each step's mean
    valid: Array  # (T,) False at jumps, in dropouts and beyond the reference's ends


def fit_matched(steps: Steps, match: Match) -> ReferenceFit:
    """For one unbroken run of at least two seconds, of those that were matched to the reference together."""
    return without_misfits(fit_yaw(steps, match.reference, match.masked))


def without_misfits(fit: YawFit) -> ReferenceFit:
    """Invalid also wherever the IMU does not bear the reference out."""
    misfit = uniform_filter1d(np.linalg.norm(fit.residual, axis=1), 2 * STEP_RATE)
    usual = np.median(misfit[fit.valid]) if fit.valid.any() else 0.0
    return ReferenceFit(fit.velocity, fit.valid & (misfit < max(DISAGREEMENT_M_S, 3 * usual)))
