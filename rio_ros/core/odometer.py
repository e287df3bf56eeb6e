"""Samples in, states out."""

from dataclasses import replace

from numpy.typing import ArrayLike

from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.errors import RioError
from rio_ros.core.estimation.estimator import Mounting, filter_steps
from rio_ros.core.inference.platform import AutoModel
from rio_ros.core.inference.predictors import AnyModel
from rio_ros.core.inference.vehicle import VehicleModel
from rio_ros.core.online_learning import OnlineLearner
from rio_ros.core.preprocessing.front_end import FrontEnd, Pieces
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.settings import LOOKS_AHEAD, Settings
from rio_ros.core.side_sensors import SENSORS, Sensor
from rio_ros.core.states import joined
from rio_ros.core.tracker import Tracker


class Odometer:
    """Validate and level, predict while adapting, filter. Results are arrays of `STATE`."""

    def __init__(self, model: AnyModel, settings: Settings | None = None) -> None:
        self.model, self.settings, self.report = model, settings or Settings(), Report()
        self.teacher: OnlineLearner | None = None  # set before the first sample, if at all
        self.sensors: dict[str, Sensor] = {}  # those beside the IMU that are in use
        self._mounting: Mounting | None = None
        self._tracker, self._track, self._gap_s = Tracker(model, self.settings, self.report), -1, 0.0
        self.reset()

    def push(self, samples: Samples) -> Array:
        """Take any number of samples, and return the states that they complete."""
        return self._follow(self._front_end.push(samples, self.settings.adaptation in LOOKS_AHEAD))

    def observe(self, sensor: str, time: ArrayLike, values: ArrayLike) -> None:
        """Take readings of the "wheels" in m/s, the "barometer" in Pa or the "magnetometer" in T, stamped in s.

        Give a whole recording's at once, or each before the IMU's samples of its time.
        """
        if sensor not in self.sensors:
            if sensor not in SENSORS:
                raise RioError(f"There is no sensor called {sensor!r}. Choose from {', '.join(SENSORS)}.")
            if sensor == "wheels":
                self._expect_vehicle()
            self.sensors[sensor] = SENSORS[sensor](self.report)
        self.sensors[sensor].observe(time, values)

    def _expect_vehicle(self) -> None:
        if not isinstance(self.model, AutoModel | VehicleModel):
            raise RioError(f"The model {self.model.name} cannot use wheels. Choose auto, wheeled or car.")
        if isinstance(self.model, AutoModel) and self._track < 0:
            self.model = self.model.load("vehicle")
            self._tracker = Tracker(self.model, self.settings, self.report)
            if self._mounting:
                self._tracker.mount(self._mounting)

    def finish(self) -> Array:
        """The states that were still held back when the input ended."""
        return self._follow(self._front_end.finish(self.settings.adaptation in LOOKS_AHEAD))

    def _follow(self, pieces: Pieces) -> Array:
        states: list[Array] = []
        for segment, steps in pieces:
            if steps is None:
                self._begin(segment)
            else:
                states += map(self._estimate, self.teacher.beats(steps) if self.teacher else [steps])
        return joined(states)

    def _estimate(self, steps: Steps) -> Array:
        rows, self._gap_s = filter_steps(steps, self._gap_s), 0.0
        if self.teacher:
            self.teacher.measure(steps, rows)
        for sensor in self.sensors.values():
            sensor.measure(steps, rows)
        states, prediction = self._tracker.push(steps, rows)
        states["time"], states["track"] = steps.time, self._track
        for sensor in self.sensors.values():
            sensor.review(states)
        predictor = self._tracker.predictor
        if self.teacher and (taught := self.teacher.learn(predictor.model, steps, prediction)):
            self.model = taught
            predictor.start_from(taught)
        return states

    def _begin(self, segment: Segment) -> None:
        new_track = segment.begins == "track"
        self._track, self._gap_s = self._track + new_track, 0.0 if new_track else max(segment.gap_s, STEP_S)
        self._tracker.begin(new_track=new_track)
        for sensor in self.sensors.values():
            sensor.restart(new_track=new_track)
        if self.teacher:
            self.teacher.restart()

    def reset(self) -> None:
        """The next sample starts a new track at the origin."""
        self._front_end = FrontEnd(self.settings, self.report)

    def set_adaptation(self, mode: str) -> None:
        """Each mode starts from the trained or taught weights."""
        self.settings = replace(self.settings, adaptation=mode)
        self._tracker.switch(mode)

    def set_mounting(self, rotation: Array, translation: Array) -> None:
        """The IMU's pose on a vehicle whose x is forward, as xyzw and m. It spares the search for it."""
        self._mounting = Mounting(rotation, translation)
        self._tracker.mount(self._mounting)

    def adapted_model(self) -> AnyModel:
        return self._tracker.predictor.adapted_model

    @property
    def samples_wanted(self) -> int:
        """About how many more samples complete the next state."""
        return self._front_end.samples_wanted


def replay(odometer: Odometer, samples: Samples) -> Array:
    """The states of a whole recording."""
    return joined([*map(odometer.push, samples.chunks()), odometer.finish()])
