"""The forward speed that the wheels report. Brisk turns show their scale.

A speed that the IMU does not bear out is slip, and is left out until the two agree again.
"""

import math

from rio_ros.core.arrays import DEGREE, STEP_S, Array
from rio_ros.core.compiled import kernel
from rio_ros.core.estimation.initialisation import restart_vehicle
from rio_ros.core.estimation.measurements import contact
from rio_ros.core.estimation.propagation import FALL, corrected
from rio_ros.core.estimation.state import (
    ACCEL_BIAS,
    ATTITUDE,
    LEVER_ARM,
    POSITION,
    VELOCITY,
    WHEEL_SCALE,
    Record,
    add_state,
    forget,
    widen,
)
from rio_ros.core.estimation.update import clear_jacobian, predicted_variance, update
from rio_ros.core.vectors import (
    Vector,
    add,
    cross,
    dot,
    from_rotation_vector,
    multiply,
    quaternion,
    rotate,
    scaled,
    store,
    subtract,
    unit,
    vector,
)

INPUTS = [
    ("wheel_span_s", "f8"),  # since their reading before; zero if this step has none
    ("wheel_speed", "f8"),  # m/s
    ("wheel_age_s", "f8"),
    ("wheel_scatter", "f8"),  # m/s
    ("wheel_unchanged_s", "f8"),
]
GRIP, SLIP, FROZEN = range(3)
MEMORY = [
    ("wheel_verdict", "i8"),
    ("wheels_turned", "?"),  # they have reported a speed other than zero
    ("wheels_followed", "?"),  # the filter's speed has been theirs, so a difference is more likely their fault
    ("wheel_rejected_s", "f8"),
    ("wheel_slip", "f8"),  # m/s, the most that was beyond doubt since it began
    ("gripping_speed", "f8"),  # m/s, its mean before that
    ("earlier_speed", "f8"),  # m/s, and over a longer time
    ("window_s", "f8"),  # over which changes of velocity are compared
    ("window_velocity", "f8", 3),  # m/s by the wheels, at its start
    ("felt_change", "f8", 3),  # m/s by the accelerometer, since then
]

NOISE, NOISE_SHARE, LAG_S = 0.02, 0.01, 0.15  # m/s, of the speed, and s by which a reading may be older than its stamp
NOISE_MEMORY_S = 0.25
HUBER, GATE, CERTAIN = 2.0, 4.0, 6.0  # sigmas
LEAST_SLIP = 0.1  # m/s
NOTABLE_SLIP_S, KNOCK_S, USUAL_SLIP_S, LONGEST_SLIP_S = 0.3, 2.0, 6.0, 10.0
KNOCK_TILT = 2 * DEGREE
EARLIER_S = 15.0
FROZEN_S = 8.0
TIMEOUT_S = 1.5
SLOWEST = 0.02  # m/s
UNFELT_START = 0.5  # m/s that a vehicle may reach before the IMU shows that it has moved off
SCALE_SIGMA = 0.03
WINDOW_S, LEAST_CHANGE = 2.0, 3.0  # s and m/s
CHANGE_NOISE, CHANGE_SHARE = 0.5, 0.08  # m/s, and of the change


@kernel
def predict(f: Record, steps: Array) -> tuple[float, float]:
    """The forward speed at the time of the reading, and the acceleration since in m/s²."""
    age_s = steps[len(steps) - 1].wheel_age_s - STEP_S / 2  # the contact's speed is that of mid-step
    count = min(max(int(age_s / STEP_S + 0.5), 1), len(steps))
    forward, attitude, velocity = (
        rotate(quaternion(f.mounting), unit(0)),
        quaternion(f.attitude),
        vector(f.nominal, VELOCITY),
    )
    latest = dot(_heading(f), velocity)
    for back in range(count):
        turn, change, _ = corrected(f, steps[len(steps) - 1 - back])
        half = from_rotation_vector(scaled(turn, -0.5))
        middle = multiply(attitude, half)
        attitude, velocity = multiply(middle, half), subtract(velocity, add(rotate(middle, change), FALL))
    accel = (latest - dot(rotate(attitude, forward), velocity)) / (count * STEP_S)

    speed = contact.predict(f, contact.FORWARD) - accel * age_s
    store(f.jacobian, ACCEL_BIAS, scaled(forward, age_s))
    store(f.jacobian, ATTITUDE, scaled(cross(rotate(attitude, forward), FALL), -age_s / STEP_S))
    return speed, accel


