"""CPU time of validation, beside a bare filter that only drops non-finite and out-of-order samples."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.simulation import simulate_walk
from rio_ros.core.validation import Validator
from rio_ros.core.validation.settings import InputSettings


def bare_filter(samples: Samples) -> Samples:
    finite = np.isfinite(samples.time) & np.isfinite(samples.gyro).all(1) & np.isfinite(samples.accel).all(1)
    return samples[finite & (np.diff(samples.time, prepend=-np.inf) > 0)]


def cpu_s(push: Callable[[Samples], object], samples: Samples, chunk: int) -> float:
    chunks = [samples[start : start + chunk] for start in range(0, len(samples), chunk)]
    started = time.process_time()
    for part in chunks:
        with suppress(RioError):
            push(part)
    return time.process_time() - started


def main() -> None:
    hour, _, orientation = simulate_walk(3600)
    chance = np.random.default_rng(0).random(len(hour))
    inputs = {
        "clean": hour,
        "with quaternion": replace(hour, orientation=orientation),
        "in deg/s": replace(hour, gyro=np.degrees(hour.gyro)),
        "bursts": replace(hour, time=hour.time[3::4].repeat(4)),
        "1 % spikes": replace(hour, accel=hour.accel + 70 * (chance < 0.01)[:, None]),
        "1 % wild stamps": replace(hour, time=hour.time + 1e6 * (chance < 0.01)),
    }
    Validator(InputSettings(), Report()).push(hour[:1000])  # loads the compiled loops
    print(f"{'200 Hz input':<16} {'µs per 10 samples':>18} {'s per 6 min':>16} {'s per hour':>16}   (bare filter)")
    for name, samples in inputs.items():
        cells = []
        for rows, chunk, scale in ((40_000, 10, 1e6 / 4000), (72_000, 20_000, 1), (len(hour), 20_000, 1)):
            pushes = (Validator(InputSettings(), Report()).push, bare_filter)
            ours, bare = (scale * cpu_s(push, samples[:rows], chunk) for push in pushes)
            cells.append(f"{ours:.3g} ({bare:.2g})")
        print(f"{name:<16} {cells[0]:>18} {cells[1]:>16} {cells[2]:>16}")


if __name__ == "__main__":
    main()
