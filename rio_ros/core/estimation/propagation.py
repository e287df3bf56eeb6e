"""Strapdown integration of one step, with its covariance."""

from rio_ros.core.arrays import GRAVITY, STEP_S
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.state import (
    ACCEL_BIAS,
    ATTITUDE,
    GYRO_BIAS,
    GYRO_SCALE,
    HEIGHT_ABOVE_FLOOR,
    POSITION,
    STATES,
    VELOCITY,
    Record,
    mean_velocity,
    up_in_body,
    widen,
)
from rio_ros.core.preprocessing.increments import (
    ACCEL_SCATTER,
    CLIPPED,
    GYRO_SCATTER,
    MEAN_VELOCITY_CHANGE,
    SAMPLE_PERIOD,
    TURN,
    VELOCITY_CHANGE,
)
from rio_ros.core.vectors import (
    Vector,
    add,
    cross,
    dot,
    from_rotation_vector,
    inverse,
    multiply,
    norm,
    quaternion,
    rotate,
    scaled,
    store,
    subtract,
    unit,
    vector,
)

DROPOUT_TURN, DROPOUT_ACCEL = 0.05, 0.7  # rad/√s and m/s/√s, for each second of a dropout
USUAL_PERIOD_S = 0.01
RESTING_GYRO_NOISE = 3e-4  # rad/√s
CLIPPED_EXCESS = 1.0  # rad/s by which a turn usually exceeds the range that clips it
FALL = (0.0, 0.0, -GRAVITY * STEP_S)  # m/s in one step
CLIPPED_SIGMA = 7.0  # rad/s, of that


@kernel
def corrected(f: Record, step: Record) -> tuple[Vector, Vector, Vector]:
    """A step's turn and its two velocity changes, less the sensor's errors."""
    gyro_bias, accel_bias = scaled(vector(f.nominal, GYRO_BIAS), STEP_S), scaled(vector(f.nominal, ACCEL_BIAS), STEP_S)
    turn = add(vector(step.increments, TURN), scaled(vector(step.increments, CLIPPED), CLIPPED_EXCESS))
    turn, up = subtract(turn, gyro_bias), up_in_body(f)
    return (
        add(turn, scaled(up, dot(turn, up) * f.nominal[GYRO_SCALE])),
        subtract(vector(step.increments, VELOCITY_CHANGE), accel_bias),
        subtract(vector(step.increments, MEAN_VELOCITY_CHANGE), scaled(accel_bias, 0.5)),
    )


@kernel
def propagate(f: Record, step: Record) -> None:
    turn, change, mean_change = corrected(f, step)
    half = from_rotation_vector(scaled(turn, 0.5))
    middle = multiply(quaternion(f.attitude), half)
    gained = add(rotate(middle, change), FALL)
    store(f.attitude, 0, multiply(middle, half))
    store(f.middle_attitude, 0, middle)
    store(f.angular_velocity, 0, scaled(turn, 1 / STEP_S))
    store(f.acceleration, 0, scaled(gained, 1 / STEP_S))
    store(f.velocity_lead, 0, subtract(gained, add(rotate(middle, mean_change), scaled(FALL, 0.5))))
    store(f.nominal, VELOCITY, add(vector(f.nominal, VELOCITY), gained))
    travelled = scaled(mean_velocity(f), STEP_S * (not f.at_rest))
    store(f.nominal, POSITION, add(vector(f.nominal, POSITION), travelled))
    f.nominal[HEIGHT_ABOVE_FLOOR] += travelled[2]

    covariance = f.covariance
    transition(f, step)
    for row in range(STATES):
        for column in range(row):
            covariance[row, column], covariance[column, row] = covariance[column, row], covariance[row, column]
    transition(f, step)  # F (F P)ᵀ
    for row in range(STATES):
        for column in range(row):  # rounding would part the two halves within hours
            covariance[row, column] = covariance[column, row] = (covariance[row, column] + covariance[column, row]) / 2


