"""Test-time training with labels: learning the rig from another odometry while that works."""

from rio_ros.learning.teaching.teacher import Teacher

__all__ = ["Teacher"]
