"""The misalignment between the device and the direction of travel, estimated without labels.

People hold a device steadily for minutes. So the steps on which the network is sure of its direction can correct
the steps on which it is not. The accelerometer has a veto, for those who turn the device or walk backwards.
Planar vectors are complex numbers.
"""

import numpy as np

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLES_PER_STEP, STEP_S, Array
from rio_ros.core.compiled import compiled

MEMORY_S = 40.0
VARIANCE_SMOOTHING_S = 0.15
WALKING_SPEED = 0.1  # m/s; slower steps show no direction
SHARPNESS = 2.4  # a step counts as its speed over its variance, to this power
HEDGED_SPEED = 0.8  # m/s; below it, a low speed is more and more likely a real stop
SCATTER = 0.06  # m/s, of real velocities about a steady direction
UNSTEADY_SCATTER = 0.7  # added to its square, times the squared speed and the share of the direction that is unsteady
CHANGE_S = 1.2  # velocity changes that the accelerometer can vouch for
STRIDE_SMOOTHING_S = 0.2
VETO_MEMORY_S = 30.0
VETO_PRIOR = 0.00025  # (m/s)²; smaller corrections are taken on trust

FIRST_ACCEL, FIRST_AXIS = rows.ACCEL.start, rows.BODY_AXES.start
# The moving averages and the integral that `_correct` carries from step to step. The last two take three places each.
VARIANCE, INTEGRAL, AGREEMENT, ENERGY, PROPOSED, MEASURED, FILTERS = 0, 1, 2, 3, 4, 7, 10
# What is averaged over the walking steps: speed, variance and the direction in the body frame, then weight and count.
USUAL, DIRECTION, WEIGHT, COUNT = slice(0, 5), slice(2, 5), 5, 6


class Misalignment:
    def __init__(self, direction: tuple[float, ...]) -> None:
        self.restore(direction)
        self.restart()

    @property
    def direction(self) -> tuple[float, ...]:
        """Of travel, in the body frame. Its length, up to 1, says how steady it has been."""
        return tuple(self._usual[DIRECTION].tolist())

    def restore(self, direction: tuple[float, ...]) -> None:
        self._usual = np.array([0.0, 1.0, *direction])
        self._sums, self._new = np.zeros((2, COUNT + 1))

    def restart(self) -> None:
        """The HACF starts again."""
        self._filters = np.zeros(FILTERS, complex)
        self.skip()

    def correct(self, velocity: Array, variance: Array, tokens: Array) -> Array:
        """The velocities (T, 3), drawn towards the usual direction as far as the network doubts them."""
        corrected = np.array(velocity, float, order="C")
        _correct(corrected, variance, tokens, self._usual, self._filters, self._new)
        return corrected

    def update(self) -> bool:
        """Refit to all that was seen so far. False if there was nothing new."""
        if not self._new[COUNT]:
            return False
        self._sums = np.exp(-self._new[COUNT] * STEP_S / MEMORY_S) * self._sums + self._new
        self._usual = self._sums[USUAL] / self._sums[WEIGHT]
        self.skip()
        return True

    def skip(self) -> None:
        """Drop the steps seen since the last update."""
        self._new[:] = 0


@compiled
def _average(filters: Array, which: int, latest: complex, memory_s: float) -> complex:
    filters[which] += STEP_S / (memory_s + STEP_S / 2) * (latest - filters[which])
    return complex(filters[which])


@compiled
def _band_passed(filters: Array, first: int, latest: complex) -> complex:
    """Keeps what changes within seconds, but not within a stride. An offset or a steady drift leaves no trace."""
    latest -= _average(filters, first, latest, CHANGE_S)
    latest -= _average(filters, first + 1, latest, 2 * CHANGE_S)
    return _average(filters, first + 2, latest, STRIDE_SMOOTHING_S)


@compiled
def _level(token: Array, row: int) -> complex:
    return complex(float(token[row, 0]), float(token[row, 1]))


@compiled
def _correct(velocities: Array, variances: Array, tokens: Array, usual: Array, filters: Array, sums: Array) -> None:
    for step in range(len(tokens)):
        token, velocity = tokens[step], _level(velocities, step)
        speed = abs(velocity)
        variance = _average(filters, VARIANCE, complex(variances[step, 0]), VARIANCE_SMOOTHING_S).real + 1e-6

        weight = (speed / variance) ** SHARPNESS * (speed > WALKING_SPEED)
        sums[0] += weight * speed
        sums[1] += weight * variance
        sums[WEIGHT] += weight
        sums[COUNT] += weight > 0
        travel = 0j
        for i in range(3):
            axis = _level(token, FIRST_AXIS + i)
            sums[2 + i] += weight * (velocity.conjugate() * axis).real / (speed + 1e-9)
            travel += usual[2 + i] * axis

        steadiness = min(abs(travel), 1.0)
        pull = variance / (variance + SCATTER**2 + UNSTEADY_SCATTER * (1 - steadiness) * speed**2)
        # A network in doubt hedges, by saying a lower speed.
        hedging = min(max(variance / usual[1] - 1, 0.0), 1.0) * min(speed / HEDGED_SPEED, 1.0)
        speed += hedging * max(usual[0] - speed, 0.0)
        correction = pull * (speed * travel / abs(travel) - velocity) if steadiness else 0j

        # The share of the correction that least squares would keep, to match the integrated acceleration.
        change = 0j
        for i in range(SAMPLES_PER_STEP):
            change += _level(token, FIRST_ACCEL + i) * (STEP_S / SAMPLES_PER_STEP)
        filters[INTEGRAL] += change
        proposed = _band_passed(filters, PROPOSED, correction)
        measured = _band_passed(filters, MEASURED, filters[INTEGRAL] - change / 2 - velocity)
        agreement = _average(filters, AGREEMENT, proposed.conjugate() * measured, VETO_MEMORY_S).real
        energy = _average(filters, ENERGY, proposed.conjugate() * proposed, VETO_MEMORY_S).real
        correction *= min(max((agreement + VETO_PRIOR) / (energy + VETO_PRIOR), 0.0), 1.0)
        velocities[step, 0] += correction.real
        velocities[step, 1] += correction.imag
