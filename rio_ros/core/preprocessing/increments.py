"""What the raw IMU measured in each step, integrated at 200 Hz so that the filter can run at 20 Hz."""

import math

import numpy as np

from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, Array
from rio_ros.core.compiled import compiled
from rio_ros.core.vectors import (
    add,
    dot,
    from_rotation_vector,
    multiply,
    rotate,
    scaled,
    store,
    subtract,
    to_rotation_vector,
    vector,
)

# Columns. Vectors are in the body frame at the middle of the step, with gravity and the biases left in.
TURN = 0  # (3,) rad
VELOCITY_CHANGE = 3  # (3,) m/s
MEAN_VELOCITY_CHANGE = 6  # (3,) m/s, from the step's start to its mean
GYRO_SCATTER, ACCEL_SCATTER = 9, 10  # rad/s and m/s², RMS about the step's mean
SAMPLE_PERIOD = 11  # s, of the sensor itself
CLIPPED = 12  # (3,) s for which each axis of the gyro stayed at the end of its range, with that end's sign
COLUMNS = 15

LEAST_RANGE = 4.2  # rad/s; the smallest usual range is 250°/s
FLAT = 0.02  # rad/s from sample to sample
FEWEST_FLAT = 3  # a real peak is flat for fewer samples


@compiled
def increments(readings: Array, rate: float) -> Array:
    """Gyro and acceleration (T, 10, 6), resampled from `rate` Hz, to (T, COLUMNS)."""
    result, dt = np.empty((len(readings), COLUMNS)), 1 / SAMPLE_RATE
    for step in range(len(readings)):
        attitude = (0.0, 0.0, 0.0, 1.0)
        change = mean_change = mean_gyro = mean_accel = (0.0, 0.0, 0.0)
        for sample in readings[step]:
            gyro, accel = vector(sample, 0), vector(sample, 3)
            half = from_rotation_vector(scaled(gyro, dt / 2))
            attitude = multiply(attitude, half)
            gain = scaled(rotate(attitude, accel), dt)
            attitude = multiply(attitude, half)
            mean_change = add(mean_change, scaled(add(change, scaled(gain, 0.5)), 1 / SAMPLES_PER_STEP))
            change = add(change, gain)
            mean_gyro = add(mean_gyro, scaled(gyro, 1 / SAMPLES_PER_STEP))
            mean_accel = add(mean_accel, scaled(accel, 1 / SAMPLES_PER_STEP))
        gyro_squares = accel_squares = 0.0
        for sample in readings[step]:
            gyro, accel = subtract(vector(sample, 0), mean_gyro), subtract(vector(sample, 3), mean_accel)
            gyro_squares, accel_squares = gyro_squares + dot(gyro, gyro), accel_squares + dot(accel, accel)
        row, turn = result[step], to_rotation_vector(attitude)
        to_middle = from_rotation_vector(scaled(turn, -0.5))
        store(row, TURN, turn)
        store(row, VELOCITY_CHANGE, rotate(to_middle, change))
        store(row, MEAN_VELOCITY_CHANGE, rotate(to_middle, mean_change))
        row[SAMPLE_PERIOD] = 1 / rate
        row[GYRO_SCATTER] = math.sqrt(gyro_squares / SAMPLES_PER_STEP)
        row[ACCEL_SCATTER] = math.sqrt(accel_squares / SAMPLES_PER_STEP)
        for axis in range(3):
            flat = 0.0
            for sample in range(1, SAMPLES_PER_STEP):
                value = readings[step, sample, axis]
                if abs(value) > LEAST_RANGE and abs(value - readings[step, sample - 1, axis]) < FLAT:
                    flat += math.copysign(1.0, value)
            row[CLIPPED + axis] = flat * dt * (abs(flat) >= FEWEST_FLAT)
    return result
