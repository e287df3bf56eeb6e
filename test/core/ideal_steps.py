"""Steps and estimates as a perfect attitude filter and network would give them for a biased gyro."""

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_RATE, STEP_S
from rio_ros.core.inference.uncertainty import Estimates
from rio_ros.core.integration import Integrator
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.core.samples import Samples, Segment


def leg(seconds, speed=1.3, turn=0.0, climb=0.0, bounce=2.0, roll=0.0, quiet=False):
    """`turn` is in degrees over the leg, and `roll` the device's in degrees."""
    row = [speed, np.radians(turn) / seconds, climb, bounce, np.radians(roll), quiet]
    return np.tile(row, (round(seconds * STEP_RATE), 1))


def rest(seconds):
    return leg(seconds, speed=0, bounce=0, quiet=True)


def corridors(laps, **how):
    sides = [part for seconds in (25, 14) for part in (leg(seconds, **how), leg(2, turn=90, **how))]
    return sides * 2 * laps


class Motion:
    """`bias` is in deg/s in the body frame. The attitude filter knows its level part, and has `guess` for the rest."""

    def __init__(self, legs, bias=(0, 0, 0), guess=0.0, driver=None, variance=0.02, unfamiliar=False):
        speed, turning, climb, bounce, roll, quiet = np.concatenate(legs).T
        random, count, quiet = np.random.default_rng(0), len(speed), quiet > 0
        self.time, self.course = STEP_S * np.arange(1, count + 1), STEP_S * turning.cumsum()
        up, bias = np.stack([0 * roll, np.sin(roll), np.cos(roll)], axis=1), np.radians(bias)
        excess = up @ bias - np.radians(guess) + random.normal(0, 5e-4, count)
        yaw = self.course + STEP_S * excess.cumsum()
        tokens = np.zeros((count, rows.ROWS, 3), np.float32)
        tokens[:, rows.ACCEL, 2] = (bounce * np.sin(2 * np.pi * 1.9 * self.time))[:, None]
        attitude = Rotation.from_euler("ZX", np.stack([yaw, roll], axis=1)).as_quat()
        filter_bias = bias + up * (np.radians(guess) - up @ bias)[:, None]
        self.steps = Steps(self.time, tokens, attitude, up * (turning + excess)[:, None], filter_bias, quiet)
        velocity = np.stack([speed * np.cos(yaw), speed * np.sin(yaw), climb], axis=1)
        held = quiet & (speed == 0)
        variances = np.where(held[:, None], 1e-6, np.full((count, 3), variance))
        self.estimates = Estimates(velocity, variances, np.zeros(count), np.full(count, unfamiliar), held)
        told = None
        if driver:
            told_yaw = self.course + np.radians(driver(self.time))
            told = Rotation.from_euler("ZX", np.stack([np.nan_to_num(told_yaw), roll], axis=1)).as_quat()
            told[np.isnan(told_yaw)] = np.nan
        self.samples = Samples(self.time, np.zeros((count, 3)), np.zeros((count, 3)), told)

    def follow(self, integrator=None, chunk=2000):
        integrator, parts = integrator or Integrator(Report()), []
        for start in range(0, len(self.time), chunk):
            part = slice(start, start + chunk)
            estimates = Estimates(*(column[part] for column in self.estimates))
            parts.append(integrator.push(Segment(self.samples[part], STEP_RATE), self.steps[part], estimates))
        return np.concatenate(parts)

    def yaw_error(self, states):
        """In degrees."""
        return np.degrees(np.unwrap(yaw_of(states) - self.course))


def yaw_of(states):
    return np.angle(planar(Rotation.from_quat(states["orientation"]).apply([1, 0, 0])))
