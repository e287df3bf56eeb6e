"""Synthetic staircases to lay over level walks."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from rio_ros.core.arrays import Array

GRID_S = 0.01


def staircase(random: np.random.Generator) -> Array:
    """The climb in m/s every `GRID_S`: one to four flights the same way, with landings, in uneven steps."""
    riser, pace = random.uniform(0.14, 0.19), random.uniform(1.2, 2.4)  # m, steps per s
    count, parts = random.integers(6, 19), [np.zeros(100)]
    for _ in range(random.integers(1, 5)):
        first, last = random.uniform(0.85, 1.2, 2)
        for step_s in (np.linspace(first, last, count) + random.normal(0, 0.08, count)) / pace:
            step = 1 - 0.7 * np.cos(np.linspace(0, 2 * np.pi, round(step_s / GRID_S), endpoint=False))
            parts.append(step * riser / (len(step) * GRID_S))
        parts.append(np.zeros(round(random.uniform(1, 4) / GRID_S)))
    return np.asarray(random.choice([-1, 1]) * gaussian_filter1d(np.concatenate(parts), random.uniform(10, 30)))
