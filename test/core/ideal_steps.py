"""The filter's steps as a biased IMU and a perfect network would give them."""

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import GRAVITY, STEP_RATE, STEP_S
from rio_ros.core.estimation import platforms
from rio_ros.core.estimation.estimator import Estimator
from rio_ros.core.estimation.records import STEP
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar


def leg(seconds, speed=1.3, turn=0.0, climb=0.0, bounce=2.0, roll=0.0, quiet=False):
    """`turn` is in degrees over the leg, and `roll` the device's in degrees."""
    row = [speed, np.radians(turn) / seconds, climb, bounce, np.radians(roll), quiet]
    return np.tile(row, (round(seconds * STEP_RATE), 1))


def rest(seconds):
    return leg(seconds, speed=0, bounce=0, quiet=True)


def corridors(laps, **how):
    sides = [part for seconds in (25, 14) for part in (leg(seconds, **how), leg(2, turn=90, **how))]
    return sides * 2 * laps


def steps_of(attitude, velocity):
    """For a perfect IMU with these attitudes and velocities at the ends of the steps, and before the first."""
    turn = (attitude[:-1].inv() * attitude[1:]).as_rotvec()
    middle = attitude[:-1] * Rotation.from_rotvec(turn / 2)
    change = middle.inv().apply(np.diff(velocity, axis=0) + np.array([0, 0, GRAVITY * STEP_S]))
    rows = np.zeros(len(turn), STEP)
    rows["increments"][:, :9] = np.hstack([turn, change, change / 2])
    rows["level"], rows["velocity"], rows["driver"] = attitude[1:].as_quat(), (velocity[1:] + velocity[:-1]) / 2, np.nan
    return rows


def new_estimator(platform=platforms.CARRIED, report=None):
    return Estimator(platform, report or Report())


class Motion:
    """`bias` is in deg/s in the body frame. `false_climb` is the network's, in m/s."""

    def __init__(self, legs, bias=(0, 0, 0), driver=None, variance=0.02, unfamiliar=False, false_climb=0.0):
        speed, turning, climb, bounce, roll, quiet = np.concatenate([legs[0][:1], *legs]).T
        time, course = STEP_S * np.arange(len(speed)), STEP_S * (turning.cumsum() - turning[0])
        bobbing = bounce / (2 * np.pi * 1.9) * np.sin(2 * np.pi * 1.9 * time)
        velocity = np.stack([speed * np.cos(course), speed * np.sin(course), climb + bobbing], axis=1)
        self.rows = rows = steps_of(Rotation.from_euler("ZX", np.stack([course, roll], axis=1)), velocity)
        self.time, self.course = time[1:], course[1:]
        noise = np.random.default_rng(0).normal(0, 5e-4, (len(rows), 3))
        rows["increments"][:, :3] += STEP_S * (np.radians(bias) + noise)
        rows["velocity"][:, 2] += false_climb
        rows["velocity_variance"], rows["standing"], rows["unfamiliar"] = variance, quiet[1:], unfamiliar
        rows["stays_level"] = not climb.any()
        if driver:
            told_yaw = self.course + np.radians(driver(self.time))
            rows["driver"] = Rotation.from_euler("ZX", np.stack([np.nan_to_num(told_yaw), roll[1:]], axis=1)).as_quat()
            rows["driver"][np.isnan(told_yaw)] = np.nan

    def follow(self, estimator=None, chunk=2000, gap_s=0.0):
        estimator, self.rows["gap_s"][0] = estimator or new_estimator(), gap_s
        states = np.concatenate([estimator.push(self.rows[at : at + chunk]) for at in range(0, len(self.rows), chunk)])
        states["time"] = self.time
        return states

    def yaw_error(self, states):
        """In degrees."""
        return np.degrees(np.unwrap(yaw_of(states) - self.course))


def yaw_of(states):
    return np.angle(planar(Rotation.from_quat(states["orientation"]).apply([1, 0, 0])))
