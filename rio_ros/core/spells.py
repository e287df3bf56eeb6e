"""Steps summed up two seconds at a time. Heading and height are decided once per spell, whatever the chunks."""

from typing import NamedTuple

import numpy as np

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.inference.uncertainty import Estimates
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import planar, to_matrix

SPELL_STEPS = 40
SPELL_S = SPELL_STEPS * STEP_S
GAIT_BINS = slice(3, 8)  # of a spell's spectrum: 1.5 to 3.5 Hz
GAIT_BOUNCE = 0.6  # m/s² RMS in that band; wheels and rotors give less
GAIT_SPEEDS = (0.3, 6.0)  # m/s
STILL_SPEED = 0.1  # m/s; a quiet IMU that goes faster is cruising
PAUSE_STEPS, PAUSE_TURNING = 10, np.radians(5)  # rad/s RMS over so many steps, for a device held by someone standing
PAUSE_NOISE = np.radians(0.5) ** 2  # (rad/s)²; even a steady pause may be a slow turn


class Spell(NamedTuple):
    """Means over one spell. The gyro frame is the HACF without the yaw that the attitude filter's bias gave it."""

    velocity: complex  # m/s, gyro frame
    climb: float  # m/s
    on_foot: bool
    up: Array  # (3,) body frame
    tilt_bias: Array  # (3,) rad/s, the attitude filter's
    rest_s: float  # time spent lying or held still
    rest_gyro: Array  # (3,) rad/s, the raw reading in that time
    rest_noise: float  # (rad/s)², the variance of one second's mean of it
    end: int  # its last step, as an index into the steps just pushed
    to_gyro_frame: float  # rad, from the HACF at that step
    lift: Array  # (SPELL_STEPS,) m/s², each step's upward acceleration
    rhythm: float  # the bounce's share of the RMS of all upward acceleration


class Spells:
    """Follows one unbroken run of steps."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Array, ...]] = []
        self.waiting_steps = 0
        self._to_gyro_frame = 0.0

    def push(self, steps: Steps, estimates: Estimates) -> list[Spell]:
        """The spells that these steps complete."""
        lift = steps.tokens[:, rows.ACCEL, 2]
        self._waiting.append(
            (steps.orientation, steps.angular_velocity, steps.gyro_bias, steps.at_rest, lift, estimates.velocity)
        )
        first_end = SPELL_STEPS - self.waiting_steps - 1
        count, self.waiting_steps = divmod(self.waiting_steps + len(steps), SPELL_STEPS)
        if not count:
            return []
        columns, whole = [np.concatenate(column) for column in zip(*self._waiting, strict=True)], count * SPELL_STEPS
        self._waiting = [tuple(column[whole:].copy() for column in columns)]
        return self._sum_up(first_end, *(column[:whole].reshape(count, SPELL_STEPS, -1) for column in columns))

    def _sum_up(
        self,
        first_end: int,
        orientation: Array,
        turning: Array,
        bias: Array,
        quiet: Array,
        lift: Array,
        velocity: Array,
    ) -> list[Spell]:
        """Each array is (spells, SPELL_STEPS, its own width)."""
        up = to_matrix(orientation.reshape(-1, 4))[:, 2].reshape(bias.shape)
        to_gyro_frame = self._to_gyro_frame + STEP_S * (up * bias).sum(axis=2).cumsum().reshape(len(up), -1)
        self._to_gyro_frame = to_gyro_frame[-1, -1]
        travel = (planar(velocity) * np.exp(1j * to_gyro_frame)).mean(axis=1)
        shaking, lift = lift.std(axis=(1, 2), dtype=np.float64), lift.mean(axis=2, dtype=np.float64)
        spectrum = np.fft.rfft(lift)[:, GAIT_BINS]
        bounce, speed = np.linalg.norm(spectrum, axis=1) * np.sqrt(2) / SPELL_STEPS, np.abs(travel)
        rest_s, rest_gyro, rest_noise = _rests(turning, bias, quiet, velocity)
        columns = (
            travel.tolist(),
            velocity[..., 2].mean(axis=1).tolist(),
            ((bounce > GAIT_BOUNCE) & (speed > GAIT_SPEEDS[0]) & (speed < GAIT_SPEEDS[1])).tolist(),
            up.mean(axis=1),
            bias.mean(axis=1),
            rest_s.tolist(),
            rest_gyro,
            rest_noise.tolist(),
            range(first_end, first_end + len(up) * SPELL_STEPS, SPELL_STEPS),
            to_gyro_frame[:, -1].tolist(),
            lift,
            (bounce / np.maximum(shaking, GAIT_BOUNCE)).tolist(),
        )
        return list(map(Spell._make, zip(*columns, strict=True)))


def _rests(turning: Array, bias: Array, quiet: Array, velocity: Array) -> tuple[Array, Array, Array]:
    """Each spell's `rest_s`, `rest_gyro` and `rest_noise`."""
    slow = np.linalg.norm(velocity, axis=2, keepdims=True) < STILL_SPEED
    unrest = (turning**2).reshape(len(turning), -1, 3 * PAUSE_STEPS).sum(axis=2) / PAUSE_STEPS
    lying, held = slow & quiet, slow & (unrest < PAUSE_TURNING**2).repeat(PAUSE_STEPS, axis=1)[..., None]
    # Time spent lying still is far more telling than the pause around it.
    still = np.where(lying.sum(axis=1, keepdims=True) >= PAUSE_STEPS, lying, lying | held)
    steps, gyro = still.sum(axis=1), turning + bias
    share = still / np.maximum(steps, 1)[:, None]
    mean = (share * gyro).sum(axis=1)
    # Vibration averages out within a second. The sway of a quiet hand, which lasts from step to step, does not.
    wobble = np.sqrt(share) * (gyro - mean[:, None])
    scatter, sway = (wobble**2).sum(axis=(1, 2)), (wobble[:, 1:] * wobble[:, :-1]).sum(axis=(1, 2)).clip(0)
    return STEP_S * steps[:, 0], mean, STEP_S * scatter + sway + PAUSE_NOISE * (share * ~quiet).sum(axis=(1, 2))
