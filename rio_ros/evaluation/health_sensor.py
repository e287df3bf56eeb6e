"""What `rio doctor` measures on the samples themselves."""

from dataclasses import dataclass

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.samples import Samples
from rio_ros.core.validation.ordering import DROPOUT_S
from rio_ros.core.validation.rate import measure_rate, rate_faults

STILL_ACCEL, STILL_GYRO = 0.15, 0.03  # m/s² and rad/s of standard deviation within a second
NOISY_ACCEL, NOISY_GYRO = 0.01, 0.001  # per √Hz: several times a phone's
LARGE_BIAS_DEG_S = 2.0
GRAVITY_TOLERANCE = 0.03
SMALLEST_RANGES = {"accelerometer": 18.0, "gyro": 2.0}  # just under 2 g in m/s², and 125 deg/s in rad/s


@dataclass(frozen=True)
class Finding:
    label: str
    text: str
    warning: bool = False


def timing(time: Array) -> list[Finding]:
    """From the stamps as they came."""
    steps = np.diff(time[np.isfinite(time)])
    steps = steps[steps >= 0]
    if not steps.any():
        return [Finding("rate", "not measured: the stamps do not advance", True)]
    ordered = np.append(0, steps.cumsum())
    rate, typical = measure_rate(ordered), np.median(steps[steps > 0])
    gaps = steps[steps > max(DROPOUT_S, 2 * typical)]
    jitter = steps[steps <= max(DROPOUT_S, 2 * typical)].std()
    return [
        Finding("rate", f"{rate:.1f} Hz, {len(time):,} samples", bool(rate_faults(ordered))),
        Finding("jitter", f"{1e3 * jitter:.2f} ms, {jitter * rate:.0%} of the period"),
        Finding("gaps", f"{len(gaps)}, the longest {gaps.max():.3g} s" if len(gaps) else "none", bool(len(gaps))),
    ]


def readings(checked: Samples, rate: float) -> list[Finding]:
    """From checked samples, so in SI units."""
    size = min(round(rate), len(checked))
    gyro, accel = (v[: len(v) // size * size].reshape(-1, size, 3) for v in (checked.gyro, checked.accel))
    still = (accel.std(1).max(1) < STILL_ACCEL) & (gyro.std(1).max(1) < STILL_GYRO)
    if still.any():
        at_rest = [_noise(gyro[still], accel[still], rate), _bias(gyro[still])]
    else:
        at_rest = [Finding(label, "not measured: lay the sensor still for 3 s") for label in ("noise", "bias")]
    return [_gravity(accel[still] if still.any() else accel, bool(still.any())), *at_rest, _saturation(checked)]


def _gravity(seconds: Array, still: bool) -> Finding:
    means = seconds.mean(1)
    size, axis = np.median(np.linalg.norm(means, axis=1)), abs(means[0]).argmax()
    upward = ("+" if means[0, axis] > 0 else "-") + "xyz"[axis]
    text = f"{size:.2f} m/s² {'at rest' if still else 'in motion'}, first along {upward}"
    off = still and abs(size / GRAVITY - 1) > GRAVITY_TOLERANCE
    advice = f". That is {size / GRAVITY - 1:+.0%} off: calibrate the accelerometer."
    return Finding("gravity", text + advice * bool(off), bool(off))


def _noise(gyro: Array, accel: Array, rate: float) -> Finding:
    turn, push = (float(np.median(np.sqrt(seconds.var(1).mean(1)))) for seconds in (gyro, accel))
    noisy = bool(turn / np.sqrt(rate) > NOISY_GYRO or push / np.sqrt(rate) > NOISY_ACCEL)
    text = f"gyro {turn:.4f} rad/s, accelerometer {push:.3f} m/s², from {len(gyro)} s at rest"
    if push < 1e-9:
        return Finding("noise", f"{text}. Unless this is a simulation, the sensor is frozen.", True)
    return Finding("noise", text + ". That is high: check for vibration." * noisy, noisy)


def _bias(gyro: Array) -> Finding:
    bias = np.degrees(np.median(gyro.mean(1), axis=0))
    large = bool(abs(bias).max() > LARGE_BIAS_DEG_S)
    advice = ". That is large: calibrate the gyro, and start each run at rest."
    return Finding("bias", "gyro {:+.2f} {:+.2f} {:+.2f} deg/s".format(*bias) + advice * large, large)


def _saturation(checked: Samples) -> Finding:
    found = []
    for (name, smallest), values in zip(SMALLEST_RANGES.items(), (checked.accel, checked.gyro), strict=True):
        sides = np.c_[values, -values]
        peaks = sides.max(0)
        # Clipped readings pile up at the limit. The crests of a smooth signal spread out below it.
        top, near = (sides >= 0.998 * peaks).sum(0), (sides >= 0.97 * peaks).sum(0)
        clipped = (peaks > smallest) & (top >= 4) & (top > near / 2)
        if clipped.any():
            found.append(f"the {name} clips at {peaks[clipped].max():.3g} in {top[clipped].sum()} readings")
    if found:
        return Finding("saturation", f"{', and '.join(found)}. Choose a wider range in the driver.", True)
    return Finding(
        "saturation", f"none; peaks {abs(checked.accel).max():.1f} m/s², {abs(checked.gyro).max():.1f} rad/s"
    )
