"""What the training data shows about the rig."""

import numpy as np

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import Array
from rio_ros.core.rotations import planar
from rio_ros.learning.examples import Example

RIGID_TILT = np.radians(20)  # nine steps in ten of a rigid rig lean less than this from its usual attitude
MOVING_SPEED = 0.2  # m/s


def usual_up(examples: list[Example]) -> Array:
    """The unit vector that usually points up, in the IMU's frame."""
    total = sum(example.tokens[:, rows.BODY_AXES, 2].sum(axis=0, dtype=np.float64) for example in examples)
    return np.asarray(total / np.linalg.norm(total))


def is_rigid(examples: list[Example]) -> bool:
    """A bolted IMU keeps one side up in every recording. A carried one does not."""
    up = usual_up(examples)
    upright = np.concatenate([example.tokens[:, rows.BODY_AXES, 2] @ up for example in examples])
    return bool(np.quantile(upright, 0.1) > np.cos(RIGID_TILT))


def holds_still(examples: list[Example]) -> bool:
    """False where the rig can glide so smoothly that its IMU reads rest."""
    quiet = np.concatenate([example.velocity[example.at_rest & example.labelled] for example in examples])
    return bool((np.linalg.norm(quiet, axis=1) > MOVING_SPEED).sum() <= 0.1 * len(quiet))


class ConstantSpeed:
    """The baseline to beat: always the training data's mean velocity, as seen from the rig."""

    def __init__(self, examples: list[Example]) -> None:
        self._level_axis = int(np.abs(usual_up(examples)).argmin())
        seen = [(planar(example.velocity) / self._heading(example))[example.labelled] for example in examples]
        self._velocity = np.concatenate(seen).mean()

    def __call__(self, example: Example) -> Array:
        """(T,) planar velocities."""
        return np.asarray(self._velocity * self._heading(example))

    def _heading(self, example: Example) -> Array:
        return np.asarray(np.exp(1j * np.angle(planar(example.tokens[:, rows.BODY_AXES][:, self._level_axis]))))
