"""Whether an IMU is usable with a model on this computer, and what to set."""

import time
from dataclasses import dataclass, fields, replace

import numpy as np

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.errors import RioError
from rio_ros.core.model import Model
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.settings import Settings
from rio_ros.core.validation import validate_all
from rio_ros.evaluation.health_sensor import Finding, readings, timing

TIMED_S = 15  # of samples, enough for two batches of adaptation
MOST_LOAD = 0.5  # of one core; receiving and publishing need the rest
MOST_UNFAMILIAR = 0.25  # of the time in motion
LEAST_MOTION_S = 3
# A setting spares the checks from finding the same thing again at each start.
SETTLED_BY = {"accel_unit": "g", "gyro_unit": "deg/s", "stamps": "receive"}


@dataclass(frozen=True)
class Health:
    findings: list[Finding]
    parameters: dict[str, object]  # that differ from their defaults
    refusal: str = ""

    @property
    def verdict(self) -> str:
        if self.refusal:
            return f"not usable. {self.refusal}"
        warned = dict.fromkeys(finding.label for finding in self.findings if finding.warning)
        return f"usable, but mind the warnings on {', '.join(warned)}." if warned else "usable."


def examine(samples: Samples, model: Model, settings: Settings) -> Health:
    report, segments, refusal = Report(), [], ""
    try:
        segments = validate_all(samples, settings, report)
    except RioError as error:
        refusal = str(error)

    received = "stamps" in report.notices or settings.stamps == "receive"
    findings = timing(samples.receive_time if received and samples.receive_time is not None else samples.time)
    parameters = {f.name: getattr(settings, f.name) for f in fields(settings) if getattr(settings, f.name) != f.default}
    parameters |= {name: value for name, value in SETTLED_BY.items() if name in report.notices}
    if segments:
        checked, rate = Samples.join([segment.samples for segment in segments]), segments[0].rate
        states = replay(Odometer(model, replace(settings, adaptation="off")), samples)
        speed, keeps_up = _speed(samples, rate, model, settings)
        findings += [_units(checked, parameters), *readings(checked, rate), _motion(states, model), speed]
        if settings.adaptation != "off" and speed.warning and keeps_up:
            parameters["adaptation"] = "off"
        if not keeps_up:
            refusal = "This computer cannot keep up live. Record a bag and use `rio run`, or choose a smaller model."
    findings += [Finding("checks", notice.message, notice.warning) for notice in report.counted()]
    return Health(findings, parameters, refusal)


def _units(checked: Samples, parameters: dict[str, object]) -> Finding:
    text = f"acceleration in {parameters.get('accel_unit', 'm/s2')}, gyro in {parameters.get('gyro_unit', 'rad/s')}"
    unseen = "gyro_unit" not in parameters and checked.gyro.std(0).max() < 0.02
    return Finding("units", text + " (presumed: tilt the sensor to and fro to show it)" * bool(unseen))


def _motion(states: Array, model: Model) -> Finding:
    moving = states[~states["at_rest"]]
    if len(moving) < LEAST_MOTION_S * STEP_RATE:
        return Finding("motion", "not judged: move the sensor as it will move in use")
    share = float(np.mean(moving["unfamiliar"]))
    text = f"unfamiliar to the model {model.name!r} for {share:.0%} of the time in motion"
    advice = ". The track will be unreliable: choose another model, or fine-tune one with `rio train`."
    return Finding("motion", text + advice * (share > MOST_UNFAMILIAR), share > MOST_UNFAMILIAR)


def _speed(samples: Samples, rate: float, model: Model, settings: Settings) -> tuple[Finding, bool]:
    """The finding, and whether the computer keeps up at least without adaptation."""
    load = _load(samples, rate, model, settings)
    text = f"{load:.1%} of one core with adaptation {settings.adaptation}, besides ROS"
    if load <= MOST_LOAD:
        return Finding("computer", text), True
    frozen = _load(samples, rate, model, replace(settings, adaptation="off"))
    return Finding("computer", f"{text}. That is too much; without adaptation it is {frozen:.1%}.", True), frozen < 1


def _load(samples: Samples, rate: float, model: Model, settings: Settings) -> float:
    """CPU seconds per second of output, when samples come a step at a time as they do live."""
    odometer, chunk, steps = Odometer(model, settings), max(1, round(rate / STEP_RATE)), 0
    started = time.process_time()
    for start in range(0, len(samples), chunk):
        steps += len(odometer.push(samples[start : start + chunk]))
        if steps >= TIMED_S * STEP_RATE:
            break
    else:
        steps += len(odometer.finish())
    return (time.process_time() - started) * STEP_RATE / max(steps, 1)
