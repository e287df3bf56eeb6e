"""What one second of samples proves about their units and about gravity.

The main witness is the mean acceleration in a frame that the gyro holds still. With the right gyro unit it is
gravity, however the sensor turns or spins. With the wrong one the frame tumbles, and the mean shrinks.
"""

from dataclasses import dataclass, replace

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.checking.orientation import follows_gyro, is_unit, upward
from rio_ros.core.checking.vectors import cross, integrate, length, rotate
from rio_ros.core.checking.settings import InputSettings
from rio_ros.core.samples import Samples

DEGREE = float(np.pi / 180)
GYRO_SCALES = {"rad/s": 1.0, "deg/s": DEGREE}
ACCEL_SCALES = {"m/s2": 1.0, "g": GRAVITY}
GRAVITY_BAND = (0.6 * GRAVITY, 1.6 * GRAVITY)  # where one second's mean acceleration lies, m/s²
FAST = 7.0  # rad/s: a whole second faster than this is rare, but as deg/s it is a gentle turn
BEYOND_RANGE = 35.0  # rad/s: 2000 deg/s, the range of most gyros

AMBIGUOUS_GYRO = (
    "The gyro shows a steady turn about the vertical that could be a gentle one in deg/s or a fast spin in rad/s. "
    "Set gyro_unit to say which."
)


@dataclass(frozen=True)
class Reading:
    """How the raw values are to be read."""

    accel_unit: str = "m/s2"
    gyro_unit: str = "rad/s"
    gravity_removed: bool = False


@dataclass(frozen=True)
class Verdict:
    reading: Reading
    faults: list[str]
    gyro_proven: bool = False  # rather than presumed


def judge(samples: Samples, settings: InputSettings, before: Verdict | None) -> Verdict:
    """What stood `before` stays unless these samples contradict it."""
    samples = replace(samples, gyro=_tamed(samples.gyro), accel=_tamed(samples.accel))
    means = _still_frame_means(samples)
    reading, faults = _judge_accel(samples, max(means), settings, before and before.reading)
    scale = ACCEL_SCALES[reading.accel_unit]
    samples, means = replace(samples, accel=samples.accel * scale), [mean * scale for mean in means]
    if reading.gravity_removed and not faults and samples.orientation is not None:
        known = samples[is_unit(samples.orientation)]
        samples = replace(known, accel=known.accel + GRAVITY * upward(known))
        means = _still_frame_means(samples)

    speed = float(np.median(length(samples.gyro)))
    proven = settings.gyro_unit != "auto" or bool(before and before.gyro_proven)
    if settings.gyro_unit != "auto":
        reading = replace(reading, gyro_unit=settings.gyro_unit)
        if speed * GYRO_SCALES[reading.gyro_unit] > 2 * BEYOND_RANGE:
            faults.append(f"The gyro reads {speed:.0f}, too much for {reading.gyro_unit}. Set gyro_unit to auto.")
    elif not faults:
        as_radians, as_degrees, unturned = means
        if speed > BEYOND_RANGE and max(as_radians, as_degrees) < 0.7 * unturned:
            faults.append(f"The gyro reads {speed:.0f}, too much for rad/s or deg/s. Scale its raw counts to rad/s.")
        elif unit := _proven_gyro_unit(samples, as_radians, as_degrees, speed, proven):
            reading, proven = replace(reading, gyro_unit=unit), True
        elif not proven and (speed > FAST or length(samples.accel.std(0)) < 0.2) and _too_rough_for_radians(samples):
            reading = replace(reading, gyro_unit="deg/s")
        elif not proven and speed > FAST and reading.gyro_unit == "rad/s":
            faults.append(AMBIGUOUS_GYRO)

    turning = replace(samples, gyro=samples.gyro * GYRO_SCALES[reading.gyro_unit])
    if reading.gravity_removed and not faults and not follows_gyro(turning):
        faults.append(_no_gravity("does not turn with the gyro"))
    return Verdict(reading, faults, proven)


