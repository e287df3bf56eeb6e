"""Finds a mirrored axis: gravity must stay put in a frame that the gyro holds still.

The acceleration is low-passed in such a frame for each of the eight ways to sign the gyro's axes. With the right
signs it settles on gravity. With wrong ones it wanders whenever the sensor turns about an axis that is not upright.
"""

import math
from dataclasses import replace

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.compiled import compiled
from rio_ros.core.samples import Samples
from rio_ros.core.validation.settings import INVERTIBLE
from rio_ros.core.validation.vectors import length, squared

RATE = 25  # Hz, at which the filters run
TIME_CONSTANTS_S = (1.0, 1.0, 0.7)  # of three low-passes in a row; the wander is the last one's input less its output
WANDER_FLOOR = 0.35  # m/s², which gyro bias and the body's own acceleration cause
SWAY = 0.02  # rad/s of standard deviation: a steadier gyro may show only its bias, or a banked turn
MAX_BIAS, BIAS_BLOCKS = 0.12, 60  # the bias is the mean of this many blocks that turn by under this, in rad/s
VARIANCE = 8  # the column of the gyro's variance, after the eight of wander
SETTLING_BLOCKS = 3
# Evidence is a cumulative sum (CUSUM) of log ratios of squared wander, less a slack, and it fades with each block.
MAX_RATIO, SLACK, FADING = 4.0, 1.0, 0.98
PROVEN, FORGOTTEN = 3.0, 1.0
MARGIN = 7.0  # in summed log wander, by which one set of signs beats another

DOUBT = "The gyro disagrees with the accelerometer as if an axis were mirrored"
FACE_DOWN = (
    "The sensor is being walked with its z axis down. If it is really face up, its accelerometer is negated and "
    "left turns come out as right turns: set invert_accel."
)


class MirrorDetector:
    def __init__(self) -> None:
        self.signs = 0  # an index into `INVERTIBLE`, and the bit mask of the gyro axes that it stands for
        self.in_doubt = False  # these signs are wrong, but several others fit
        self._evidence, self._sums = np.zeros(8), np.zeros(8)
        self._bias = np.zeros(4)
        self.start()

    def start(self) -> None:
        self._state: Array | None = None
        self._settling = SETTLING_BLOCKS

    def measure(self, blocks: Samples, size: int, rate: float) -> Array:
        if self._state is None:
            self._state = np.tile(blocks.accel[:size].mean(0), (8, len(TIME_CONSTANTS_S), 1))
        return _wander(blocks.gyro, blocks.accel, size, rate, self._state, self._bias)

    def update(self, wander: Array, *, sound: bool) -> bool:
        """Takes one block's row from `measure`, and says whether it changes `signs`."""
        self._settling = max(0, self._settling - 1) if sound else 2 * SETTLING_BLOCKS
        if self._settling:
            return False
        strongest = _accumulate(wander, self.signs, self._evidence, self._sums)
        self.in_doubt = strongest > (FORGOTTEN if self.in_doubt else PROVEN)
        if not self.in_doubt:
            return False
        best, *rivals = np.flatnonzero(self._sums < self._sums.min() + MARGIN).tolist()
        if rivals or self._evidence[best] < PROVEN:
            return False
        self.signs, self.in_doubt, self._evidence[:] = best, False, 0
        return True


class FaceDownDetector:
    """A negated accelerometer reads exactly like an upturned sensor on the mirrored path, so nothing can prove it.

    But people seldom walk with a phone face down.
    """

    BLOCKS = 5  # in a row
    DOWN, BOUNCE, CALM = -7.5, 0.8, 1.0  # m/s² along z, m/s² of standard deviation at 1 to 3 Hz, rad/s RMS

    def __init__(self) -> None:
        self._run = 0

    def push(self, accel: Array, gyro: Array, size: int) -> bool:
        """True once, when whole blocks of about a second have shown it."""
        if self._run >= self.BLOCKS:
            return False
        down = accel[:, 2].reshape(-1, size).sum(1) < self.DOWN * size
        if down.any():
            power = 2 * abs(np.fft.rfft(length(accel).reshape(-1, size))[:, 1:] / size) ** 2
            gait = power[:, :3].sum(1)
            down &= (gait > self.BOUNCE**2) & (gait > power.sum(1) / 2)
            down &= squared(gyro).reshape(-1, size).mean(1) < self.CALM**2
        for walks in down.tolist():
            self._run = self._run + 1 if walks else 0
            if self._run == self.BLOCKS:
                return True
        return False


