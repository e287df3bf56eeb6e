"""A platform is a list of measurements, and the noise of an IMU that is used that way."""

from dataclasses import astuple, dataclass, fields

import numpy as np

from rio_ros.core.arrays import DEGREE, Array

TUNE = dict(
    FADING_SHARE=1.0,
    ERROR_MEMORY_S=1.5,
    WHITE_SHARE=0.5,
    IMPACT=0.0,
    ACROSS=0.3,
    TEACHER_SKIP=100,
    EVIDENCE_S=30,
    MANOEUVRES=6.0,
    DOUBT=0.2,
    LEAST_SIGMA=0.3,
    IMPLAUSIBLE=2.5,
    SURPRISE=0.02,
    OUTLIER=2.5,
    LOST_S=10,
    PLAUSIBLE=1.5,
    CRUISE_S=20,
    SEARCH_S=10,
    START_SIGMA=1.0,
    JITTER=2.0,
    TILT_NOISE=5.0,
    BACK_NOISE=0.05,
    STAYS=0.5,
    STOPS=0.7,
    CREEP=0.15,
    BRAKED=0.4,
    GENTLEST=0.15,
    PAUSE_NOISE=0.5,
    CORNER=15,
    COURSE_NOISE=3,
    TURN_SHARE=0.5,
    RATE_SHARE=0.33,
    LOST=0.15,
    FIRST_SHARE=0.5,
    GRID_WALK=0.1,
    GRID_SHARE=0.1,
    MOST_SHARE=0.8,
    CURVE=1.3,
    TURN_WEIGHT=3.0,
    STANCE_UNREST=1.2,
    STANCE_SHARE=0.22,
    STANCE_NOISE=0.02,
    STANCE_SLOPE=0.005,
    STANCE_SLACK=1.0,
    STANCE_GATE=16,
    SLIP_NOISE=0.03,
    SLIP_SHAKE=0.05,
    SLIP_TURN=0.1,
    SLIP_ANGLE=0.03,
    SLIP_CORNER=0.01,
    SKID=99,
    SLIP_HUBER=2.0,
    BOUNCE=2.5,
    SPEED_MEMORY_S=5.0,
    SILENT=0.3,
    SPEED_SCALE_S=300,
    SURE=2.0,
    SPEED_WHITE=2.0,
    SPEED_FLOOR=0.05,
    SPEED_HUBER=2.0,
    ALIGN_SIGMA=20,
    TAUGHT_BIAS=1.0,
    FIRST_NOISE=0.1,
    FIRST_NOISE_S=0.05,
    TEACHER_WALK=0.03,
    TEACHER_DRIFT=0.02,
    NOISE_SHARE=0.1,
    LEAST_NOISE=0.03,
    TEACHER_GATE=25,
    TEACHER_HUBER=2.0,
    TURN_SCALE_SIGMA=0.05,
    GYRO_SCALE_SIGMA=0.005,
    ACCEL_BIAS_SIGMA=0.15,
    TILT_SIGMA=3.0,
    LEVEL_BIAS=0.6,
    LEVER_SIGMA=0.5,
    MOUNT_PITCH=3.0,
    MOUNT_YAW=10,
    MOUNT_WALK=0.01,
    PRUNE=150,
    SWITCH=10,
    CATCH_UP_S=2.0,
    REACH=1.0,
    HINT=0.7,
    RARE=0.02,
    RATE_NOISE=1.5,
    STRAIGHT=0.5,
    EVIDENCE=0.7,
    YAW_CATCH_S=4.0,
    UNEXPLAINED=0.2,
)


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
    gyro_bias_sigma: float = 0.3 * DEGREE  # rad/s about the vertical, at the start
    gyro_bias_walk: float = 2e-5  # rad/s/√s
    accel_bias_walk: float = 1e-3  # m/s²/√s
    scale_sigma: float = 0.06  # of the log of the network's speed
    catch_up: float = 0.05  # the share of the speed with which the published position may follow a correction

    def record(self) -> Array:
        """As compiled code reads it."""
        layout = [(field.name, field.type) for field in fields(self)] + [(k, float) for k in TUNE]
        return np.array([astuple(self) + tuple(TUNE.values())], np.dtype((np.record, np.dtype(layout, align=True))))


CARRIED = Platform(
    network_velocity=True,
    dominant_directions=True,
    handheld=True,
    catch_up=0.005,
    gyro_bias_sigma=0.1 * DEGREE,
    gyro_noise=5e-3,
    turn_noise=5e-3,
    accel_noise=3.0,
    accel_aliasing=0.02,
)
RIGID = Platform(
    network_velocity=True, catch_up=0.005, gyro_noise=2e-3, turn_noise=3e-3, accel_noise=3.0, accel_aliasing=0.02
)
UNDECIDED = Platform(accel_noise=0.1)
FOOT = Platform(stance=True, turn_noise=2e-3, accel_noise=0.01, accel_aliasing=0.005, catch_up=0.2)
VEHICLE = Platform(
    no_slip=True,
    learned_speed=True,
    gyro_noise=2e-3,
    accel_noise=0.03,
    gyro_aliasing=0.01,
    accel_aliasing=0.02,
    scale_sigma=0.5,
)
