"""Velocity labels from a surveyor's waypoints, for a device that points along the walk."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.rotations import planar
from rio_ros.data.recording import Reference
from rio_ros.data.reference.fit import ReferenceFit
from rio_ros.learning.strides import with_strides

STANDING_AND_WALKING_BOUNCE = (0.3, 0.9)  # m/s² RMS, vertical
WALKING_SPEEDS = (0.4, 2.5)  # m/s
LARGEST_COURSE_ERROR = np.radians(30)


def fit_waypoints(steps: Steps, reference: Reference, forward: Array) -> ReferenceFit:
    """The device's `forward` axis gives the direction, its bounce says when, and the waypoints say how far."""
    pointing = gaussian_filter1d(planar(forward @ steps.tokens[:, rows.BODY_AXES]), STEP_RATE / 4)
    bounce = np.sqrt(uniform_filter1d(steps.tokens[:, rows.ACCEL, 2].mean(axis=1) ** 2, STEP_RATE).clip(0))
    walking = np.interp(bounce, STANDING_AND_WALKING_BOUNCE, (0, 1))
    course = walking * np.exp(1j * np.angle(pointing))

    def per_leg(values: Array) -> Array:
        return np.diff(np.interp(reference.time, steps.time, values.cumsum() * STEP_S))

    legs, courses = np.diff(planar(reference.position)), per_leg(course)
    speeds = np.abs(legs) / np.abs(courses).clip(1e-6)
    course_error = np.angle(legs * courses.conj() * np.vdot(legs, courses))
    sound = (np.abs(course_error) < LARGEST_COURSE_ERROR) & (np.abs(courses) > 0.7 * per_leg(walking))
    sound &= (WALKING_SPEEDS[0] < speeds) & (speeds < WALKING_SPEEDS[1])
    if not sound.any():
        return ReferenceFit(np.zeros((len(steps), 3)), np.zeros(len(steps), bool))

    # Waypoints are tapped early or late, so each leg's speed is drawn halfway to the whole walk's.
    overall = np.abs(legs[sound]).sum() / np.abs(courses[sound]).sum()
    speeds = np.where(sound, (speeds + overall) / 2, overall)
    leg = np.searchsorted(reference.time, steps.time)
    velocity = course * np.pad(speeds, 1, constant_values=overall)[leg]
    coarse = np.stack([velocity.real, velocity.imag, np.zeros(len(steps))], axis=1)
    return ReferenceFit(with_strides(coarse, steps.tokens), np.pad(sound, 1)[leg])