def inverted(samples: Samples, axis: str) -> Samples:
    """With one of `INVERTIBLE` negated."""
    if axis == "none":
        return samples
    sensor, _, name = axis.partition("_")
    signs = [-1.0 if name in ("", each) else 1.0 for each in "xyz"]
    return replace(samples, **{sensor: getattr(samples, sensor) * signs})


def explain(signs: int, elapsed_s: float) -> str:
    if not signs:
        return f"From {elapsed_s:.0f} s into the input the axes agree as they come, so none is negated any more."
    sensor, _, name = INVERTIBLE[signs].partition("_")
    what = f"{'gyro' if sensor == 'gyro' else 'accelerometer'}'s {name} axis" if name else "gyro"
    return (
        f"The {what} is mirrored, so it is negated from {elapsed_s:.0f} s into the input. The track before that is "
        f"wrong: set invert_axis to {INVERTIBLE[signs]}."
        + " If left turns then come out as right turns, set invert_accel too."
        * (signs.bit_count() > 1)
    )


@compiled
def _accumulate(wander: Array, signs: int, evidence: Array, sums: Array) -> float:
    """Adds a block to the evidence for each alternative to `signs`, and returns the strongest."""
    strongest = 0.0
    for other in range(8):
        if wander[VARIANCE] > SWAY**2:
            ratio = min(max(wander[signs] - wander[other], -MAX_RATIO), MAX_RATIO)
            evidence[other] = max(0.0, FADING * evidence[other] + max(ratio - SLACK, 0.0) + 2 * min(ratio, 0.0))
            sums[other] = FADING * sums[other] + wander[other]
        strongest = max(strongest, evidence[other])
    return strongest


@compiled
def _wander(gyro: Array, accel: Array, size: int, rate: float, state: Array, bias: Array) -> Array:
    """(blocks, 9): the log of the mean squared wander for each set of signs, then the gyro's variance.

    `state` (8, 3, 3) holds the low-passed vectors.
    """
    result, bins = np.zeros((len(gyro) // size, 9)), min(size, RATE)
    for block in range(len(result)):
        mean = [0.0, 0.0, 0.0]
        for axis in range(3):
            for row in range(block * size, (block + 1) * size):
                mean[axis] += gyro[row, axis] / size
                result[block, VARIANCE] += gyro[row, axis] ** 2 / size
            result[block, VARIANCE] -= mean[axis] ** 2
        if mean[0] ** 2 + mean[1] ** 2 + mean[2] ** 2 < MAX_BIAS**2:
            bias[3] = min(bias[3] + 1, BIAS_BLOCKS)
            for axis in range(3):
                bias[axis] += (mean[axis] - bias[axis]) / bias[3]
        for part in range(bins):
            start, end = block * size + part * size // bins, block * size + (part + 1) * size // bins
            tx = ty = tz = ax = ay = az = 0.0
            for row in range(start, end):
                tx, ty, tz = tx + gyro[row, 0] / rate, ty + gyro[row, 1] / rate, tz + gyro[row, 2] / rate
                ax, ay, az = ax + accel[row, 0], ay + accel[row, 1], az + accel[row, 2]
            count = end - start
            tx, ty, tz = tx - bias[0] * count / rate, ty - bias[1] * count / rate, tz - bias[2] * count / rate
            angle = math.sqrt(tx * tx + ty * ty + tz * tz) + 1e-12
            sine, w = -math.sin(angle / 2) / angle, math.cos(angle / 2)
            for signs in range(8):
                x, y, z = (
                    sine * tx * (1 - 2 * (signs & 1)),
                    sine * ty * (1 - (signs & 2)),
                    sine * tz * (1 - (signs & 4) / 2),
                )
                # The mean reading belongs to the middle of the turn, so it is carried through the other half.
                u, v, s = ax / count, ay / count, az / count
                u, v, s = u + y * s - z * v, v + z * u - x * s, s + x * v - y * u
                for stage in range(3):
                    a, b, c = state[signs, stage, 0], state[signs, stage, 1], state[signs, stage, 2]
                    p, q, r = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
                    a, b, c = a + w * p + y * r - z * q, b + w * q + z * p - x * r, c + w * r + x * q - y * p
                    gain = count / rate / TIME_CONSTANTS_S[stage]
                    wander = (u - a) ** 2 + (v - b) ** 2 + (s - c) ** 2
                    u, v, s = a + gain * (u - a), b + gain * (v - b), c + gain * (s - c)
                    state[signs, stage, 0], state[signs, stage, 1], state[signs, stage, 2] = u, v, s
                result[block, signs] += wander / bins
        for signs in range(8):
            result[block, signs] = math.log(result[block, signs] + WANDER_FLOOR**2)
    return result
