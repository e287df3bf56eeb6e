"""Checked samples to steps in the heading-agnostic frame. Running and training both read through here."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import GRAVITY, SAMPLES_PER_STEP, STEP_S, Array
from rio_ros.core.preprocessing.attitude import AttitudeFilter
from rio_ros.core.preprocessing.increments import increments
from rio_ros.core.preprocessing.resampling import Resampler
from rio_ros.core.rotations import to_matrix
from rio_ros.core.samples import Segment

INTEGRAL_MEMORIES_S = (1.0, 3.0, 9.0)
GRAVITY_MEMORY_S = 20.0
GRAVITY_PRIOR_S = 0.3  # standard gravity counts as much as this many seconds of readings
STEP_MEAN = np.full(SAMPLES_PER_STEP, 1 / SAMPLES_PER_STEP)


@dataclass(frozen=True)
class Steps:
    """T steps of 50 ms, described at their ends."""

    time: Array  # (T,) s
    tokens: Array  # (T, ROWS, 3) float32
    orientation: Array  # (T, 4) xyzw, body to HACF
    angular_velocity: Array  # (T, 3) rad/s, body frame: the step's mean, less the bias
    gyro_bias: Array  # (T, 3) rad/s, body frame, as the attitude filter has it
    at_rest: Array  # (T,) the IMU is quiet
    increments: Array  # (T, increments.COLUMNS)
    driver: Array  # (T, 4) xyzw, the driver's own orientation; NaN where it gave none
    faults: Array  # (T, 3): the dropout in s that the step lies in, and 1 where the gyro or the accelerometer is broken

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, steps: slice) -> "Steps":
        return Steps(*(column[steps] for column in vars(self).values()))

    @staticmethod
    def join(parts: "list[Steps]") -> "Steps":
        return Steps(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class Filter:
    """A linear filter along time that carries on where it stopped."""

    def __init__(self, numerator: list[float], denominator: list[float], state: Array) -> None:
        self._numerator, self._denominator, self._state = np.array(numerator), np.array(denominator), state

    def __call__(self, values: Array) -> Array:
        filtered: Array
        filtered, self._state = lfilter(self._numerator, self._denominator, values, axis=0, zi=self._state)
        return filtered


def fading_integral(memory_s: float) -> Filter:
    """Integrates (T, 3) values but forgets, twice over, so that a constant error leaves no trace."""
    keep = float(np.exp(-STEP_S / memory_s))
    return Filter([STEP_S, -STEP_S], [1, -2 * keep, keep**2], np.zeros((2, 3)))


class Aligner:
    """Follows one unbroken run of segments: resample, find the attitude, rotate."""

    def __init__(self, first: Segment) -> None:
        self.resampler = Resampler(float(first.samples.time[0]), first.rate)
        self._attitude = AttitudeFilter()
        self._integrals = [fading_integral(memory_s) for memory_s in INTEGRAL_MEMORIES_S]
        # Fading sums of the upward reading and of one. Their ratio is gravity as this sensor reads it.
        prior = np.array([[GRAVITY, 1.0]]) * GRAVITY_PRIOR_S / STEP_S
        self._upward_sums = Filter([1.0], [1, -np.exp(-STEP_S / GRAVITY_MEMORY_S)], prior)
        self._heading = 0.0

    def push(self, segment: Segment) -> Steps | None:
        """The steps that this segment completes, if any."""
        time, readings, last_rows, dropout_s = self.resampler.resample(segment.samples)
        if not len(time):
            return None
        measured = increments(readings, float(segment.rate))
        readings = readings.reshape(-1, 2, 3)  # (N, gyro or accel, xyz)
        attitude = self._attitude.push(readings[:, 0], readings[:, 1])
        body, to_level = readings.transpose(1, 2, 0).copy(), to_matrix(attitude.orientation)
        body[0] -= attitude.bias.T
        level = np.einsum("nij,sjn->sin", to_level, body).reshape(2, 3, -1, SAMPLES_PER_STEP)
        last = slice(SAMPLES_PER_STEP - 1, None, SAMPLES_PER_STEP)
        told, faults = segment.samples.orientation, np.empty((len(time), 3))
        faults[:, 0], faults[:, 1:] = dropout_s, (segment.gyro_broken, segment.accel_broken)
        return Steps(
            time=time,
            tokens=self._tokens(level, to_level[last].transpose(0, 2, 1)),
            orientation=attitude.orientation[last],
            angular_velocity=(body[0].reshape(3, -1, SAMPLES_PER_STEP) @ STEP_MEAN).T,
            gyro_bias=attitude.bias[last],
            at_rest=attitude.at_rest[last],
            increments=measured,
            driver=np.full((len(time), 4), np.nan) if told is None else told[last_rows],
            faults=faults,
        )

    def _tokens(self, level: Array, body_axes: Array) -> Array:
        """`level` is (gyro or accel, xyz, T, samples), and `body_axes` (T, axis, xyz)."""
        mean = level @ STEP_MEAN
        turn_rate, accel = mean[0, 2], mean[1].T
        upward = np.ones((len(accel), 2))
        upward[:, 0] = accel[:, 2]
        sums = self._upward_sums(upward)
        gravity = sums[:, 0] / sums[:, 1]
        accel[:, 2] -= gravity
        level[1, 2] -= gravity[:, None]
        heading = self._heading + STEP_S * turn_rate.cumsum()
        self._heading = heading[-1]

        tokens = np.zeros((len(accel), rows.ROWS, 3), np.float32)
        tokens[:, rows.GYRO], tokens[:, rows.ACCEL] = level.transpose(0, 2, 3, 1)
        for row, integral in enumerate(self._integrals, rows.INTEGRALS.start):
            tokens[:, row] = integral(accel)
        tokens[:, rows.HEADING, 0], tokens[:, rows.HEADING, 1] = np.cos(heading), np.sin(heading)
        tokens[:, rows.BODY_AXES] = body_axes
        return tokens


def align(segments: list[Segment]) -> list[Steps]:
    """A whole recording's segments as steps, one entry for each unbroken run."""
    runs: list[list[Steps]] = []
    for segment in segments:
        if segment.begins:
            aligner = Aligner(segment)
            runs.append([])
        if (steps := aligner.push(segment)) is not None:
            runs[-1].append(steps)
    return [Steps.join(run) for run in runs if run]
