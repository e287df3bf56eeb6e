"""Matching another system's track to the IMU: its faults, clock, level, yaw and mounting."""