def _judge_accel(
    samples: Samples, mean: float, settings: InputSettings, before: Reading | None
) -> tuple[Reading, list[str]]:
    size = float(length(_smoothed(samples.accel)).mean())
    if before and not before.gravity_removed and 0.45 < size * ACCEL_SCALES[before.accel_unit] / GRAVITY < 2.5:
        return before, []
    given = settings.accel_unit != "auto"
    reading = Reading(settings.accel_unit if given else "m/s2", before.gyro_unit if before else "rad/s")
    scale = ACCEL_SCALES[reading.accel_unit]
    if GRAVITY_BAND[0] < mean * scale < GRAVITY_BAND[1]:
        return reading, []
    if mean * scale >= GRAVITY_BAND[1]:
        remedy = "Set accel_unit to auto." if scale > 1 else "If it is in milli-g, ft/s² or raw counts, scale it."
        return reading, [
            f"The acceleration averages {mean:.4g}, too much for gravity in {reading.accel_unit}. {remedy}"
        ]
    # Gravity keeps its direction, whereas acceleration without it swings about.
    if 0.75 < mean < 1.3 and mean > 0.68 * size and not (before and before.gravity_removed):
        if not given:
            return replace(reading, accel_unit="g"), []
        if samples.orientation is None:
            return reading, [f"The acceleration averages {mean:.2f}, as gravity would in g. Set accel_unit to auto."]
    if size == 0 and length(samples.gyro).mean() > 0.2:
        return reading, ["The accelerometer reads zero while the gyro turns. Check the sensor and its driver."]
    if samples.orientation is None or np.isnan(samples.orientation).all():
        return reading, [_no_gravity("is missing")]
    if is_unit(samples.orientation).mean() < 0.8:
        return reading, [_no_gravity("is not of unit length")]
    return replace(reading, gravity_removed=True), []


def _no_gravity(why: str) -> str:
    return (
        f"The acceleration has no gravity in it, and the quaternion that could restore it {why}. "
        "Use the driver's raw acceleration, which reads 9.81 m/s² upward at rest."
    )


def _proven_gyro_unit(samples: Samples, as_radians: float, as_degrees: float, speed: float, known: bool) -> str | None:
    # A spin off the sensor's centre adds a steady pull, which only the right unit averages away.
    if as_radians > 1.05 * as_degrees or (speed > FAST and as_degrees > 1.2 * as_radians > 1.1 * GRAVITY):
        return "rad/s"
    size = length(_smoothed(samples.accel)).mean()
    # A gyro in rad/s with an axis reversed loses at most four times as much as no gyro at all.
    tumbles = as_radians < 0.9 * min(as_degrees, GRAVITY) and size - as_radians > 6 * (size - as_degrees)
    if speed > BEYOND_RANGE and (tumbles or not known):
        return "deg/s"
    if known:
        return None
    return "deg/s" if tumbles or (speed > FAST and as_radians < min(0.97 * as_degrees, 0.93 * GRAVITY)) else None


def _too_rough_for_radians(samples: Samples) -> bool:
    """Whether the gyro's noise in tilt, read as rad/s, is far beyond that of any IMU with this accelerometer."""
    if len(samples) < 10:
        return False
    up = samples.accel.mean(0)
    gyro = np.median(length(cross(np.diff(samples.gyro, 2, axis=0), up / max(length(up), 1e-9))))
    return bool(gyro > max(0.1, 2 * np.median(length(np.diff(samples.accel, 2, axis=0)))))


def _still_frame_means(samples: Samples) -> list[float]:
    """The size of the mean acceleration if the gyro is in rad/s, if it is in deg/s, and if it is ignored."""
    turns = samples.gyro * np.diff(samples.time, prepend=samples.time[0])[:, None]
    held = [rotate(integrate(turns * scale), samples.accel) for scale in GYRO_SCALES.values()]
    return [float(length(accel.mean(0))) for accel in (*held, samples.accel)]


def _tamed(vectors: Array) -> Array:
    """With spikes cut down, so that they prove nothing."""
    sizes = length(vectors)
    most = 2 * np.sort(sizes)[int(0.8 * (len(sizes) - 1))] + 1e-9
    return np.asarray(vectors * (most / np.maximum(sizes, most))[:, None])


def _smoothed(vectors: Array) -> Array:
    """About twenty means, which leaves out vibration."""
    each = max(1, len(vectors) // 20)
    return np.asarray(vectors[: len(vectors) // each * each].reshape(-1, each, 3).mean(1))
