"""Teaching from a recording's own reference."""

import math

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.core.odometer import Odometer
from rio_ros.data.recording import Recording
from rio_ros.learning.teaching.teacher import Teacher


def teach(odometer: Odometer, recording: Recording, until_s: float = math.inf) -> Teacher:
    """Call before the samples are pushed. The teacher never gets a pose stamped after `until_s` into the recording."""
    teacher = odometer.teacher if isinstance(odometer.teacher, Teacher) else Teacher(odometer)
    poses = recording.reference
    if poses is None:
        raise RioError("It has no reference to learn from. Name a topic, a tf child frame or a TUM file.")
    first_stamp = recording.samples.time[np.isfinite(recording.samples.time).argmax()]
    teacher.observe(poses[poses.time <= first_stamp + until_s])
    return teacher
