"""Watches for a broken sensor, one block at a time. What a block shows applies to the samples after it."""

from collections.abc import Iterator

import numpy as np

from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.validation.blocks import Blocks
from rio_ros.core.validation.mirrored import (
    DOUBT,
    FACE_DOWN,
    VARIANCE,
    FaceDownDetector,
    MirrorDetector,
    explain,
    inverted,
)
from rio_ros.core.validation.settings import INVERTIBLE
from rio_ros.core.validation.startup_buffer import StartupBuffer
from rio_ros.core.validation.stuck import ACCEL, GYRO, REMEDY, StuckDetector, describe
from rio_ros.core.validation.yaw_sign import YawSignDetector

NOTICES = {"gyro_fault", "accel_fault", "axis_fault", "mirrored_axis", "accel_sign"}


class SensorCheck:
    """A segment that it begins follows the correction of an axis."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._stuck, self._mirror, self._face_down = StuckDetector(), MirrorDetector(), FaceDownDetector()
        self._yaw_sign = YawSignDetector()
        self._blocks: Blocks
        self._rate = self._elapsed_s = 0.0
        self._faults: dict[str, tuple[str, float]] = {}  # for each kind, what is wrong and since when
        self.signs, self._broken = 0, (False, False)  # as they apply to the next sample
        self._startup: StartupBuffer | None = None  # after a correction, for the filters to start on
        report.sensor_faults.clear()

    def start(self, rate: float) -> None:
        """The next samples follow a break. Faults and corrections outlast it."""
        self._rate, self._blocks = rate, Blocks(rate)
        self._mirror.start()
        self._yaw_sign.start()

    def push(self, samples: Samples) -> Iterator[Segment]:
        done, end = 0, -self._blocks.waiting
        if whole := self._blocks.push(samples):
            for signs, broken in self._examine(whole):
                end += self._blocks.size
                if (signs, broken) != (self.signs, self._broken):
                    yield from self._emit(samples[done:end])
                    if signs != self.signs:
                        yield from self.finish()
                        self._startup = StartupBuffer()
                    done, self.signs, self._broken = end, signs, broken
        yield from self._emit(samples[done:] if done else samples)

    def finish(self) -> Iterator[Segment]:
        if self._startup:
            yield from self._begin(self._startup.drain())

    def _begin(self, startup: Samples | None) -> Iterator[Segment]:
        self._startup = None
        if startup:  # the heading so far came from a mirrored axis
            yield Segment(startup, self._rate, "gap", gyro_broken=True, accel_broken=self._broken[ACCEL])

    def _emit(self, samples: Samples) -> Iterator[Segment]:
        if self.signs:
            samples = inverted(samples, INVERTIBLE[self.signs])
        if self._startup:
            startup, samples = self._startup.fill(samples)
            if startup:
                yield from self._begin(startup)
        if len(samples):
            yield Segment(samples, self._rate, gyro_broken=self._broken[GYRO], accel_broken=self._broken[ACCEL])

    def _examine(self, blocks: Samples) -> Iterator[tuple[int, tuple[bool, bool]]]:
        """After each block: the signs to apply, and whether the gyro and the accelerometer are broken."""
        size, mirror = self._blocks.size, self._mirror
        if self._face_down.push(blocks.accel, blocks.gyro, size):
            self._report.say("accel_sign", FACE_DOWN, warning=True)
        wanders = mirror.measure(blocks, size, self._rate)
        means = [np.einsum("bni->bi", values.reshape(-1, size, 3)) / size for values in (blocks.gyro, blocks.accel)]
        for (gyro, accel), wander, *mean in zip(self._stuck.push(blocks, size), wanders, *means, strict=True):
            if mirror.update(wander, sound=not (gyro or accel)):
                self._report.say("mirrored_axis", explain(mirror.signs, self._elapsed_s), warning=True)
            if gyro or accel:
                self._yaw_sign.start()
            self._yaw_sign.update(mean[GYRO], mean[ACCEL], wander[VARIANCE], size / self._rate)
            in_doubt = mirror.in_doubt or (self._yaw_sign.in_doubt and not mirror.signs)
            if gyro or accel or in_doubt or self._faults:
                self._name("gyro_fault", describe(GYRO, gyro))
                self._name("accel_fault", describe(ACCEL, accel))
                self._name("axis_fault", DOUBT if in_doubt else "")
            self._elapsed_s += size / self._rate
            yield mirror.signs, (bool(gyro) or in_doubt, bool(accel))

    def _name(self, kind: str, fault: str) -> None:
        before, since_s = self._faults.get(kind, ("", self._elapsed_s))
        if fault == before:
            return
        if fault:
            remedy = "Check the driver's axes, or set invert_axis." if fault == DOUBT else REMEDY
            message = f"{fault}, from {since_s:.0f} s into the input. The track is unreliable. {remedy}"
            self._faults[kind], self._report.sensor_faults[kind] = (fault, since_s), message
            self._report.say(kind, message, warning=True, count=0 if before else 1)
        else:
            del self._faults[kind], self._report.sensor_faults[kind]
            message = f"{before} from {since_s:.0f} to {self._elapsed_s:.0f} s into the input, but not after that."
            self._report.say(kind, message, warning=True, count=0)
