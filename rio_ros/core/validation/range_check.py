"""Drops samples that no working IMU could have measured, and refuses an input that has no others."""

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.validation.ahrs import is_set
from rio_ros.core.validation.rate import rate_faults
from rio_ros.core.validation.refusal import Refusal
from rio_ros.core.validation.startup_buffer import StartupBuffer
from rio_ros.core.validation.vectors import squared

MAX_ACCEL = 2000.0  # 200 g in m/s²
MAX_GYRO = 7000.0  # 4000 deg/s on every axis
MAX_TIME_S = 1e11
MAX_BLANK_BUFFERS = 5  # start-up buffers with nothing usable, as drivers may send blanks while they start

FAULTS = {
    "disowned": "The driver marks its gyro or acceleration as absent with a covariance of -1. "
    "If the readings are good, set ignore_covariance_flag.",
    "not_finite": "Readings or stamps are NaN or infinite. Check the driver.",
    "absurd_stamp": "Stamps are too large to be seconds. Convert them to seconds.",
    "absurd": "Readings are far beyond any IMU's range, as raw counts would be. Scale them to m/s² and rad/s.",
    "all_zero": "The readings are all zero. Check the sensor, its wiring and its driver.",
}


class RangeCheck:
    def __init__(self, ignore_covariance_flag: bool, report: Report) -> None:
        self._ignore_flag, self._report = ignore_covariance_flag, report
        self._any_usable = False
        self._unusable = StartupBuffer()
        self._latest: Samples | None = None  # the last full buffer of unusable samples
        self._buffers = 0

    def push(self, samples: Samples) -> tuple[Samples, Refusal | None]:
        if self._any_usable and self._plainly_usable(samples):
            return samples, None
        usable = np.ones(len(samples), bool)
        for kind, rows in self._faults(samples).items():
            if rows.any():
                self._report.say(kind, f"Samples were dropped. {FAULTS[kind]}", warning=True, count=int(rows.sum()))
                usable &= ~rows
        refusal = None
        if not self._any_usable:
            self._any_usable = bool(usable.any())
            refusal = self._wait(samples[: int(usable.argmax())] if self._any_usable else samples)
        return samples[usable], refusal

    def finish(self) -> Refusal | None:
        unusable = self._latest or self._unusable.drain()
        return self._refusal(unusable) if unusable and not self._any_usable else None

    def _plainly_usable(self, samples: Samples) -> bool:
        accel = squared(samples.accel)
        return bool(
            accel.min() > 0
            and accel.max() < MAX_ACCEL**2
            and abs(samples.gyro).max() < MAX_GYRO / 2
            and abs(samples.time).max() < MAX_TIME_S
            and (samples.disowned is None or self._ignore_flag or not np.count_nonzero(samples.disowned))
        )

    def _faults(self, samples: Samples) -> dict[str, Array]:
        accel, gyro = squared(samples.accel), squared(samples.gyro)
        finite = np.isfinite(samples.time) & np.isfinite(samples.accel).all(1) & np.isfinite(samples.gyro).all(1)
        blank = (accel == 0) & (gyro == 0)
        if samples.orientation is not None:  # a still sensor that removes gravity may rightly read zero
            blank &= ~is_set(samples.orientation)
        faults = {
            "not_finite": ~finite,
            "absurd_stamp": finite & (abs(samples.time) >= MAX_TIME_S),
            "absurd": finite & ((accel >= MAX_ACCEL**2) | (gyro >= MAX_GYRO**2)),
            "all_zero": blank,
        }
        if samples.disowned is not None and not self._ignore_flag:
            faults["disowned"] = samples.disowned.astype(bool)
        return faults

    def _wait(self, unusable: Samples) -> Refusal | None:
        refusal = None
        while len(unusable):
            full, unusable = self._unusable.fill(unusable)
            if full:
                self._latest = full
                self._buffers += 1
                flagged = self._faults(full).get("disowned", np.False_).all()
                if not refusal and (flagged or self._buffers >= MAX_BLANK_BUFFERS):
                    refusal = self._refusal(full)
        return refusal

    def _refusal(self, unusable: Samples) -> Refusal:
        causes = [FAULTS[kind] for kind, rows in self._faults(unusable).items() if rows.any()]
        timed = len(unusable) > 1 and (abs(unusable.time) < MAX_TIME_S).all()
        return Refusal(causes + (rate_faults(np.sort(unusable.time)) if timed else []))
