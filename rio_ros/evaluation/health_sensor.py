"""What `rio doctor` measures on the samples themselves. Each measure takes them in chunks and keeps only summaries."""

from dataclasses import dataclass

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.validation.blocks import Blocks
from rio_ros.core.validation.ordering import DROPOUT_S
from rio_ros.core.validation.rate import measure_rate, rate_faults

RATE_STEPS = 100_000  # the first steps between stamps, from which the rate and the jitter are measured
STILL_ACCEL, STILL_GYRO = 0.15, 0.03  # m/s² and rad/s of standard deviation within a second
NOISY_ACCEL, NOISY_GYRO = 0.01, 0.001  # per √Hz: several times a phone's
LARGE_BIAS_DEG_S = 2.0
GRAVITY_TOLERANCE = 0.03
AT_LIMIT, NEAR_LIMIT = 0.998, 0.97  # of the largest reading


@dataclass(frozen=True)
class Finding:
    label: str
    text: str
    warning: bool = False


class Timing:
    """From the stamps as they came."""

    def __init__(self) -> None:
        self._latest, self._steps = np.empty(0), np.empty(0)
        self._long_steps: list[Array] = []
        self._count = 0

    def push(self, time: Array) -> None:
        self._count += len(time)
        time = np.append(self._latest, time[np.isfinite(time)])
        self._latest, steps = time[-1:].copy(), np.diff(time)
        self._long_steps.append(steps[steps > DROPOUT_S])
        if room := RATE_STEPS - len(self._steps):
            self._steps = np.append(self._steps, steps[steps >= 0][:room])

    def findings(self) -> list[Finding]:
        steps = self._steps
        if not steps.any():
            return [Finding("rate", "not measured: the stamps do not advance", True)]
        ordered, long_steps = np.append(0, steps.cumsum()), np.concatenate(self._long_steps)
        rate, longest = measure_rate(ordered), max(DROPOUT_S, 2 * float(np.median(steps[steps > 0])))
        gaps, jitter = long_steps[long_steps > longest], steps[steps <= longest].std()
        return [
            Finding("rate", f"{rate:.1f} Hz, {self._count:,} samples", bool(rate_faults(ordered))),
            Finding("jitter", f"{1e3 * jitter:.2f} ms, {jitter * rate:.0%} of the period"),
            Finding("gaps", f"{len(gaps)}, the longest {gaps.max():.3g} s" if len(gaps) else "none", bool(len(gaps))),
        ]


class Readings:
    """From validated samples, so in SI units."""

    def __init__(self, rate: float) -> None:
        self.rate, self._blocks = rate, Blocks(rate)
        self._seconds: list[Array] = []  # each (seconds, mean or standard deviation, gyro or accel, xyz)
        self._accel = Saturation("accelerometer", 18.0)  # just under 2 g
        self._gyro = Saturation("gyro", 2.0)  # just under 125 deg/s

    def push(self, segment: Segment) -> None:
        self._accel.push(segment.samples.accel)
        self._gyro.push(segment.samples.gyro)
        if whole := self._blocks.push(segment.samples):
            self._summarise(whole)

    def _summarise(self, whole: Samples) -> None:
        values = np.stack([whole.gyro, whole.accel], 1).reshape(-1, self._blocks.size, 2, 3)
        self._seconds.append(np.stack([values.mean(1), values.std(1)], 1))

    @property
    def turned(self) -> bool:
        """Enough to show the gyro's unit."""
        return any(seconds[:, 1, 0].max() > 0.02 for seconds in self._seconds)

    def findings(self) -> list[Finding]:
        clipping = [text for sensor in (self._accel, self._gyro) if (text := sensor.clipping())]
        if clipping:
            saturation = Finding("saturation", f"{', and '.join(clipping)}. Choose a wider range in the driver.", True)
        else:
            saturation = Finding("saturation", f"none; peaks {self._accel.peak:.1f} m/s², {self._gyro.peak:.1f} rad/s")
        if not self._seconds:
            return [saturation]
        means, deviations = np.concatenate(self._seconds).swapaxes(0, 1)
        still = (deviations.max(2) < [STILL_GYRO, STILL_ACCEL]).all(1)
        if not still.any():
            unmeasured = [Finding(label, "not measured: lay the sensor still for 3 s") for label in ("noise", "bias")]
            return [_gravity(means[:, 1], still=False), *unmeasured, saturation]
        noise = _noise(deviations[still], self.rate)
        return [_gravity(means[still, 1], still=True), noise, _bias(means[still, 0]), saturation]


