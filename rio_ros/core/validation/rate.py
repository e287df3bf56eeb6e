"""Measures the sample rate and holds it to the limits."""

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.samples import Samples

LOWEST_HZ, HIGHEST_HZ = 20, 2000
TOLERANCE = 0.1  # clocks are off, and one second measures a rate only roughly
ADVISED_HZ = 50  # below it, footfalls are no longer resolved
BURST_SPACING = 0.4  # of the mean step: samples closer than this came in one burst
BURST_STEP_S = 0.008  # a longer step is a true one, even among lost samples


def is_bursty(time: Array) -> bool:
    steps = time[1:] - time[:-1]
    crowded = steps <= min(BURST_SPACING * (time[-1] - time[0]) / len(steps), BURST_STEP_S)
    return bool(np.count_nonzero(crowded) > 0.2 * len(steps))


def measure_rate(time: Array) -> float:
    """Hz, from stamps that never fall and are not all equal. Lost samples do not lower it."""
    steps = time[1:] - time[:-1]
    if is_bursty(time):
        starts = np.flatnonzero(steps > BURST_SPACING * steps.mean())
        if len(starts) > 1:  # count whole bursts only
            steps = steps[starts[0] : starts[-1]]
        return float(1 / steps.mean())
    return float(1 / steps[steps < 1.75 * np.median(steps)].mean())


def rate_faults(time: Array) -> list[str]:
    if time[-1] - time[0] < 1e-9:
        return ["The stamps do not advance. Make the driver stamp each sample, or set stamps to receive."]
    rate = measure_rate(time)
    if rate < LOWEST_HZ * (1 - TOLERANCE):
        shown = round(rate) if rate > 9 else float(f"{rate:.2g}")
        return [
            f"The sample rate is {shown:g} Hz, which is too low. Raise it to at least {LOWEST_HZ} Hz, "
            "better 100 Hz, and check that the stamps are in seconds."
        ]
    if rate > HIGHEST_HZ * (1 + TOLERANCE):
        return [
            f"The sample rate is {rate:.0f} Hz, which is too high. Lower it to at most {HIGHEST_HZ} Hz, "
            "and check that the stamps are in seconds."
        ]
    return []


def stale_faults(samples: Samples) -> list[str]:
    """A driver may poll a slow sensor, and stamp the same reading again and again."""
    fresh = samples.time[1:][(np.diff(samples.accel, axis=0) != 0).any(1) | (np.diff(samples.gyro, axis=0) != 0).any(1)]
    steps = np.diff(fresh)
    # Unevenly spaced changes are a quiet, coarsely quantised sensor instead.
    if not 2 < len(steps) < len(samples) / 2 or steps.max() >= 1.5 * steps.min():
        return []
    return [f"Each reading is repeated under new stamps. {fault}" for fault in rate_faults(fresh)]
