"""Compiling and loading before the first message, which would otherwise wait for that."""

from collections.abc import Iterable

import numpy as np

from rio_ros.core.fixes import Localizer
from rio_ros.core.inference.platform import AutoModel
from rio_ros.core.inference.predictors import AnyModel
from rio_ros.core.odometer import Odometer
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import simulate_walk
from rio_ros.core.tracker import MODELS
from rio_ros.data.model_files import load_model
from rio_ros.data.recording import Reference

RATE = 100  # Hz
WALK_S, TAUGHT_WALK_S = 8, 21  # until the first adaptation, and until the first training
LIVE_S = 2  # at the end, a step at a time as a live IMU gives them


def warm_up(model: AnyModel, adaptation: str, taught: bool = False) -> None:
    """Runs spare odometers with every model that this one may turn to."""
    others = [model.load(name) for name in dict.fromkeys(MODELS.values())] if isinstance(model, AutoModel) else []
    duration_s = TAUGHT_WALK_S if taught else WALK_S
    samples, position, orientation = simulate_walk(duration_s, RATE, 1, corners=[(3, 90), (7, -60), (11, 120)])
    for each in [model, *others]:
        odometer = Odometer(each, Settings(adaptation=adaptation))
        if taught:
            from rio_ros.learning.teaching import Teacher  # brings in the training code

            Teacher(odometer).observe(Reference(samples.time, position, orientation)[::10])
        live = RATE * (duration_s - LIVE_S)
        states = odometer.push(samples[:live])
        for start in range(live, len(samples), RATE // 20):
            odometer.push(samples[start : start + RATE // 20])
    localizer = Localizer(odometer.report)
    for time in states["time"][:2]:
        localizer.fix(time, np.zeros(3), np.eye(3))
    localizer.push(states)


def warm_up_sensors(sensors: Iterable[str]) -> None:
    for sensor in sensors:
        odometer = Odometer(load_model("vehicle"))
        odometer.observe(sensor, [], [])
        odometer.push(simulate_walk(WALK_S, RATE)[0])
