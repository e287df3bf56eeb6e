"""What `rio doctor` learns by running a model: the platform, whether it is tracked, and the load on this computer."""

import sys
import time
from collections import Counter
from dataclasses import replace

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.odometer import Odometer
from rio_ros.core.samples import Samples
from rio_ros.core.settings import Settings
from rio_ros.data.model_files import load_model
from rio_ros.evaluation.health_sensor import Finding

TIMED_S = 15  # of samples, enough for two batches of adaptation
MAX_LOAD = 0.5  # of one core; receiving and publishing need the rest
MIN_MOTION_S = 3
UNRELIABLE, UNTRACKED = 0.25, 0.5  # shares of the time in motion that is not tracked
PLATFORMS = {
    "carried": "a device carried by a person",
    "foot": "a foot",
    "vehicle": "a ground vehicle",
    "other": "neither a person nor a ground vehicle",
}


class Tracking:
    def __init__(self, model: str, settings: Settings) -> None:
        self._model, self._settings = load_model(model), settings
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)
        self._odometer = Odometer(self._model, replace(settings, adaptation="off"))
        self._steps: Counter[str] = Counter()  # in motion, for each platform
        self._untracked: Counter[str] = Counter()

    def push(self, samples: Samples) -> None:
        self._count(self._odometer.push(samples))

    def finish(self) -> None:
        self._count(self._odometer.finish())

    def _count(self, states: Array) -> None:
        moving = states[~states["at_rest"]]
        platforms = moving["platform"]
        self._steps.update(platforms.tolist())
        self._untracked.update(platforms[moving["unfamiliar"] | (platforms == "other")].tolist())

    def findings(self) -> tuple[list[Finding], str]:
        """The platform and the motion, and why the input is not usable, if it is not."""
        steps = self._steps.copy()
        if known := steps.total() - steps[""] >= MIN_MOTION_S * STEP_RATE:
            del steps[""]  # the first seconds, before the motion showed it
        total, more = steps.total(), "move the sensor as it will move in use, for 10 s or more"
        platform = Finding("platform", f"not known: {more}", True)
        if known:
            shares = {PLATFORMS[name]: count / total for name, count in steps.most_common() if count > total / 10}
            text = ", ".join(name + f" ({share:.0%})" * (len(shares) > 1) for name, share in shares.items())
            platform = Finding("platform", text, steps["other"] > UNRELIABLE * total)
        if total < MIN_MOTION_S * STEP_RATE:
            return [platform, Finding("motion", f"not judged: {more}")], ""
        share = sum(self._untracked[name] for name in steps) / total
        text = f"unfamiliar to the model {self._model.name!r} for {share:.0%} of the time in motion"
        advice = "Choose a model for this platform, or train one with `rio train`."
        if share > UNRELIABLE:
            text += f". The track will be unreliable. {advice}"
        refusal = f"The model {self._model.name!r} cannot track this motion. {advice}" if share > UNTRACKED else ""
        return [platform, Finding("motion", text, share > UNRELIABLE)], refusal

    def speed(self, samples: Samples, rate: float) -> tuple[Finding, bool]:
        """The finding, and whether the computer keeps up at least without adaptation."""
        load = self._load(samples, rate, self._settings)
        text = f"{load:.1%} of one core with adaptation {self._settings.adaptation}, besides ROS"
        if load <= MAX_LOAD:
            return Finding("computer", text), True
        frozen = self._load(samples, rate, replace(self._settings, adaptation="off"))
        text += f". That is too much; without adaptation it is {frozen:.1%}."
        return Finding("computer", text, True), frozen < 1

    def _load(self, samples: Samples, rate: float, settings: Settings) -> float:
        """CPU seconds per second of input, when samples come a step at a time as they do live."""
        odometer, chunk = Odometer(self._model, settings), max(1, round(rate / STEP_RATE))
        samples, started = samples[: round(TIMED_S * rate)], time.process_time()
        for start in range(0, len(samples), chunk):
            odometer.push(samples[start : start + chunk])
        return (time.process_time() - started) * rate / len(samples)
