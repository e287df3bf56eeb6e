"""How the odom frame lies on the map, from fixes alone. This starts the filter, whose updates need a rough yaw."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.estimation.map_filter import SCALE_SIGMA
from rio_ros.core.estimation.state import NETWORK_SCALE, VELOCITY, YAW, Record, forget
from rio_ros.core.vectors import from_rotation_vector, quaternion, rotate, vector

ROUGH_YAW = 0.35  # rad, one sigma: close enough to linearise about
SCALE_SLACK = 0.5  # of the odometry's distance
HEIGHT_SLACK = 10.0  # m; lifts go unseen
SIGMAS = 4.0
SMOOTH_SPAN_S, HARDEST_ACCEL, TOP_SPEED = 2.5, 5.0, 100.0  # s, m/s² and m/s


class Match(NamedTuple):
    """One point in both frames."""

    time: float  # s
    in_map: Array  # (3,) m
    in_odom: Array  # (3,) m
    variances: Array  # (3,) m², of the fix
    speed_variance: float  # (m/s)², of the odometry

    def since(self, earlier: "Match") -> tuple[complex, complex, float]:
        """The level way in the map and in odom, and the variance of their difference on one axis."""
        variance = float(self.variances[:2].max() + earlier.variances[:2].max())
        variance += self.speed_variance * abs(self.time - earlier.time)
        return complex(*(self.in_map - earlier.in_map)[:2]), complex(*(self.in_odom - earlier.in_odom)[:2]), variance


def agree(first: Match, second: Match) -> bool:
    """Whether the two are about as far apart as the odometry says, whatever its yaw."""
    in_map, in_odom, variance = second.since(first)
    rise = (second.in_map - first.in_map - second.in_odom + first.in_odom)[2]
    level = abs(abs(in_map) - abs(in_odom)) < SCALE_SLACK * abs(in_odom) + SIGMAS * math.sqrt(variance)
    return level and abs(rise) < HEIGHT_SLACK + SIGMAS * math.sqrt(first.variances[2] + second.variances[2])


def smooth(first: Match, second: Match, third: Match) -> bool:
    """Whether a vehicle could have passed through the three, whatever the odometry says."""
    before_s, after_s = second.time - first.time, third.time - second.time
    if not (0 < before_s < SMOOTH_SPAN_S and 0 < after_s < SMOOTH_SPAN_S):
        return False
    velocity, (way, _, variance) = second.since(first)[0] / before_s, third.since(second)
    slack = HARDEST_ACCEL * after_s**2 + SIGMAS * math.sqrt(variance)
    return abs(velocity) < TOP_SPEED and abs(way - velocity * after_s) < slack


def align(f: Record, first: Match, latest: Match) -> None:
    """Turns the filter so that the way between the two fits. Over a short way, the yaw remains a guess."""
    in_map, in_odom, variance = latest.since(first)
    if not (in_map and in_odom):
        return
    variance /= min(abs(in_map), abs(in_odom)) ** 2
    set_yaw(f, cmath.phase(in_map / in_odom), variance if variance < ROUGH_YAW**2 else math.inf)
    if f.oriented:
        gain = SCALE_SIGMA**2 / (SCALE_SIGMA**2 + variance)
        forget(f, NETWORK_SCALE, gain * math.log(abs(in_map / in_odom)), math.sqrt(gain * variance))


def set_yaw(f: Record, yaw: float, variance: float) -> None:
    """An infinite `variance` makes it a guess."""
    turn = from_rotation_vector((0.0, 0.0, yaw))
    velocity = vector(f.odom_velocity)
    f.nominal[VELOCITY : VELOCITY + 3] += np.subtract(rotate(turn, velocity), rotate(quaternion(f.attitude), velocity))
    f.attitude, f.oriented = turn, variance < math.inf
    if f.oriented:
        forget(f, YAW, 0.0, math.sqrt(variance))
        forget(f, NETWORK_SCALE, 0.0, SCALE_SIGMA)


def yaw_of(f: Record) -> float:
    return math.remainder(2 * math.atan2(f.attitude[2], f.attitude[3]), math.tau)
