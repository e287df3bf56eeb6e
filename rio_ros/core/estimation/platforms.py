"""A platform is a list of measurements, and the noise of an IMU that is used that way."""

from dataclasses import astuple, dataclass, fields

import numpy as np

from rio_ros.core.arrays import DEGREE, Array


@dataclass(frozen=True)
class Platform:
    # The measurements, beside rest and the aids, which every platform has.
    network_velocity: bool = False
    dominant_directions: bool = False
    stance: bool = False
    no_slip: bool = False
    learned_speed: bool = False

    handheld: bool = False  # it pauses in a hand, and takes stairs and lifts
    gyro_noise: float = 1e-3  # rad/√s
    gyro_aliasing: float = 0.0  # √s, times the scatter within a step
    turn_noise: float = 0.0  # √s, times the rate
    accel_noise: float = 0.02  # m/s/√s
    accel_aliasing: float = 0.0  # √s
    impact_noise: float = 0.0  # times its square, as hard impacts clip
    network_noise: float = 0.0  # of the velocity in each step, in the network's sigmas: it has used the IMU already
    gyro_bias_sigma: float = 0.3 * DEGREE  # rad/s about the vertical, at the start
    level_bias_sigma: float = 3 * DEGREE  # and about level axes, where gravity soon shows it
    gyro_scale_sigma: float = 0.005
    lever_sigma: float = 0.5  # m
    gyro_bias_walk: float = 2e-5  # rad/s/√s
    accel_bias_walk: float = 1e-3  # m/s²/√s
    scale_sigma: float = 0.04  # of the log of the network's speed
    catch_up: float = 0.05  # the share of the speed with which the published position may follow a correction

    def record(self) -> Array:
        """As compiled code reads it."""
        layout = [(field.name, field.type) for field in fields(self)]
        return np.array([astuple(self)], np.dtype((np.record, np.dtype(layout, align=True))))


CARRIED = Platform(
    network_velocity=True,
    dominant_directions=True,
    handheld=True,
    catch_up=0.005,
    gyro_bias_sigma=0.1 * DEGREE,
    gyro_noise=5e-3,
    turn_noise=5e-3,
    accel_noise=0.5,
    network_noise=4.0,
    accel_aliasing=0.02,
)
RIGID = Platform(
    network_velocity=True,
    catch_up=0.005,
    gyro_noise=2e-3,
    turn_noise=3e-3,
    accel_noise=0.5,
    network_noise=4.0,
    accel_aliasing=0.02,
)
FOOT = Platform(
    stance=True,
    dominant_directions=True,
    turn_noise=3e-3,
    accel_noise=0.01,
    accel_aliasing=0.005,
    impact_noise=1e-4,
    gyro_bias_sigma=0.2 * DEGREE,
    level_bias_sigma=0.6 * DEGREE,
    gyro_scale_sigma=0.002,
    lever_sigma=0.1,
    catch_up=0.5,
)
VEHICLE = Platform(
    no_slip=True,
    learned_speed=True,
    gyro_noise=2e-3,
    gyro_aliasing=0.04,
    accel_noise=0.012,
    accel_aliasing=0.08,
    level_bias_sigma=0.6 * DEGREE,
    accel_bias_walk=3e-3,
    catch_up=0.3,
)
