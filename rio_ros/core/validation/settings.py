"""Settings that decide what the data cannot."""

from dataclasses import dataclass

from rio_ros.core.declarations import Declared, setting

# In the order of the bit masks of gyro axes whose negation has the same effect on gravity's direction.
INVERTIBLE = ("none", "gyro_x", "gyro_y", "accel_z", "gyro_z", "accel_y", "accel_x", "gyro")


@dataclass(frozen=True)
class InputSettings(Declared):
    accel_unit: str = setting("auto", "Unit of the acceleration.", choices=("auto", "m/s2", "g"))
    gyro_unit: str = setting("auto", "Unit of the angular velocity.", choices=("auto", "rad/s", "deg/s"))
    invert_accel: bool = setting(False, "Negate the acceleration, for sensors whose upward axis reads -9.81 at rest.")
    invert_axis: str = setting(
        "none",
        "Negate one mirrored axis, or the whole gyro, from the first sample on.",
        choices=("none", *sorted(INVERTIBLE[1:])),
    )
    stamps: str = setting(
        "auto",
        "Which times to use. auto: the header's, or the receive times if the header's do not advance.",
        choices=("auto", "header", "receive"),
    )
    ignore_covariance_flag: bool = setting(
        False, "Use gyro and acceleration even where the driver marks them as absent with a covariance of -1."
    )
