"""Where the body was a moment ago, for measurements that arrive late."""

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.propagation import FALL, corrected
from rio_ros.core.estimation.state import ACCEL_BIAS, ATTITUDE, POSITION, VELOCITY, Record
from rio_ros.core.estimation.update import clear_jacobian
from rio_ros.core.vectors import (
    Vector,
    add,
    cross,
    dot,
    from_rotation_vector,
    inverse,
    multiply,
    quaternion,
    rotate,
    scaled,
    store,
    subtract,
    vector,
)

KEPT_STEPS = 50


@kernel
def earlier(f: Record, steps: Array, age_s: float) -> tuple[Vector, Vector]:
    """The position and velocity `age_s` ago, by integrating `steps` backwards from the last."""
    attitude, position, velocity = quaternion(f.attitude), vector(f.nominal, POSITION), vector(f.nominal, VELOCITY)
    count = min(int(age_s / STEP_S + 0.5), len(steps))
    for back in range(count):
        turn, change, mean_change = corrected(f, steps[len(steps) - 1 - back])
        half = from_rotation_vector(scaled(turn, -0.5))
        middle = multiply(attitude, half)
        attitude, velocity = multiply(middle, half), subtract(velocity, add(rotate(middle, change), FALL))
        position = subtract(
            position, scaled(add(velocity, add(rotate(middle, mean_change), scaled(FALL, 0.5))), STEP_S)
        )
    return subtract(position, scaled(velocity, age_s - count * STEP_S)), velocity


@kernel
def predict_earlier(f: Record, steps: Array, age_s: float, direction: Vector) -> float:
    """That position along `direction`, with its Jacobian. The body is taken to have turned little since."""
    position, _ = earlier(f, steps, age_s)
    swept = age_s * age_s / 2
    lever = subtract(subtract(position, vector(f.nominal, POSITION)), scaled(FALL, swept / STEP_S))
    clear_jacobian(f)
    store(f.jacobian, POSITION, direction)
    store(f.jacobian, VELOCITY, scaled(direction, -age_s))
    store(f.jacobian, ATTITUDE, cross(lever, direction))
    store(f.jacobian, ACCEL_BIAS, scaled(rotate(inverse(quaternion(f.attitude)), direction), -swept))
    return dot(position, direction)
