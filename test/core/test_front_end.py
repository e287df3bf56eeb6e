"""Resampling and the heading-agnostic frame."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import GRAVITY
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.preprocessing.resampling import Resampler
from rio_ros.core.rotations import to_matrix, yawed
from rio_ros.core.samples import Samples, Segment


def resampled(signal, rate):
    time = np.arange(10 * rate) / rate
    column = np.tile(signal(time)[:, None], 3)
    return Resampler(0.0, rate).resample(Samples(time, column, column))[1][..., 0].ravel()


@pytest.mark.parametrize("rate", [50, 100, 200, 400, 1000])
def test_a_gait_survives_resampling(rate):
    even = resampled(lambda time: np.sin(2 * np.pi * 2 * time), rate)
    assert even == pytest.approx(np.sin(2 * np.pi * 2 * np.arange(len(even)) / 200), abs=0.11)
    assert even.std() == pytest.approx(0.5**0.5, rel=0.01)


@pytest.mark.parametrize(("rate", "vibration"), [(400, 198), (500, 202), (1000, 198), (1000, 402), (2000, 601)])
def test_vibration_does_not_fold_into_the_gait(rate, vibration):
    assert resampled(lambda time: np.sin(2 * np.pi * vibration * time), rate)[200:].std() < 0.01


def test_rotations_agree_with_scipy():
    rotation = Rotation.random(5, 0)
    assert to_matrix(rotation.as_quat()) == pytest.approx(rotation.as_matrix())
    vectors = rotation.as_rotvec()
    assert yawed(vectors, 0.7) == pytest.approx(Rotation.from_rotvec([0, 0, 0.7]).apply(vectors))


@pytest.mark.parametrize("scale", [1.0, 1.05])
def test_a_tilted_still_imu_reads_no_acceleration(scale):
    time = np.arange(4000) / 200
    accel = np.tile(Rotation.random(1, 3).apply([0, 0, scale * GRAVITY]), (len(time), 1))
    (steps,) = align([Segment(Samples(time, np.zeros_like(accel), accel), 200, "track")])
    assert np.abs(steps.tokens[:, rows.ACCEL, :2]).max() < 1e-3
    assert np.abs(steps.tokens[-1, rows.ACCEL, 2]).max() < 0.01
    assert steps.at_rest[20:].all()
