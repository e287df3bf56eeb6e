"""What one second of samples proves about their units and about gravity.

The main evidence is the mean acceleration in a frame that the gyro holds still. With the right gyro unit it is
gravity, however the sensor turns or spins. With the wrong one the frame tumbles, and the mean shrinks.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rio_ros.core.arrays import DEGREE, GRAVITY, Array
from rio_ros.core.samples import Samples
from rio_ros.core.validation.ahrs import is_set, is_unit, tilts_with_gyro, upward
from rio_ros.core.validation.settings import InputSettings
from rio_ros.core.validation.stuck import ACCEL, REMEDY, StuckDetector, bounces, describe
from rio_ros.core.validation.vectors import cross, integrate, length, rotate, smoothed

GRAVITY_BAND = (0.6 * GRAVITY, 1.6 * GRAVITY)  # where one second's mean acceleration lies, m/s²
FAST = 7.0  # rad/s: a whole second faster than this is rare, but as deg/s it is a gentle turn
BEYOND_RANGE = 35.0  # rad/s: 2000 deg/s, the range of most gyros
MAX_SIZE = 9 * GRAVITY  # the mean size of a sprinting foot's acceleration stays below this

AMBIGUOUS_GYRO = (
    "The gyro shows a steady turn about the vertical that could be a gentle one in deg/s or a fast spin in rad/s. "
    "Set gyro_unit to say which."
)
DEAD_GYRO = "The gyro reads zero while the sensor moves. Check the driver, or set gyro_unit if this is a simulation."
NO_GRAVITY = (
    "The acceleration has no gravity in it, and the quaternion that could restore it {}. "
    "Use the driver's raw acceleration, which reads 9.81 m/s² upward at rest."
)
FALSE_TILT = NO_GRAVITY.format("does not turn with the gyro")


@dataclass(frozen=True)
class Units:
    """How the raw values are to be read."""

    accel_unit: str = "m/s2"
    gyro_unit: str = "rad/s"
    gravity_removed: bool = False

    @property
    def accel_scale(self) -> float:
        return GRAVITY if self.accel_unit == "g" else 1.0

    @property
    def gyro_scale(self) -> float:
        return DEGREE if self.gyro_unit == "deg/s" else 1.0


@dataclass(frozen=True)
class Detection:
    units: Units = field(default_factory=Units)
    faults: list[str] = field(default_factory=list)
    gyro_proven: bool = False  # rather than presumed
    gravity_seen: bool = False
    all_varied: bool = False  # every axis has changed within one second, as a working sensor's do


class Means(NamedTuple):
    """Sizes of one second's mean acceleration."""

    radians: float  # in the still frame, if the gyro is in rad/s
    degrees: float  # in the still frame, if it is in deg/s
    unturned: float  # in the body frame
    size: float  # the mean of the sizes, which none of the others exceeds by much
    vigorous: bool  # the size varies as on a foot or a runner, where the means may be far from gravity


def detect_units(samples: Samples, settings: InputSettings, before: Detection) -> Detection:
    """What stood `before` stays unless these samples contradict it."""
    all_vary = bool(np.ptp(samples.gyro, axis=0).all() and np.ptp(samples.accel, axis=0).all())
    too_fast = np.median(length(samples.gyro)) * before.units.gyro_scale > BEYOND_RANGE
    if before.all_varied and not all_vary and not too_fast:
        return before  # a stuck axis says nothing about units, and a later check names it
    raw, samples = samples, replace(samples, gyro=_clipped(samples.gyro), accel=_clipped(samples.accel))
    means = _means(samples)
    units, fault = _detect_accel(samples, means, settings.accel_unit, before)
    lacks_gravity = (fault or units.gravity_removed) and means.size > 0
    if lacks_gravity and not all_vary and (stuck := StuckDetector().push(raw, len(raw))[0][ACCEL]):
        fault = f"{describe(ACCEL, stuck)}, so gravity cannot be found. {REMEDY}"
    if fault:
        return Detection(units, [fault])
    if units.gravity_removed:
        accel = samples.accel * units.accel_scale + GRAVITY * upward(samples)
        samples = replace(samples, accel=accel)[np.isfinite(accel[:, 0])]
        means = _means(samples)
    else:
        samples = replace(samples, accel=samples.accel * units.accel_scale)
        means = _means(samples) if units.accel_scale != 1 else means

    unit, proven, fault = _detect_gyro(samples, means, settings.gyro_unit, before)
    units = replace(units, gyro_unit=unit)
    faults = [fault] if fault else []
    if units.gravity_removed and not fault and not tilts_with_gyro(samples, units.gyro_scale):
        faults = [FALSE_TILT]
    return Detection(units, faults, proven, not units.gravity_removed, all_vary)