@kernel
def transition(f: Record, step: Record) -> None:
    """Multiplies each column of the covariance by the transition matrix of the step just integrated."""
    errors, middle, velocity = f.covariance, quaternion(f.middle_attitude), mean_velocity(f)
    x, y, z = rotate(inverse(middle), unit(0)), rotate(inverse(middle), unit(1)), rotate(inverse(middle), unit(2))
    turn = scaled(z, STEP_S * dot(vector(f.angular_velocity, 0), z))
    for column in range(STATES):
        error = errors[:, column]
        spun = subtract(scaled(turn, error[GYRO_SCALE]), scaled(vector(error, GYRO_BIAS), STEP_S))
        pushed = scaled(vector(error, ACCEL_BIAS), -STEP_S)
        spun, pushed = (dot(x, spun), dot(y, spun), dot(z, spun)), (dot(x, pushed), dot(y, pushed), dot(z, pushed))
        tilt = add(vector(error, ATTITUDE), scaled(spun, 0.5))
        gained = add(add(pushed, cross(FALL, tilt)), cross(velocity, spun))
        moved = add(add(vector(error, VELOCITY), scaled(gained, 0.5)), cross(tilt, velocity))
        moved = scaled(moved, 1.0 * (not f.at_rest))
        store(error, POSITION, add(vector(error, POSITION), scaled(moved, STEP_S)))
        store(error, VELOCITY, add(vector(error, VELOCITY), gained))
        store(error, ATTITUDE, add(vector(error, ATTITUDE), spun))
        error[HEIGHT_ABOVE_FLOOR] += STEP_S * moved[2]


@kernel
def add_attitude_noise(f: Record, turn: Vector) -> None:
    """An error of one sigma `turn` in the attitude, which leaves the velocity in the world as it is."""
    swing = cross(vector(f.nominal, VELOCITY), turn)
    widen(f, ATTITUDE, turn)
    widen(f, VELOCITY, swing)
    for row in range(3):
        for column in range(3):
            f.covariance[VELOCITY + row, ATTITUDE + column] += swing[row] * turn[column]
            f.covariance[ATTITUDE + column, VELOCITY + row] += swing[row] * turn[column]


@kernel
def add_process_noise(f: Record, step: Record, platform: Record) -> None:
    """Sampling misses part of any vibration or fast turn, so the noise grows with them and with a slow sensor."""
    rate = vector(f.angular_velocity, 0)
    slowness = max(step.increments[SAMPLE_PERIOD] / USUAL_PERIOD_S, 1.0)
    gyro = platform.gyro_noise**2 + (slowness * platform.gyro_aliasing * step.increments[GYRO_SCATTER]) ** 2
    gyro += platform.turn_noise**2 * dot(rate, rate)
    accel = platform.accel_noise**2 + (slowness * platform.accel_aliasing * step.increments[ACCEL_SCATTER]) ** 2
    gyro, accel = gyro + step.dropout_s**2 * DROPOUT_TURN**2, accel + step.dropout_s**2 * DROPOUT_ACCEL**2
    accel += (platform.impact_noise * step.increments[ACCEL_SCATTER] ** 2) ** 2
    if f.at_rest:
        gyro = RESTING_GYRO_NOISE**2
    if norm(vector(step.increments, CLIPPED)) > 0:
        add_attitude_noise(
            f, rotate(quaternion(f.middle_attitude), scaled(vector(step.increments, CLIPPED), CLIPPED_SIGMA))
        )
    for axis in range(3):
        add_attitude_noise(f, scaled(unit(axis), (gyro * STEP_S) ** 0.5))
        f.covariance[VELOCITY + axis, VELOCITY + axis] += accel * STEP_S
        f.covariance[GYRO_BIAS + axis, GYRO_BIAS + axis] += platform.gyro_bias_walk**2 * STEP_S
        f.covariance[ACCEL_BIAS + axis, ACCEL_BIAS + axis] += platform.accel_bias_walk**2 * STEP_S