@kernel
def apply(f: Record, steps: Array, platform: Record) -> None:
    step = steps[len(steps) - 1]
    if f.wheels_turned:
        f.window_s += STEP_S if step.gap_s + step.dropout_s == 0 else math.inf
        for axis in range(2):
            f.felt_change[axis] += f.acceleration[axis] * STEP_S
            add_state(f, POSITION + axis, WHEEL_SCALE, -f.nominal[VELOCITY + axis] * STEP_S * (f.aided_s > 0))
    if step.wheel_span_s == 0 or not _in_use(f, step):
        return
    speed, span_s = step.wheel_speed * math.exp(-f.nominal[WHEEL_SCALE]), min(step.wheel_span_s, TIMEOUT_S)
    expected, accel = predict(f, steps)
    noise = step.wheel_scatter**2 + NOISE**2 + (NOISE_SHARE * expected) ** 2 + (LAG_S * accel) ** 2
    sigma, weight = math.sqrt(predicted_variance(f) + noise), min(span_s / NOISE_MEMORY_S, 1.0)
    miss = abs(speed - expected)
    disagrees = miss > GATE * sigma + LEAST_SLIP
    # The filter's doubt grows as it coasts, which must not let the same slip back in.
    lasts = f.wheel_rejected_s < USUAL_SLIP_S and miss > f.wheel_slip / 2 > 0
    frozen = step.wheel_unchanged_s > FROZEN_S and f.wheel_verdict != GRIP and not f.at_rest
    lost = not f.wheels_followed or (f.wheel_rejected_s > LONGEST_SLIP_S and not f.at_rest)

    if disagrees and lost and not frozen:
        _restart(f, step, platform, speed)
    elif disagrees and (_was_knocked(f, step, speed, expected) or _grips_again(f, speed, expected)):
        widen(f, VELOCITY, scaled(_heading(f), miss))
        for axis in range(2):
            widen(f, ATTITUDE, scaled(unit(axis), KNOCK_TILT))
    elif disagrees or lasts or frozen:
        f.log_likelihood -= weight * (math.log(sigma) + GATE**2 / 2)  # or a wrong mounting would escape by it
        f.wheel_rejected_s, f.window_s = f.wheel_rejected_s + span_s, math.inf
        if miss > CERTAIN * sigma + LEAST_SLIP:
            f.wheel_slip = max(f.wheel_slip, miss)
        if f.wheel_rejected_s > NOTABLE_SLIP_S:
            f.wheel_verdict = FROZEN if step.wheel_unchanged_s > FROZEN_S else SLIP
        return
    else:
        update(f, speed - expected, noise / weight, HUBER)
        _learn_scale(f, step, speed + accel * step.wheel_age_s)
    f.wheel_verdict, f.wheel_rejected_s, f.wheel_slip, f.wheels_followed = GRIP, 0.0, 0.0, True
    f.gripping_speed += span_s / TIMEOUT_S * (speed - f.gripping_speed)
    f.earlier_speed += span_s / EARLIER_S * (speed - f.earlier_speed)
    f.aided_s = max(f.aided_s, TIMEOUT_S)
    if abs(speed) > SLOWEST:
        f.rest_vetoed_s = max(f.rest_vetoed_s, span_s + 2 * STEP_S)


@kernel
def _heading(f: Record) -> Vector:
    """The vehicle's forward axis in the world."""
    return rotate(multiply(quaternion(f.attitude), quaternion(f.mounting)), unit(0))


