"""Whether an IMU is usable with a model on this computer, and what to set."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from rio_ros.core.errors import RioError
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.settings import Settings
from rio_ros.core.validation import Validator, sensors
from rio_ros.evaluation.health_sensor import Finding, Readings, Timing

if TYPE_CHECKING:
    from rio_ros.evaluation.health_tracking import Tracking

FIRST_SAMPLES = 40_000  # kept to time the odometer on: 20 s at the highest rate
# A setting spares validation from finding the same thing again at each start.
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


def examine(chunks: Iterable[Samples], model: str, settings: Settings) -> Health:
    """One pass over the input. The model is loaded only once some samples have passed validation."""
    examination = Examination(model, settings)
    for chunk in chunks:
        examination.push(chunk)
    return examination.finish()


class Examination:
    def __init__(self, model: str, settings: Settings) -> None:
        self._model, self._settings, self._report = model, settings, Report()
        self._validator, self._refusal = Validator(settings, self._report), ""
        self._header, self._received = Timing(), Timing()
        self._readings: Readings | None = None
        self._tracking: Tracking | None = None
        self._first: list[Samples] = []

    def push(self, samples: Samples) -> None:
        self._header.push(samples.time)
        if samples.receive_time is not None:
            self._received.push(samples.receive_time)
        if not self._refusal:
            self._validate(samples)

    def _validate(self, samples: Samples | None) -> None:
        """None ends the input."""
        try:
            segments = self._validator.finish() if samples is None else self._validator.push(samples)
        except RioError as error:
            self._refusal = str(error)
            return
        if samples is not None:
            self._keep(samples)
        for segment in segments:
            self._measure(segment)

    def _keep(self, samples: Samples) -> None:
        if self._tracking:
            self._tracking.push(samples)
        elif sum(map(len, self._first[1:])) > FIRST_SAMPLES:  # nothing has come of the oldest
            del self._first[0]
        if not self._tracking or sum(map(len, self._first)) < FIRST_SAMPLES:
            self._first.append(samples)

    def _measure(self, segment: Segment) -> None:
        if not self._readings:
            from rio_ros.evaluation.health_tracking import Tracking

            self._readings, self._tracking = Readings(segment.rate), Tracking(self._model, self._settings)
            for samples in self._first:
                self._tracking.push(samples)
        self._readings.push(segment)

    def finish(self) -> Health:
        if not self._refusal:
            self._validate(None)
        report, settings, refusals = self._report, self._settings, [self._refusal]
        parameters = self._parameters()
        findings = (self._received if parameters.get("stamps") == "receive" else self._header).findings()
        if self._readings and self._tracking and not self._refusal:
            self._tracking.finish()
            motion, untracked = self._tracking.findings()
            speed, keeps_up = self._tracking.speed(Samples.join(self._first), self._readings.rate)
            findings += [_units(parameters, self._readings.turned), *self._readings.findings(), *motion, speed]
            if settings.adaptation != "off" and speed.warning and keeps_up:
                parameters["adaptation"] = "off"
            refusals = [*report.sensor_faults.values()] or [untracked]
            if not keeps_up:
                refusals.append("This computer cannot keep up live. Record a bag and use `rio run`.")
        findings += [
            Finding("sensor" if notice.kind in sensors.NOTICES else "checks", notice.message, notice.warning)
            for notice in report.counted()
        ]
        return Health(findings, parameters, " ".join(filter(None, refusals)))

    def _parameters(self) -> dict[str, object]:
        defaults = asdict(Settings())
        given = {name: value for name, value in asdict(self._settings).items() if value != defaults[name]}
        found = {name: value for name, value in SETTLED_BY.items() if name in self._report.notices}
        if self._validator.inverted_axis != "none" == self._settings.invert_axis:
            found["invert_axis"] = self._validator.inverted_axis
        return given | found


def _units(parameters: dict[str, object], turned: bool) -> Finding:
    text = f"acceleration in {parameters.get('accel_unit', 'm/s2')}, gyro in {parameters.get('gyro_unit', 'rad/s')}"
    presumed = "gyro_unit" not in parameters and not turned
    return Finding("units", text + " (presumed: tilt the sensor to and fro to show it)" * presumed)
