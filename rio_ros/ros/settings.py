"""What a user can set on the node and on the replay, beside the odometer's own `Settings`."""

from dataclasses import dataclass, fields
from typing import Any

from rio_ros.core.declarations import Declared, setting
from rio_ros.core.errors import RioError
from rio_ros.core.settings import DEFAULT_MODEL, LOOKS_AHEAD, Settings
from rio_ros.data.read_options import ReadOptions

SWITCHABLE = ("adaptation",)  # the parameters that can be set while the node runs
REPLAY_SWITCHABLE = ("rate", "start", "paused", "loop")


@dataclass(frozen=True)
class LiveSettings(Settings):
    """The odometer's settings, less what cannot run live."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.adaptation in LOOKS_AHEAD:
            raise RioError(
                f"adaptation cannot be {self.adaptation!r} in the node: that mode looks ahead, so it would hold the "
                "odometry back by seconds. Choose causal, or use it on a recording with `rio run`."
            )


@dataclass(frozen=True)
class NodeSettings(Declared):
    model: str = setting(DEFAULT_MODEL, "A shipped model's name or a model file.")
    odom_frame: str = setting("odom", "The fixed frame in which the pose is given.")
    base_frame: str = setting(
        "", "The frame whose pose and twist are published, such as base_link. Empty: the IMU's own frame."
    )
    mounting: str = setting(
        "",
        "The IMU's pose in base_frame as 'x y z roll pitch yaw', in m and rad, like a URDF origin. "
        "Empty: read from /tf_static.",
    )
    publish_tf: bool = setting(
        False, "Broadcast the pose on /tf. Leave it off if anything else gives the same frame a parent."
    )
    wheels: str = setting("", "An Odometry or stamped twist topic with the wheels' speed, or auto. Empty: none.")
    barometer: str = setting("", "A FluidPressure topic that gives the height, or auto. Empty: none.")
    magnetometer: str = setting("", "A MagneticField topic that bounds the heading's drift, or auto. Empty: none.")
    teacher: str = setting("", "An Odometry topic to learn the rig from while it works. Empty: none.")
    saved_model: str = setting(
        "", "The file in which rio/save_model keeps what was taught. Once it exists, it is loaded in place of model."
    )
    save_on_shutdown: bool = setting(False, "Also write saved_model when the node is stopped.")
    map_frame: str = setting("map", "The frame of the position fixes and of rio/odom_map.")
    publish_map_tf: bool = setting(
        False, "Broadcast map_frame to odom_frame after the first fix. That odom_frame must be this node's own."
    )
    gnss: str = setting("", "A NavSatFix topic whose fixes place the track on an east-north-up map. Empty: none.")
    map_origin: str = setting(
        "", "That map's origin as 'latitude longitude altitude', in degrees and m. Empty: the first fix."
    )
    output_rate: float = setting(
        20.0, "How often rio/odom and its transform are published, in Hz, up to the IMU's rate.", limits=(1, 10000)
    )
    managed: bool = setting(False, "Run as a lifecycle node, which waits for a manager such as Nav2's to activate it.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.odom_frame or self.odom_frame == self.base_frame:
            raise RioError("odom_frame must be a frame of its own, other than base_frame. The usual name is odom.")
        if self.odom_frame.startswith("/") or self.base_frame.startswith("/"):
            raise RioError("odom_frame and base_frame cannot start with '/', which tf2 refuses. Leave it out.")
        if self.map_frame in ("", self.base_frame) or self.map_frame.startswith("/"):
            raise RioError("map_frame must be a frame other than base_frame, with no leading '/'. The usual is map.")
        if self.publish_map_tf and self.map_frame == self.odom_frame:
            raise RioError("publish_map_tf needs a map_frame other than odom_frame. Rename one of the two.")
        if self.save_on_shutdown and not self.saved_model:
            raise RioError("save_on_shutdown needs a file to save to. Set saved_model too.")
        if self.mounting and not self.base_frame:
            raise RioError("mounting is the IMU's pose in base_frame, which is empty. Set base_frame too.")


@dataclass(frozen=True)
class ReplaySettings(Declared):
    bag: str = setting("", "The recording: anything that `rio run` reads.")
    topic: str = setting("", "The IMU topic, for bags that have several.")
    reference: str = setting("", "What to score against, as for `rio eval`. Empty: the recording's own, if it has one.")
    out: str = setting("", "A folder for the recorded odometry and the report. Empty: a new rio-replay-<time>.")
    rate: float = setting(1.0, "Playback speed, as a multiple of real time.", limits=(0.01, 100))
    start: float = setting(0.0, "Where to play from, in s from the beginning. Setting it seeks.", limits=(0, 1e6))
    paused: bool = setting(False, "Hold the playback and its clock.")
    loop: bool = setting(False, "Play again at the end, until interrupted.")
    sample_rate: float = setting(
        0.0, "Take a table's rows as evenly spaced at this rate in Hz. 0: use its clock.", limits=(0, 1e5)
    )
    time_column: str = setting("", "A table's time column, by name or by number from 1.")
    gyro_columns: str = setting("", "A table's gyro columns as X,Y,Z, by name or by number from 1.")
    accel_columns: str = setting("", "A table's acceleration columns as X,Y,Z, by name or by number from 1.")

    def reading(self) -> dict[str, Any]:
        """Those options of the readers that were given."""
        given = {option.name: getattr(self, option.name) for option in fields(ReadOptions)} | {"rate": self.sample_rate}
        return {name: value for name, value in given.items() if value}
