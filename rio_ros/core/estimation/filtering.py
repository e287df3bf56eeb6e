"""The filter's loop: propagate, apply each measurement, publish."""

import math

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.compiled import compiled, kernel
from rio_ros.core.estimation import hypotheses, output
from rio_ros.core.estimation.history import KEPT_STEPS
from rio_ros.core.estimation.initialisation import bridge, coast, initialise
from rio_ros.core.estimation.measurements import (
    dominant_directions,
    driver_heading,
    gravity,
    height,
    large_bias,
    learned_speed,
    level_floor,
    magnetic_heading,
    network_velocity,
    no_slip,
    rest,
    stance,
    teacher,
    wheel_speed,
    zero_rate,
)
from rio_ros.core.estimation.propagation import add_process_noise, propagate
from rio_ros.core.estimation.state import WHEEL_SCALE, Record


@kernel
def advance(f: Record, steps: Array, platform: Record) -> None:
    """One filter through the last of `steps`."""
    step = steps[len(steps) - 1]
    if f.steps == 0:
        initialise(f, step, platform)
    elif step.gap_s > 0:
        bridge(f, step, platform)
    else:
        propagate(f, step)
        add_process_noise(f, step, platform)
    f.steps, f.unreliable = f.steps + 1, step.unfamiliar
    f.aided_s, f.height_aided_s, f.aligning_s = f.aided_s - STEP_S, f.height_aided_s - STEP_S, f.aligning_s - STEP_S
    if step.gyro_broken or step.accel_broken:
        coast(f, step, platform)

    rest.apply(f, step, platform)
    if not step.gyro_broken:
        zero_rate.apply(f, step, platform)
        driver_heading.apply(f, step, platform)
        large_bias.apply(f, step, platform)
        magnetic_heading.apply(f, step, platform)
    if platform.network_velocity:
        network_velocity.apply(f, step, platform)
        gravity.apply(f, step, platform)
        level_floor.apply(f, step, platform)
    if platform.dominant_directions:
        dominant_directions.apply(f, step, platform)
    if platform.stance:
        stance.apply(f, step, platform)
    if platform.no_slip:
        wheel_speed.apply(f, steps, platform)
    if platform.no_slip and f.moving_s > 0:
        no_slip.apply(f, step, platform)
    if platform.learned_speed and f.moving_s > 0:
        learned_speed.apply(f, step, platform)
    teacher.apply(f, steps, platform)
    height.apply(f, step, platform)


@compiled
def run(filters: Array, outputs: Array, platforms: Array, steps: Array, states: Array) -> None:
    """Fills `states` from as many `steps`, at their end. The steps before those are the history."""
    out, platform = outputs[0], platforms[0]
    for row in range(len(states)):
        end = len(steps) - len(states) + row + 1
        recent, step, f = steps[max(0, end - KEPT_STEPS) : end], steps[end - 1], filters[out.best]
        output.follow(out, f)
        for index in range(len(filters)):
            if filters[index].alive:
                advance(filters[index], recent, platform)
        output.publish(out, f, step, platform, states[row])
        states[row].wheel_verdict, states[row].wheel_scale = f.wheel_verdict, math.exp(f.nominal[WHEEL_SCALE])
        if platform.no_slip:
            best = hypotheses.review(filters, out.best, step, platform)
            if best != out.best:
                output.hand_over(out, f, filters[best])
                out.best = best
