"""Motions that every walker makes and that recordings of walks lack."""

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, Array
from rio_ros.core.hacf import Steps, align
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.simulation import eased, sense
from rio_ros.learning.examples import Example

STANDING_S = 30
ARM_M = 0.45
KNOCK_EVERY_S = 60


def standing(random: np.random.Generator, count: int = 120) -> list[Example]:
    """Someone who stays put, with the device lying still, held or turned about."""
    examples = []
    time = np.arange(STANDING_S * SAMPLE_RATE) / SAMPLE_RATE
    for _ in range(count):
        liveliness = random.choice([0, 0.03, 0.3, 1, 1]) * (1 + np.tanh(3 * _wander(random, time, 3.0, 1))) / 2
        angles = liveliness * _wander(random, time, random.uniform(0.25, 1.2), 3) * random.uniform(0, 0.9, 3)
        angles += liveliness.max() ** 0.3 * 0.004 * _wander(random, time, 0.04, 3)  # tremor
        spin = random.normal(0, 1.2) * random.integers(2) * liveliness.cumsum(axis=0) / SAMPLE_RATE
        start = Rotation.from_quat(random.normal(size=4))
        orientation = Rotation.from_rotvec(spin * [0, 0, 1]) * Rotation.from_rotvec(angles) * start
        position = orientation.apply(random.normal(0, 0.5, 3) * random.uniform(0, ARM_M))
        position += liveliness * _wander(random, time, random.uniform(0.3, 1), 3) * random.uniform(0, 0.1)
        velocity = np.gradient(position, time, axis=0)
        examples.append(_example("standing-", time, velocity, orientation, random, random.normal(0, 0.003, 3)))
    return examples


def disturbances(random: np.random.Generator, duration_s: int = 1200) -> Example:
    """To be laid over level walks: flights of stairs, and now and then a knock that leaves the tilt wrong."""
    time = np.arange(duration_s * SAMPLE_RATE) / SAMPLE_RATE
    velocity = np.zeros((len(time), 3))
    start = 0.0
    while start < duration_s:
        length = random.uniform(2, 9)
        flight = eased((time - start) / 0.8) - eased((time - start - length) / 0.8)
        velocity[:, 2] += random.choice([-1, 1]) * random.uniform(0.2, 0.45) * flight
        start += length + random.uniform(1.5, 15)
    knocks = np.zeros((len(time), 3))  # rad/s that the gyro wrongly reports for one sample
    for sample in random.integers(len(time), size=duration_s // KNOCK_EVERY_S):
        knocks[sample, :2] = random.normal(0, 1, 2) * 10 ** random.uniform(-2, -0.7) * SAMPLE_RATE
    return _example("disturbances-", time, velocity, Rotation.identity(len(time)), random, knocks)


def _example(
    name: str, time: Array, velocity: Array, orientation: Rotation, random: np.random.Generator, gyro_error: Array
) -> Example:
    ideal = sense(time, velocity, orientation, random)
    samples = Samples(time, ideal.gyro + gyro_error, ideal.accel + random.normal(0, 0.04, 3))
    (steps,) = align([Segment(samples, SAMPLE_RATE, "track")])
    label = _in_hacf(steps, velocity.reshape(-1, SAMPLES_PER_STEP, 3).mean(axis=1), orientation)
    return Example(name, steps.tokens, label.astype(np.float32), np.ones(len(steps), bool), steps.at_rest)


def _in_hacf(steps: Steps, velocity: Array, orientation: Rotation) -> Array:
    in_body = orientation[SAMPLES_PER_STEP - 1 :: SAMPLES_PER_STEP].inv().apply(velocity)
    label: Array = np.einsum("tb,tbw->tw", in_body, steps.tokens[:, rows.BODY_AXES])
    return label


def _wander(random: np.random.Generator, time: Array, smoothness_s: float, channels: int) -> Array:
    """(N, channels) smooth noise of unit variance."""
    spectrum = np.fft.rfft(random.normal(size=(len(time), channels)), axis=0)
    spectrum *= np.exp(-2 * (np.pi * smoothness_s * np.fft.rfftfreq(len(time), 1 / SAMPLE_RATE)) ** 2)[:, None]
    noise: Array = np.fft.irfft(spectrum, len(time), axis=0)
    return noise / np.sqrt(np.mean(noise**2))
