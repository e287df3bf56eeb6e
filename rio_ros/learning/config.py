"""What a user can set on a training."""

from dataclasses import dataclass

from rio_ros.core import backbones
from rio_ros.core.backbones import GREATEST_WIDTH, MOST_MEMBERS
from rio_ros.core.declarations import Declared, setting

AXES = ("x", "y", "z", "minus-x", "minus-y", "minus-z")


@dataclass(frozen=True)
class TrainingConfig(Declared):
    backbone: str = setting("recurrent", "The network, unless --from brings its own.", choices=backbones.names())
    members: int = setting(3, "Networks in the ensemble, unless --from brings its own.", limits=(1, MOST_MEMBERS))
    width: int = setting(0, "Channels in the network. 0 takes the backbone's own.", limits=(0, GREATEST_WIDTH))
    loss: str = setting(
        "joint",
        "joint adds the paper's equivariance loss, which also learns from recordings with no reference.",
        choices=("joint", "supervised"),
    )
    steps: int = setting(0, "Gradient steps. 0 chooses by the amount of data.", limits=(0, 1e7))
    learning_rate: float = setting(0.0, "The highest learning rate. 0 takes the backbone's own.", limits=(0, 0.1))
    clips: int = setting(0, "Clips for each member and step. 0 takes the backbone's own.", limits=(0, 4096))
    augment: bool = setting(True, "Vary the clips and add simulated ones. Without it, clips only get a random yaw.")
    mounting: str = setting(
        "auto",
        "rigid lets the network rely on how the IMU is mounted. auto: if one side stays up, and not on a person.",
        choices=("auto", "carried", "rigid"),
    )
    minutes: float = setting(0.0, "A time budget, which the schedule is fitted to. 0 sets none.", limits=(0, 1e6))
    seed: int = setting(0, "Seed of the starting weights and of the clips drawn.", limits=(0, 2**31))
    forward_axis: str = setting(
        "", "For references that are only waypoints: the IMU axis that points along the walk.", choices=("", *AXES)
    )
