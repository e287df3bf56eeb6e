"""Checks each second of samples for signs of wrong units, at little cost while there are none."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rio_ros.core.samples import Samples
from rio_ros.core.validation.blocks import Blocks
from rio_ros.core.validation.settings import InputSettings
from rio_ros.core.validation.unit_detection import BEYOND_RANGE, FALSE_TILT, FAST, GRAVITY_BAND, Detection, detect_units
from rio_ros.core.validation.vectors import length, squared

HOLD_LEVELS = (4.0, 8.0, 16.0, 32.0)  # gyro values that hold samples back, once each, while rad/s is only presumed
HARMLESS = 0.5  # rad/s: a block that turns more slowly on average cannot show deg/s
TRUSTED = 2.0  # rad of turning in step with the gyro, after which a quaternion is allowed a glitch
SHAKEN = 0.7  # m/s² of standard deviation
# Nothing is shaken for this many seconds yet turns by under 0.3 deg/s, so such values are rad/s.
SHAKEN_BLOCKS, SLIGHT = 5, (0.02, 0.3)


class UnitMonitor:
    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self.detection = Detection()  # the latest without faults
        self.false_tilt = (
            False  # the quaternion that restores gravity has failed before it followed `TRUSTED` of turning
        )
        self._turned = 0.0  # rad, in the blocks that passed
        self._blocks: Blocks
        self._hold_levels = list(HOLD_LEVELS)
        self._checked_speed = HARMLESS  # the mean turn rate up to which blocks need no closer look
        self._shaken = 0

    def start(self, detection: Detection, rate: float) -> None:
        self.detection, self.false_tilt, self._blocks = detection, False, Blocks(rate)

    def push(self, samples: Samples) -> int | None:
        """How many samples pass before the detection falls into doubt. None if all do."""
        if not (self._presumed and self._hold_levels and abs(samples.gyro).max() > self._hold_levels[0]):
            return self._scan(samples)
        row = int((abs(samples.gyro) > self._hold_levels[0]).any(1).argmax())
        passed = self._scan(samples[:row])
        if passed is not None:
            return passed
        if self._presumed:
            self._hold_levels.pop(0)
            return row
        passed = self._scan(samples[row:])
        return None if passed is None else row + passed

    @property
    def _presumed(self) -> bool:
        return self.detection.units.gyro_unit == "rad/s" and not self.detection.gyro_proven

    def _scan(self, samples: Samples) -> int | None:
        units, waiting = self.detection.units, self._blocks.waiting
        if whole := self._blocks.push(samples):
            for rows, speed in self._suspect_blocks(whole):
                detection = detect_units(whole[rows], self._settings, self.detection)
                self.detection = self.detection if detection.faults else detection
                self.false_tilt = units.gravity_removed and FALSE_TILT in detection.faults and self._turned < TRUSTED
                if detection.faults or detection.units != units:
                    return int(rows.stop - waiting)
                self._turned += speed if speed > SLIGHT[1] else 0
                self._checked_speed = min(max(self._checked_speed, 1.1 * speed), FAST / 2)
        return None

    def _suspect_blocks(self, whole: Samples) -> Iterator[tuple[slice, float]]:
        """The rows and the mean turn rate of each block that deserves a detection of its own."""
        units, size = self.detection.units, self._blocks.size
        accel = whole.accel.reshape(-1, size, 3)
        power = squared(np.einsum("bni->bi", accel) / size)
        spread = abs(np.einsum("bni,bni->b", accel, accel) / size - power)
        means, spreads = (units.accel_scale * np.sqrt([power, spread])).tolist()
        speeds = (units.gyro_scale / size * length(whole.gyro).reshape(-1, size).sum(1)).tolist()
        for block, (mean, shaking, speed) in enumerate(zip(means, spreads, speeds, strict=True)):
            self._count_shaking(shaking, speed)
            plausible = GRAVITY_BAND[0] < mean < GRAVITY_BAND[1] and speed < BEYOND_RANGE
            unproven = self._presumed and speed > self._checked_speed
            if not plausible or unproven or units.gravity_removed or (shaking > SHAKEN and speed < SLIGHT[0]):
                yield slice(block * size, (block + 1) * size), speed

    def _count_shaking(self, shaking: float, speed: float) -> None:
        if self._presumed and shaking > SHAKEN and SLIGHT[0] < speed < SLIGHT[1]:
            self._shaken += 1
            self.detection = replace(self.detection, gyro_proven=self._shaken >= SHAKEN_BLOCKS)
