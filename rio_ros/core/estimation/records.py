"""The layout of a step and of a filter, gathered from the measurements."""

import numpy as np

from rio_ros.core.estimation import state
from rio_ros.core.estimation.measurements import (
    dominant_directions,
    driver_heading,
    height,
    large_bias,
    learned_speed,
    level_floor,
    magnetic_heading,
    network_velocity,
    no_slip,
    rest,
    stance,
    teacher,
    wheel_speed,
    zero_rate,
)
from rio_ros.core.preprocessing import increments

MEASUREMENTS = (
    dominant_directions,
    driver_heading,
    height,
    large_bias,
    learned_speed,
    level_floor,
    magnetic_heading,
    network_velocity,
    no_slip,
    rest,
    stance,
    teacher,
    wheel_speed,
    zero_rate,
)


def layout(fields: list, gathered: str = "") -> np.dtype:  # type: ignore[type-arg]
    """A record of `fields`, and of each measurement's list of that name."""
    added = [field for measurement in MEASUREMENTS for field in getattr(measurement, gathered, [])]
    return np.dtype((np.record, np.dtype(fields + added, align=True)))


STEP = layout(
    [
        ("increments", "f8", increments.COLUMNS),
        ("level", "f8", 4),  # xyzw, body to the heading-agnostic frame
        ("gap_s", "f8"),  # without samples before this step
        ("dropout_s", "f8"),  # the length of the dropout that this step was interpolated across
        ("unfamiliar", "?"),
        ("gyro_broken", "?"),
        ("accel_broken", "?"),
    ],
    "INPUTS",
)
FILTER = layout([*state.FIELDS, ("alive", "?"), ("steps", "i8"), ("mounted", "?"), ("moving_s", "f8")], "MEMORY")
