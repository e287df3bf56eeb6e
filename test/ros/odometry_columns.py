"""Odometry messages as arrays, and the offline run that they should equal."""

import numpy as np

from rio_ros.core.odometer import Odometer
from rio_ros.core.settings import Settings


def offline(model, samples, adaptation="off", **settings):
    """The states that a node has published after these samples."""
    return Odometer(model, Settings(adaptation=adaptation, **settings)).push(samples)


def xyz(vectors):
    return np.array([(vector.x, vector.y, vector.z) for vector in vectors])


def stamps(messages):
    return np.array([message.header.stamp.sec + message.header.stamp.nanosec * 1e-9 for message in messages])


def positions(messages):
    return xyz(message.pose.pose.position for message in messages)


def orientations(messages):
    quaternions = (message.pose.pose.orientation for message in messages)
    return np.array([(q.x, q.y, q.z, q.w) for q in quaternions])


def velocities(messages):
    return xyz(message.twist.twist.linear for message in messages)


def variances(messages):
    return np.array([[*message.pose.covariance[::7], *message.twist.covariance[::7]] for message in messages])


def distance_up_to_yaw(track, other):
    """The largest distance between two tracks after the best turn about z, over the steps that both have."""
    count = min(len(track), len(other))
    a, b = (points[:count, 0] + 1j * points[:count, 1] for points in (track, other))
    return np.abs(a * np.exp(1j * np.angle(np.vdot(a, b))) - b).max()
