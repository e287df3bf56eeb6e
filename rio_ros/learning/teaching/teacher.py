"""Another odometry's poses in; measurements and better models out. All at fixed step counts, whatever the chunks."""

from typing import Any

from rio_ros.core.arrays import STEP_RATE, Array
from rio_ros.core.estimation.measurements.teacher import CONTINUES, JUMPED, OLDEST_S, STARTS
from rio_ros.core.inference.platform import AutoModel
from rio_ros.core.inference.predictors import AnyModel, FootModel
from rio_ros.core.inference.vehicle import VehicleModel
from rio_ros.core.odometer import Odometer
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.data.recording import Reference
from rio_ros.learning.teaching.learner import Learner
from rio_ros.learning.teaching.monitor import FAILURES, TIME, Monitor
from rio_ros.learning.teaching.vehicle_learner import VehicleLearner

BEAT_STEPS = 8  # each beat judges the poses that are due, and gives the filter the latest
BATCH_STEPS = 16 * BEAT_STEPS
FELT_BEATS = 4 * STEP_RATE
LATENCY_S = 1.0  # poses that arrive within this give the same result live as from a recording
DISAGREES = "moves in a way that the IMU does not bear out. If that lasts through turns and stops, check its topic"


class Teacher:
    """`Teacher(odometer)` makes that odometer follow the poses given to `observe`, and learn from them."""

    def __init__(self, odometer: Odometer) -> None:
        odometer.teacher = self
        self.report = Report()
        self._monitor = Monitor(self.report)
        self._learner = Learner(self._monitor)
        self._learners: dict[type, Learner] = {AutoModel: self._learner, FootModel: self._learner}
        self._followed_s = 0.0
        self.restart()

    def observe(self, poses: Reference) -> None:
        """A whole track at once, or poses as they come. None is read before the IMU has passed its stamp."""
        self._monitor.observe(poses)

    @property
    def trouble(self) -> str:
        """Why the teacher is not believed now, if it is not."""
        reason = FAILURES.get(self._monitor.failure) or (DISAGREES if self._learner.disagrees else "")
        return reason and f"The teacher {reason}."

    @property
    def learner(self) -> Learner:
        """That of the model in use."""
        return self._learner

    def beats(self, steps: Steps) -> list[Steps]:
        if self._count % BEAT_STEPS + len(steps) <= BEAT_STEPS:
            return [steps]
        starts = range(-(self._count % BEAT_STEPS), len(steps), BEAT_STEPS)
        return [steps[max(start, 0) : start + BEAT_STEPS] for start in starts]

    def remarks(self) -> list[str]:
        learned = [learner for learner in self._learners.values() if learner.has_learned]
        said = [*self.report.remarks(), *(note for learner in learned for note in learner.notes)]
        said += [f"Followed the teacher for {self._followed_s:.0f} s."] * (self._followed_s > 0)
        if learned:
            return [*said, f"Learned from {sum(learner.taught_s for learner in learned):.0f} s of the teacher."]
        if type(self._learner) is Learner and self._followed_s:
            return said
        advice = "It must cover 30 s or more of varied motion, at 1 Hz or more, on the IMU's clock."
        return [*said, f"Warning: Nothing was learned from the teacher. {advice}"]

    def restart(self) -> None:
        self._monitor.restart()
        self._learner.restart()
        self._felt: list[Steps] = []
        self._count, self._failures = 0, self._monitor.failures
        self._given: list[float] | None = None  # the pose that the filter was last given

    def measure(self, steps: Steps, rows: Array) -> None:
        self._felt = [*self._felt[-FELT_BEATS:], steps]
        self._count += len(steps)
        if self._count % BEAT_STEPS:
            return
        monitor, now = self._monitor, steps.time[-1]
        monitor.review(now - LATENCY_S, self._felt)
        pose, given = monitor.sound_pose, self._given
        if self._learner.disagrees:
            self._given = None
        elif pose and pose is not given and now - pose[TIME] < OLDEST_S:
            row = rows[-1]
            row.teacher_age_s, row.teacher_pose = now - pose[TIME], STARTS
            if given and monitor.failures == self._failures:
                row.teacher_pose, row.teacher_span_s = CONTINUES, pose[TIME] - given[TIME]
                row.teacher_move[:2] = pose[1] - given[1], pose[2] - given[2]
                self._followed_s += pose[TIME] - given[TIME]
            elif given and monitor.failure == "jump":
                row.teacher_pose = JUMPED
            self._given, self._failures = pose, monitor.failures

    def learn(self, model: AnyModel, steps: Steps, prediction: Any) -> AnyModel | None:
        if (learner := self._learner_for(model)) is not self._learner:
            self._learner = learner
            learner.restart()
        if prediction is None:
            return None
        learner.observe(steps[-len(prediction[0]) :], prediction)
        if self._monitor.failure:
            learner.learning = learner.disagrees = False
        if self._count % BATCH_STEPS == 0:
            return learner.conclude()
        if self._count % BEAT_STEPS == 0:
            learner.beat()
        return None

    def _learner_for(self, model: Any) -> Learner:
        if type(model) not in self._learners:
            if isinstance(model, VehicleModel):
                self._learners[type(model)] = VehicleLearner(model, self._monitor)
            else:
                from rio_ros.learning.teaching.network_learner import NetworkLearner  # brings in torch

                self._learners[type(model)] = NetworkLearner(model, self._monitor)
        return self._learners[type(model)]