@kernel
def _in_use(f: Record, step: Record) -> bool:
    """Wheels that have only ever read zero may be a twist that nobody fills in. Ones that turn end a rest."""
    speed = abs(step.wheel_speed)
    if speed > 0 and not f.wheels_turned:
        f.wheels_turned, f.wheel_verdict, f.window_s = True, GRIP, math.inf
        forget(f, WHEEL_SCALE, 0.0, SCALE_SIGMA)
    if not f.wheels_turned:
        f.wheels_followed = f.at_rest or (f.wheels_followed and f.moving_s < TIMEOUT_S)
        f.wheel_verdict = FROZEN if f.moving_s > 2 * FROZEN_S else GRIP
        return False
    if f.at_rest and speed > SLOWEST and (speed < UNFELT_START or not f.wheels_followed) and f.wheel_verdict == GRIP:
        f.rest_vetoed_s, f.at_rest, f.has_rested = TIMEOUT_S, False, f.wheels_followed
        for axis in range(2):
            f.covariance[VELOCITY + axis, VELOCITY + axis] += (2 * speed) ** 2
    return bool(f.moving_s > 0 or f.at_rest)


@kernel
def _was_knocked(f: Record, step: Record, speed: float, expected: float) -> bool:
    """Slip changes the wheels' speed. If mostly the filter's has changed, and not by a stop, the IMU errs."""
    live = NOTABLE_SLIP_S < f.wheel_rejected_s < KNOCK_S and step.wheel_unchanged_s < NOTABLE_SLIP_S
    stopped = abs(expected) <= abs(f.gripping_speed) / 3 + SLOWEST
    return bool(live and not stopped and abs(expected - f.gripping_speed) > 2 * abs(speed - f.gripping_speed))


@kernel
def _grips_again(f: Record, speed: float, expected: float) -> bool:
    """Wheels that drop back to their earlier speed were spinning, and it came on too gently to be noticed."""
    dropped = speed * expected > 0 and abs(expected) / 4 < abs(speed) < abs(expected) and f.wheel_rejected_s == 0
    return bool(dropped and abs(speed - f.earlier_speed) < abs(expected - f.earlier_speed))


@kernel
def _restart(f: Record, step: Record, platform: Record, speed: float) -> None:
    """It is the filter that is wrong, and what it made of its wrong speed is worthless."""
    likelihood = f.log_likelihood
    restart_vehicle(f, step, platform, speed, abs(speed) / 5 + SLOWEST)
    f.log_likelihood, f.cruising_speed, f.at_rest = likelihood, abs(speed), False
    f.window_s, f.gripping_speed, f.earlier_speed = math.inf, speed, speed


@kernel
def _learn_scale(f: Record, step: Record, speed: float) -> None:
    """Compares large changes of velocity. As a state of the speed's own update, the scale would soak up noise."""
    if f.window_s < WINDOW_S:
        return
    swing = rotate(quaternion(f.attitude), cross(vector(f.angular_velocity), vector(f.nominal, LEVER_ARM)))
    velocity = add(scaled(_heading(f), speed), swing)
    told = subtract(velocity, vector(f.window_velocity))
    change = math.hypot(told[0], told[1])
    if f.window_s < 2 * WINDOW_S < f.moving_s and change > LEAST_CHANGE:
        sideways = max(1 - (dot(told, _heading(f)) / change) ** 2, 0.01)  # lengthwise, a slope would pass for scale
        noise = ((CHANGE_NOISE + 2 * step.wheel_scatter) / change / sideways) ** 2 + CHANGE_SHARE**2
        likelihood = f.log_likelihood
        clear_jacobian(f)
        f.jacobian[WHEEL_SCALE] = 1.0
        update(f, 1 - dot(told, vector(f.felt_change)) / change**2, noise, HUBER)
        f.log_likelihood, velocity = likelihood, scaled(velocity, math.exp(-f.correction[WHEEL_SCALE]))
    f.window_s = 0.0
    store(f.window_velocity, 0, velocity)
    store(f.felt_change, 0, (0.0, 0.0, 0.0))