class Saturation:
    """Clipped readings pile up at the limit, while the crests of a smooth signal spread out below it."""

    BIN, BINS = 0.001, 9000  # of a histogram of the log of large readings, for each end of each axis

    def __init__(self, name: str, smallest_range: float) -> None:
        self._name, self._least = name, NEAR_LIMIT * smallest_range
        self._peaks, self._counts = np.zeros(6), np.zeros((6, self.BINS), int)

    @property
    def peak(self) -> float:
        return float(self._peaks.max())

    def push(self, values: Array) -> None:
        sides = np.c_[values, -values]
        self._peaks = np.maximum(self._peaks, sides.max(0))
        rows, columns = np.nonzero(sides > self._least)
        np.add.at(self._counts, (columns, self._bins(sides[rows, columns])), 1)

    def clipping(self) -> str:
        top, near = (
            (self._counts * (np.arange(self.BINS) >= self._bins(share * self._peaks)[:, None])).sum(1)
            for share in (AT_LIMIT, NEAR_LIMIT)
        )
        clipped = (NEAR_LIMIT * self._peaks > self._least) & (top >= 4) & (top > near / 2)
        if not clipped.any():
            return ""
        return f"the {self._name} clips at {self._peaks[clipped].max():.3g} in {top[clipped].sum()} readings"

    def _bins(self, values: Array) -> Array:
        return np.asarray((np.log((values / self._least).clip(1)) / self.BIN).astype(int).clip(max=self.BINS - 1))


def _gravity(means: Array, *, still: bool) -> Finding:
    size, axis = np.median(np.linalg.norm(means, axis=1)), abs(means[0]).argmax()
    upward = ("+" if means[0, axis] > 0 else "-") + "xyz"[axis]
    text = f"{size:.2f} m/s² {'at rest' if still else 'in motion'}, first along {upward}"
    if upward == "-z":
        text += " (if the sensor's z axis pointed up, set invert_accel)"
    off = still and abs(size / GRAVITY - 1) > GRAVITY_TOLERANCE
    advice = f". That is {size / GRAVITY - 1:+.0%} off: calibrate the accelerometer."
    return Finding("gravity", text + advice * bool(off), bool(off))


def _noise(deviations: Array, rate: float) -> Finding:
    gyro, accel = np.median(np.sqrt((deviations**2).mean(2)), axis=0)
    noisy = bool(gyro / np.sqrt(rate) > NOISY_GYRO or accel / np.sqrt(rate) > NOISY_ACCEL)
    text = f"gyro {gyro:.4f} rad/s, accelerometer {accel:.3f} m/s², from {len(deviations)} s at rest"
    if accel < 1e-9:
        return Finding("noise", f"{text}. Unless this is a simulation, the sensor is frozen.", True)
    return Finding("noise", text + ". That is high: check for vibration." * noisy, noisy)


def _bias(means: Array) -> Finding:
    bias = np.degrees(np.median(means, axis=0))
    large = bool(abs(bias).max() > LARGE_BIAS_DEG_S)
    advice = ". That is large: calibrate the gyro, and start each run at rest."
    return Finding("bias", "gyro {:+.2f} {:+.2f} {:+.2f} deg/s".format(*bias) + advice * large, large)
