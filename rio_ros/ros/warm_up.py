"""Compiling the inner loops before the first message, which would otherwise wait for that."""

from rio_ros.core.inference.predictors import AnyModel
from rio_ros.core.odometer import Odometer
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import simulate_walk

SAMPLES_PER_STEP = 10


def warm_up(model: AnyModel, adaptation: str) -> None:
    """Feed a spare odometer a step at a time, as a live IMU would."""
    odometer = Odometer(model, Settings(adaptation=adaptation))
    samples = simulate_walk(8)[0]
    for start in range(0, len(samples), SAMPLES_PER_STEP):
        odometer.push(samples[start : start + SAMPLES_PER_STEP])