def _detect_accel(samples: Samples, means: Means, setting: str, before: Detection) -> tuple[Units, str]:
    units, mean = Units("m/s2" if setting == "auto" else setting), max(means[:3])
    # Vigorous motion shrinks the mean. But a walk without gravity has the same size as gravity in g.
    steady = before.units.accel_unit == "m/s2" or mean > 0.68 * means.size
    running = means.vigorous and float(length(samples.gyro).mean()) * before.units.gyro_scale > 1
    size, most = means.size * before.units.accel_scale, MAX_SIZE if running else 2.5 * GRAVITY
    if before.gravity_seen and (steady or running) and 0.45 * GRAVITY < size < most:
        return before.units, ""
    # A swinging limb adds a pull that is steady in the body frame, and averages out only in the still one.
    held = min(means.radians, means.degrees) * units.accel_scale
    swung = means.vigorous and held < 2 * GRAVITY and means.size * units.accel_scale < MAX_SIZE
    if mean * units.accel_scale >= GRAVITY_BAND[1] and not swung:
        remedy = "Set accel_unit to auto." if setting == "g" else "Scale milli-g, ft/s² or raw counts to m/s²."
        return units, f"The acceleration averages {mean:.5g}, too much for gravity in {units.accel_unit}. {remedy}"
    if mean * units.accel_scale > GRAVITY_BAND[0]:
        return units, ""
    if not before.units.gravity_removed and _is_one_g(samples, mean, means.size):
        if setting == "auto":
            return Units("g"), ""
        if samples.orientation is None:
            return units, f"The acceleration averages {mean:.2f}, as gravity would in g. Set accel_unit to auto."
    if means.size == 0 and length(samples.gyro).mean() > 0.2:
        return units, "The accelerometer reads zero while the gyro turns. Check the sensor and its driver."
    if samples.orientation is None or np.isnan(samples.orientation).all():
        may_be_g = setting == "auto" and running and 0.5 < held < 2
        return units, NO_GRAVITY.format(
            "is missing"
        ) + " If it is in g on a runner or a foot, set accel_unit." * may_be_g
    if is_unit(samples.orientation).mean() < 0.8:
        return units, NO_GRAVITY.format("is not of unit length")
    return replace(units, gravity_removed=True), ""


def _is_one_g(samples: Samples, mean: float, size: float) -> bool:
    """Gravity in g, rather than a push of about 1 m/s² without gravity. It keeps its direction, and points up."""
    if not (0.75 < mean < 1.3 and mean > 0.68 * size):
        return False
    if (abs(mean - 1) < 0.05 and mean > 0.98 * size) or samples.orientation is None:
        return True
    sound = is_set(samples.orientation).all() and tilts_with_gyro(samples, 1.0)
    return not sound or bool(abs((upward(samples) * samples.accel).sum(1).mean()) > 0.7 * mean)


def _detect_gyro(samples: Samples, means: Means, setting: str, before: Detection) -> tuple[str, bool, str]:
    """The unit, whether it is proven, and any fault."""
    unit, proven = before.units.gyro_unit, before.gyro_proven
    speed = float(np.median(length(samples.gyro)))
    if setting != "auto":
        beyond = speed * Units(gyro_unit=setting).gyro_scale > 2 * BEYOND_RANGE
        return setting, True, f"The gyro reads {speed:.0f}, too much for {setting}. Check gyro_unit." if beyond else ""
    if not samples.gyro.any():
        return unit, proven, DEAD_GYRO if _really_bounces(samples.accel) else ""
    if speed > BEYOND_RANGE and max(means.radians, means.degrees) < 0.7 * min(means.unturned, GRAVITY):
        return unit, proven, f"The gyro reads {speed:.0f}, too much for rad/s or deg/s. Scale its raw counts to rad/s."
    # A spin off the sensor's centre adds a steady pull, which only the right unit averages away.
    pulled = (speed > FAST or means.vigorous) and means.degrees > 1.2 * means.radians > 1.1 * GRAVITY
    if speed < (BEYOND_RANGE if means.vigorous else np.inf) and (means.radians > 1.05 * means.degrees or pulled):
        return "rad/s", True, ""
    if speed > BEYOND_RANGE:
        return "deg/s", True, ""
    if proven:
        return unit, True, ""
    # With no gyro at all, a slow turn in deg/s loses little. A mirrored axis loses at most four times as much.
    lost = means.size - means.degrees
    tumbles = speed > FAST or (means.size - means.radians > 6 * lost and lost < 0.1)
    # What is lost must exceed what the motion itself could add or take away.
    slack = 3 * max(means.degrees - GRAVITY, 0) + lost
    if tumbles and means.radians < min(0.96 * means.degrees, 0.94 * GRAVITY, GRAVITY - slack):
        return "deg/s", speed > FAST, ""
    if unit == "deg/s" and speed < 1 and _really_bounces(samples.accel):  # nothing bounces and turns by under 1 deg/s
        return "rad/s", True, ""
    if unit == "deg/s" or _too_rough_for_radians(samples):
        return "deg/s", False, ""
    return unit, False, AMBIGUOUS_GYRO if speed > FAST and means.degrees > 0.9 * means.size else ""


def _too_rough_for_radians(samples: Samples) -> bool:
    """Whether the gyro's noise in tilt, read as rad/s, is far beyond that of any IMU with this accelerometer."""
    if len(samples) < 10:
        return False
    up = samples.accel.mean(0)
    gyro = _roughness(cross(samples.gyro, up / max(float(length(up)), 1e-9)))
    return gyro > max(0.1, 2 * _roughness(samples.accel))


def _really_bounces(accel: Array) -> bool:
    """Whether it goes up and down, with a real sensor's noise."""
    return len(accel) > 10 and bounces(accel) and _roughness(accel) > 0.3 * _roughness(accel, 1)


def _roughness(vectors: Array, order: int = 2) -> float:
    return float(np.median(length(np.diff(vectors, order, axis=0))))


def _means(samples: Samples) -> Means:
    turns = samples.gyro * np.diff(samples.time, prepend=samples.time[0])[:, None]
    held = [rotate(integrate(turns * scale), samples.accel) for scale in (1, DEGREE)]
    radians, degrees, unturned = (float(length(accel.mean(0))) for accel in (*held, samples.accel))
    sizes = length(smoothed(samples.accel))
    return Means(radians, degrees, unturned, float(sizes.mean()), bool(sizes.std() > 0.2 * sizes.mean()))


def _clipped(vectors: Array) -> Array:
    """With spikes cut down, so that they prove nothing."""
    sizes = length(vectors)
    most = 2 * np.sort(sizes)[int(0.8 * (len(sizes) - 1))]
    return np.asarray(vectors * np.divide(most, sizes, out=np.ones(len(sizes)), where=sizes > most)[:, None])
