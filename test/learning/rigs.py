"""A simulated wheeled robot, with its reference."""

import numpy as np
from scipy.spatial.transform import Rotation

from rio_ros.core.simulation import eased, sense
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.recording import Recording, Reference


def drive(duration_s=60, seed=0, name="drive", speed=1):
    """A slalom at changing speed, with the IMU on its side."""
    time = np.arange(duration_s * 100) / 100
    speed = speed * eased(time / 2) * (1 + 0.5 * np.sin(0.5 * time + seed))
    body = Rotation.from_rotvec(np.outer(0.8 * np.sin(1.5 * time + 2 * np.sin(0.23 * time)) + 0.1 * time, [0, 0, 1]))
    velocity = body.apply(np.outer(speed, [1, 0, 0]))
    imu = body * Rotation.from_euler("x", 90, degrees=True)
    samples = sense(time, velocity, imu, np.random.default_rng(seed))
    position = (velocity.cumsum(axis=0) - velocity / 2) / 100
    return Recording(name, samples, Reference(time, position, imu.as_quat()))


def saved(recording, folder):
    write_npz(folder / f"{recording.name}.npz", recording.samples, recording.reference)
    return folder / f"{recording.name}.npz"
