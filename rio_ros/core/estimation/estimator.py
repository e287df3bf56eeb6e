"""The filter as Python sees it: steps with their measurements in, states out."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.estimation.filtering import run
from rio_ros.core.estimation.history import KEPT_STEPS
from rio_ros.core.estimation.hypotheses import HYPOTHESES
from rio_ros.core.estimation.output import OUTPUT
from rio_ros.core.estimation.platforms import Platform
from rio_ros.core.estimation.records import FILTER, STEP
from rio_ros.core.estimation.remarks import remark
from rio_ros.core.estimation.state import GYRO_BIAS, LEVER_ARM, POSITION, YAW, Record
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.rotations import yaw_between, yawed
from rio_ros.core.states import STATE

REMARK_STEPS = 5 * STEP_RATE


class Mounting(NamedTuple):
    """The IMU's pose on a vehicle."""

    rotation: Array  # xyzw
    translation: Array  # m


def filter_steps(steps: Steps, gap_s: float) -> Array:
    """One `STEP` for each, holding what the IMU says. `gap_s` went by unseen before the first."""
    rows = np.zeros(len(steps), STEP)
    rows["increments"], rows["level"], rows["driver"] = steps.increments, steps.orientation, steps.driver
    rows["dropout_s"], rows["gyro_broken"], rows["accel_broken"] = steps.faults.T
    rows["gap_s"][0] = gap_s
    return rows


class Estimator:
    """Follows one track from the origin."""

    _history: bytes
    _filters: Array
    _output: Array

    def __init__(self, platform: Platform, report: Report, mounting: Mounting | None = None) -> None:
        self._report, self._mounting, self._count = report, mounting, 0
        self._start(platform)

    @property
    def filter(self) -> Record:
        """The one that is published."""
        return self._filters[self._output[0].best]

    def push(self, rows: Array) -> Array:
        """One `STATE` for each `STEP`."""
        joined = self._history + rows.tobytes()  # far quicker than joining structured arrays
        steps, states = np.frombuffer(joined, STEP), np.zeros(len(rows), STATE)
        self._history, earlier, done = joined[-KEPT_STEPS * STEP.itemsize :], len(steps) - len(rows), 0
        while done < len(rows):
            end = min(len(rows), done + REMARK_STEPS - self._count % REMARK_STEPS)
            run(self._filters, self._output, self._platform, steps[: earlier + end], states[done:end])
            self._count, done = self._count + end - done, end
            if self._count % REMARK_STEPS == 0:
                remark(self.filter, self._report)
        return states

    def mount(self, mounting: Mounting | None) -> None:
        """It counts if it comes before the vehicle's first motion."""
        self._mounting, f = mounting, self.filter
        if mounting and self._platform[0].no_slip and not f.moving_s:
            to_imu = Rotation.from_quat(mounting.rotation).inv()
            f.mounted, f.mounting = True, to_imu.as_quat()
            f.nominal[LEVER_ARM : LEVER_ARM + 3] = to_imu.apply(mounting.translation)

    def change(self, platform: Platform, rows: Array, published: Array) -> None:
        """Runs the latest steps again on another platform, whose filter carries on from the states `published`."""
        old, first, last = self.filter, published[0], published[-1]
        self._start(platform)
        self.push(rows[:1])
        f = self.filter
        f.covariance[YAW, YAW] = first["orientation_variance"][2]
        variances = first["position_covariance"].diagonal()
        f.covariance[POSITION : POSITION + 3, POSITION : POSITION + 3] = np.diag(
            [*[variances[:2].max()] * 2, variances[2]]
        )
        if old.bias_measured_s:
            bias = slice(GYRO_BIAS, GYRO_BIAS + 3)
            f.nominal[bias], f.covariance[bias, bias] = old.nominal[bias], old.covariance[bias, bias]
            f.bias_measured_s = old.bias_measured_s
        turn = yaw_between(last["orientation"], self.push(rows[1:])[-1]["orientation"])
        out = self._output[0]
        out.frame_yaw += turn
        out.owed = yawed(out.owed + out.position, turn) + first["position"] - last["position"]
        out.position = last["position"]

    def _start(self, platform: Platform) -> None:
        self._platform, self._history = platform.record(), b""
        self._filters, self._output = np.zeros(HYPOTHESES, FILTER), np.zeros(1, OUTPUT)
        self._filters["alive"][0] = True
        self.mount(self._mounting)
