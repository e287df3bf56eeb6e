"""What particular loggers leave unsaid in their files. All else is told from the names and the numbers."""

import re
from typing import Literal, NamedTuple


class Vendor(NamedTuple):
    """Patterns match plain text: lower case, with no spaces or punctuation."""

    name: str = ""
    mark: str = ""  # found in the column names, which are joined by commas
    accel: str = "(?!)"  # an accelerometer's name that does not say so
    without_gravity: str = "(?!)"  # likewise for an acceleration that lacks gravity
    accel_unit: str = ""
    gyro_unit: str = ""
    ticks: tuple[float, ...] = ()  # in a second, of a clock with no unit; the first that gives an IMU's rate counts
    axes: tuple[int, int, int] = (1, 1, 1)  # signs that turn its body frame into forward, left, up
    apple_sign: Literal["no", "yes", "by platform"] = "no"  # Core Motion reports gravity, not the force against it
    metadata: str = ""  # a file beside the tables that names the phone's platform
    pauses: str = ""  # a file of the times at which the recording was started and paused


PX4 = Vendor("PX4", r"gyrorad0,", accel_unit="ms2", gyro_unit="rads", ticks=(1e6,), axes=(1, -1, -1))
VENDORS = (
    PX4,
    Vendor("MicroStrain", r"accelx8004", accel_unit="g", gyro_unit="rads", axes=(1, -1, -1)),
    Vendor("MAVLink SCALED_IMU", r"timebootms,.*xacc,.*xgyro,", accel_unit="mg", gyro_unit="mrads", axes=(1, -1, -1)),
    Vendor("EuRoC", r"qrsw", ticks=(1e9,)),
    Vendor("Xsens or Movella", r"sampletimefine", ticks=(1e4, 1e6)),  # MTi and DOT
    Vendor("OpenLog Artemis", r"rtctime,.*ax,ay,az,gx,", accel_unit="mg", gyro_unit="degs"),
    Vendor("SensorLog", r"accelerometeraccelerationx|motionuseraccelerationx", accel_unit="g", apple_sign="yes"),
    Vendor(
        "Sensor Logger for watches and headphones",
        r"^(?=.*secondselapsed)(?=.*rotation(rate)?x)(?=.*gravityx)(?!.*gyroscope)",
        accel_unit="g",
        apple_sign="yes",
        metadata="Metadata.csv",
    ),
    Vendor(
        "Sensor Logger",
        r"secondselapsed,(.*,)?([xyz]|accelerometer(uncalibrated)?[xyz]|totalacceleration[xyz]),",
        without_gravity="accelerometer",
        apple_sign="by platform",
        metadata="Metadata.csv",
    ),
    Vendor("Apple Core Motion", r"^(?=.*useracc)(?=.*(rotationrate|gravity))", apple_sign="yes"),
    Vendor("Physics Toolbox", r"(^|,)gfx", accel="gf", without_gravity="a", accel_unit="g"),
    Vendor(mark=r"^[^,]*s,", pauses="meta/time.csv"),  # phyphox, in any language
)


def vendor_of(plain_names: list[str]) -> Vendor:
    text = ",".join(plain_names) + ","
    return next((vendor for vendor in VENDORS if re.search(vendor.mark, text)), Vendor())
