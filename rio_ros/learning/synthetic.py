"""Motions that a carried model must know about, and that recordings of walks lack."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, Array
from rio_ros.core.preprocessing.hacf import Steps, align
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.simulation import eased, sense, simulate_walk
from rio_ros.learning.examples import Example

EXAMPLE_S = 30
ARM_M = 0.45
KNOCK_EVERY_S = 30


def standing(random: np.random.Generator, count: int = 120) -> list[Example]:
    """Someone who stays put, with the device lying still, held or turned about."""
    examples = []
    time = np.arange(EXAMPLE_S * SAMPLE_RATE) / SAMPLE_RATE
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


def circling(random: np.random.Generator, count: int = 200) -> list[Example]:
    """Someone who stays put and circles or shakes the device. A small upright circle is very like a walk's bounce."""
    examples = []
    time = np.arange(EXAMPLE_S * SAMPLE_RATE) / SAMPLE_RATE
    for _ in range(count):
        frequency = 2 * np.pi * np.clip(1.7 * np.exp(random.normal(0, 0.5)), 0.3, 5)  # rad/s
        radius = min(np.exp(random.normal(1.0, 0.8)), 15) / frequency**2  # from an acceleration in m/s²
        unsteady = random.choice([0, 0.05, 0.1, 0.2])
        phase = frequency * (time + unsteady * _wander(random, time, 1.0, 1)[:, 0]) + random.uniform(0, 2 * np.pi)
        size = eased((time[:, None] - random.uniform(-10, 4)) / 1.5) * (1 + unsteady * _wander(random, time, 0.7, 2))
        circle = size * np.stack([np.cos(phase), np.sin(phase)], axis=1)
        plane = Rotation.from_rotvec(random.normal(size=3) * random.choice([0, 0.2, 2])).apply(np.eye(3)[[0, 2]])
        position = min(radius, ARM_M) * circle @ (plane * random.choice([1, 1, 1, 1, 0.6, 0.1], (2, 1)))
        position += unsteady * 0.1 * _wander(random, time, 0.5, 3)
        angles = circle @ random.normal(size=(2, 3)) * random.choice([0, 0.02, 0.15])
        angles += unsteady * (_wander(random, time, 1.0, 3) + 0.02 * _wander(random, time, 0.04, 3))
        orientation = Rotation.from_rotvec(angles) * Rotation.from_quat(random.normal(size=4))
        velocity = np.gradient(position, time, axis=0)
        examples.append(_example("circling-", time, velocity, orientation, random, random.normal(0, 0.003, 3)))
    return examples


def walking(random: np.random.Generator, count: int = 20) -> list[Example]:
    """Walks as smooth as those circles, so that the network tells the two apart by the stride, not by smoothness."""
    examples = []
    for _ in range(count):
        corners = [(start, random.normal(0, 70)) for start in random.uniform(0, EXAMPLE_S, random.integers(4))]
        samples, position, attitude = simulate_walk(EXAMPLE_S, SAMPLE_RATE, random.uniform(-4, 4), corners=corners)
        velocity, orientation = np.gradient(position, samples.time, axis=0), Rotation.from_quat(attitude)
        examples.append(_example("walking-", samples.time, velocity, orientation, random, random.normal(0, 0.003, 3)))
    return examples


def vehicles(random: np.random.Generator, count: int = 150) -> list[Example]:
    """Wheeled robots of many sizes, on many floors. Without them, one passes for a person standing still."""
    examples = []
    time = np.arange(EXAMPLE_S * SAMPLE_RATE) / SAMPLE_RATE
    for _ in range(count):
        top_speed, agility_s = np.exp(random.normal(-0.2, 0.6)), random.uniform(0.15, 1.5)
        throttle = _smoothed(np.tanh(1.2 + 2 * _wander(random, time, 2.0, 1)).clip(-0.3), agility_s)[:, 0]
        steering = _wander(random, time, random.uniform(0.4, 2.0), 1)
        turn_rate = _smoothed(np.tanh(steering**3), agility_s)[:, 0] * random.uniform(0.05, 1.2)
        roughness = 10 ** random.uniform(-1.7, 0) * (0.2 + np.abs(throttle))[:, None]
        angles = 0.012 * roughness * _wander(random, time, 10 ** random.uniform(-2, -0.7), 3)
        angles[:, 0] += turn_rate.cumsum() / SAMPLE_RATE
        body = Rotation.from_euler("ZYX", angles)
        shaking = roughness * _wander(random, time, 10 ** random.uniform(-2.5, -1.5), 3) * random.uniform(0, 0.03, 3)
        velocity = body.apply(np.outer(top_speed * throttle, [1, 0, 0])) + shaking
        velocity += np.gradient(body.apply(random.normal(0, 0.2, 3)), time, axis=0)
        example = _example("vehicles-", time, velocity, body, random, random.normal(0, 0.003, 3))
        examples.append(replace(example, familiar=False))
    return examples


def knocks(random: np.random.Generator, duration_s: int = 1200) -> Example:
    """A still IMU whose gyro misses a jolt now and then, which leaves the tilt wrong. To be laid over walks."""
    time = np.arange(duration_s * SAMPLE_RATE) / SAMPLE_RATE
    errors = np.zeros((len(time), 3))  # rad/s, for one sample each
    for sample in random.integers(len(time), size=duration_s // KNOCK_EVERY_S):
        errors[sample, :2] = random.normal(0, 1, 2) * 10 ** random.uniform(-2, -0.7) * SAMPLE_RATE
    return _example("knocks-", time, np.zeros_like(errors), Rotation.identity(len(time)), random, errors)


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
    noise = _smoothed(random.normal(size=(len(time), channels)), smoothness_s)
    return noise / np.sqrt(np.mean(noise**2))


def _smoothed(values: Array, sigma_s: float) -> Array:
    bell = np.exp(-2 * (np.pi * sigma_s * np.fft.rfftfreq(len(values), 1 / SAMPLE_RATE)) ** 2)
    return np.fft.irfft(np.fft.rfft(values, axis=0) * bell[:, None], len(values), axis=0)
