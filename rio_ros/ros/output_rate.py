"""States at another rate than the filter's 20 Hz, carried forward by the IMU's newest samples. No ROS is needed."""

import math
from collections import deque

import numpy as np

from rio_ros.core.arrays import GRAVITY, Array
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.states import STATE
from rio_ros.core.validation import Validator
from rio_ros.core.validation.settings import InputSettings
from rio_ros.core.vectors import (
    Vector,
    from_rotation_vector,
    inverse,
    multiply,
    quaternion,
    rotate,
    to_rotation_vector,
    vector,
)

CATCH_UP_S = 0.1  # in which the published pose makes up for what a new state corrects
OLDEST_STATE_S = 0.5


class RateConverter:
    """Each pose is the one before plus the twist times the interval, so a correction shows in the twist."""

    def __init__(self, rate: float, settings: InputSettings) -> None:
        self._period_s, self._validator = 1 / rate, Validator(settings, Report())  # the odometer does the reporting
        self._readings: deque[tuple[float, Array]] = deque()  # since the latest state: stamp, then gyro and accel
        self._state: np.void | None = None
        self._published: np.void | None = None
        self._due = -math.inf
        self.samples_wanted = 1

    def push(self, samples: Samples, states: Array) -> Array:
        """Takes what the odometer was given, and what it returned."""
        waiting, converted = deque(states), []
        for segment in self._validator.push(samples):
            valid, slack_s = segment.samples, 0.5 / segment.rate
            stamps = (valid.time - valid.offsets()).tolist()
            for stamp, reading in zip(stamps, np.hstack([valid.gyro, valid.accel]), strict=True):
                while waiting and waiting[0]["time"] <= stamp:
                    self._state = waiting.popleft()
                if self._readings and not 0 < stamp - self._readings[-1][0] < OLDEST_STATE_S:
                    self._readings, self._due = deque(), -math.inf
                self._readings.append((stamp, reading))
                state = self._state
                if state is not None and stamp + slack_s >= self._due and 0 <= stamp - state["time"] < OLDEST_STATE_S:
                    converted.append(self._follow(self._carried(state, stamp)))
                    self._due = (self._due if stamp - self._due < 2 * slack_s else stamp) + self._period_s
            self.samples_wanted = int(max(1, (self._due - self._readings[-1][0]) * segment.rate + 0.5))
        self._state = waiting[-1] if waiting else self._state
        return np.array(converted, STATE)

    def _carried(self, state: np.void, stamp: float) -> np.void:
        while len(self._readings) > 1 and self._readings[0][0] <= state["time"]:
            self._readings.popleft()
        span_s, mean = stamp - state["time"], np.mean([reading for _, reading in self._readings], axis=0)
        half = from_rotation_vector(_plain((mean[:3] - state["gyro_bias"]) * span_s / 2))
        middle = multiply(quaternion(state["orientation"].tolist()), half)
        gained = np.subtract(rotate(middle, _plain(mean[3:])), (0, 0, GRAVITY)) * span_s * (not state["at_rest"])
        carried = state.copy()
        carried["time"], carried["orientation"] = stamp, multiply(middle, half)
        carried["position"] += (state["velocity"] + gained / 2) * span_s
        carried["velocity"] += gained
        carried["angular_velocity"] = self._readings[-1][1][:3] - state["gyro_bias"]
        return carried

    def _follow(self, target: np.void) -> np.void:
        last, self._published = self._published, target
        if last is None or last["track"] != target["track"]:
            return target
        if (interval_s := target["time"] - last["time"]) <= 0:  # the clock has stepped back
            interval_s = self._period_s
        gain = 1 / max(CATCH_UP_S, interval_s)
        target["velocity"] += gain * (target["position"] - last["position"] - target["velocity"] * interval_s)
        target["position"] = last["position"] + target["velocity"] * interval_s
        start = quaternion(last["orientation"].tolist())
        turn = multiply(inverse(start), quaternion(target["orientation"].tolist()))
        shortest = to_rotation_vector(turn if turn[3] >= 0 else inverse((*turn[:3], -turn[3])))
        target["angular_velocity"] += gain * (shortest - target["angular_velocity"] * interval_s)
        target["orientation"] = multiply(start, from_rotation_vector(_plain(target["angular_velocity"] * interval_s)))
        return target


def _plain(values: Array) -> Vector:
    return vector(values.tolist())
