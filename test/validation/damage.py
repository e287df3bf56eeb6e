"""Ways to spoil a recording, and to run the validator over one."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import GRAVITY
from rio_ros.core.errors import RioError
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import simulate_walk
from rio_ros.core.validation import Validator
from rio_ros.core.validation.settings import InputSettings

TILT = Rotation.from_euler("xyz", [50, -35, 20], degrees=True)


@cache
def short_walk(rate=200, duration_s=12):
    """Tilted and with its true quaternion: 3 s at rest, then a walk with one corner."""
    samples, _, orientation = simulate_walk(duration_s, rate, corners=[(7, 90)])
    return mounted(replace(samples, orientation=orientation), TILT)


def mounted(samples, mounting):
    given = samples.orientation
    orientation = None if given is None else (Rotation.from_quat(given) * mounting).as_quat()
    return Samples(samples.time, mounting.inv().apply(samples.gyro), mounting.inv().apply(samples.accel), orientation)


def in_g(samples):
    return replace(samples, accel=samples.accel / GRAVITY)


def in_degrees(samples):
    return replace(samples, gyro=np.degrees(samples.gyro))


def without_gravity(samples):
    return replace(samples, accel=samples.accel - Rotation.from_quat(samples.orientation).inv().apply([0, 0, GRAVITY]))


def with_values(samples, column, rows, value):
    values = getattr(samples, column).copy()
    values[rows] = value
    return replace(samples, **{column: values})


def shifted(samples, seconds, start=0):
    return with_values(samples, "time", slice(start, None), samples.time[start:] + seconds)


def in_bursts(samples, step_s):
    """Four at a time, `step_s` apart, arriving when the last has been measured."""
    samples = samples[: len(samples) // 4 * 4]
    return replace(samples, time=(samples.time[3::4, None] - step_s * np.arange(3, -1, -1)).ravel())


def check(samples, chunk=20_000, refusals=None, **settings):
    """The segments and the report. Refusals are raised, unless there is a list to put them in."""
    report, segments = Report(), []
    validator = Validator(InputSettings(**settings), report)
    for start in [*range(0, len(samples), chunk), None, None]:
        try:
            segments += validator.finish() if start is None else validator.push(samples[start : start + chunk])
        except RioError as error:
            if refusals is None:
                raise
            refusals.append(str(error))
    return segments, report


def joined(segments):
    return Samples.join([segment.samples for segment in segments])


def beginnings(segments):
    return [segment.begins for segment in segments if segment.begins]


def flags(segments):
    """For each sample, whether the gyro and the accelerometer are marked broken."""
    return [(segment.gyro_broken, segment.accel_broken) for segment in segments for _ in segment.samples.time]
