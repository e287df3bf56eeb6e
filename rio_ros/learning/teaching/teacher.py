"""Poses and the IMU's steps in, lessons out. Everything happens at fixed step counts, so chunking changes nothing."""

import math
from dataclasses import replace

import numpy as np

from rio_ros.core.adaptation import BATCH_STEPS
from rio_ros.core.arrays import STEP_S
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.model import Model
from rio_ros.core.odometer import Odometer
from rio_ros.core.online_learning import ModelUpdate, TaughtBias
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Report
from rio_ros.data.recording import Reference
from rio_ros.learning.teaching.labels import PARKED_SPEED, label
from rio_ros.learning.teaching.monitor import FAILURES, Monitor
from rio_ros.learning.teaching.online_calibration import OnlineCalibration
from rio_ros.learning.teaching.online_trainer import OnlineTrainer
from rio_ros.learning.teaching.replay_buffer import ReplayBuffer

BEAT_STEPS = 8  # each beat judges the poses that are due, and takes one gradient step
WINDOW_BATCHES = 14  # labelled afresh after every batch, as yaw, clock and mounting show better
PIECE_STEPS = 2 * BATCH_STEPS
LATENCY_S = 1.0  # poses that arrive within this give the same result live as from a recording
DISAGREES = "moves in a way that the IMU does not bear out. If that lasts through turns and stops, check its topic"


class Teacher:
    """`Teacher(odometer)` teaches that odometer from the poses given to `observe`."""

    def __init__(self, odometer: Odometer) -> None:
        odometer.teacher = self
        self._trained, self.report = odometer.model, Report()
        self._monitor, self._memory, self._marks = Monitor(self.report), ReplayBuffer(), OnlineCalibration()
        self._trainer = OnlineTrainer(odometer.model.network)
        self._batches = 0
        self.taught_s = 0.0
        self.notes: list[str] = []  # on the teacher's clock and mounting, as last found
        self.restart()

    def observe(self, poses: Reference) -> None:
        """A whole track at once, or poses as they come. None is read before the IMU has passed its stamp."""
        self._monitor.observe(poses)

    @property
    def trouble(self) -> str:
        """Why the teacher is not believed now, if it is not."""
        reason = FAILURES.get(self._monitor.failure) or (DISAGREES if self._disagrees else "")
        return reason and f"The teacher {reason}."

    @property
    def error(self) -> float | None:
        """The velocity's recent RMS error against the teacher, in m/s, before learning from it."""
        return self._marks.error

    def beats(self, steps: Steps) -> list[Steps]:
        starts = range(-(self._count % BEAT_STEPS), len(steps), BEAT_STEPS)
        return [steps[max(start, 0) : start + BEAT_STEPS] for start in starts]

    def remarks(self) -> list[str]:
        if not self._trainer.steps:
            advice = "It must cover 20 s or more of varied motion, at 2 Hz or more, on the IMU's clock."
            return [*self.report.remarks(), f"Warning: Nothing was learned from the teacher. {advice}"]
        return [*self.report.remarks(), *self.notes, f"Learned from {self.taught_s:.0f} s of the teacher."]

    def restart(self) -> None:
        self._monitor.restart()
        self._steps: list[Steps] = []  # the window's whole batches, then the parts of the next
        self._predictions: list[Prediction] = []
        self._count, self._marked_until = 0, -math.inf
        self._bias: TaughtBias | None = None
        self.learning = self._disagrees = False

    def push(self, steps: Steps, prediction: Prediction) -> ModelUpdate | None:
        self._steps.append(steps)
        self._predictions.append(prediction)
        self._count += len(steps)
        if self._count % BEAT_STEPS:
            return None
        self._monitor.review(steps.time[-1] - LATENCY_S, self._steps)
        if self._monitor.failure:
            self.learning = self._disagrees = False
        if self._count % BATCH_STEPS == 0:
            was_learning = self.learning
            self._label()
            return ModelUpdate(self._model(), self._bias) if was_learning else None
        if self.learning:
            self._trainer.step()
        return None

    def _label(self) -> None:
        kept = slice(-WINDOW_BATCHES * BATCH_STEPS, None)
        window = Steps.join(self._steps)[kept]
        prediction = Prediction(*(np.concatenate(column)[kept] for column in zip(*self._predictions, strict=True)))
        self._steps, self._predictions, self._batches = [window], [prediction], self._batches + 1
        poses = self._monitor.trusted()
        labels = poses and label(window, poses)
        self._disagrees, self.learning = bool(labels and not labels.agrees), False
        if not labels or not labels.example.labelled.any():
            return
        example, self.notes, self._bias = labels.example, labels.notes, labels.gyro_bias
        for age, end in reversed(list(enumerate(range(len(example), PIECE_STEPS - 1, -BATCH_STEPS)))):
            self._memory.keep(self._batches - age, example[end - PIECE_STEPS : end])
        fresh = example.labelled & (window.time > self._marked_until)
        self._marks.add(prediction, example, fresh)
        self._marked_until = window.time[example.labelled][-1]
        self.taught_s += STEP_S * int(fresh.sum())
        # Going over the same memory for as long as the rig is parked would only learn it by heart.
        moved = np.abs(example.velocity[fresh]).max(initial=0) > PARKED_SPEED
        if moved and (examples := self._memory.examples):
            self._trainer.study(examples)
            self.learning = True

    def _model(self) -> Model:
        """The network now knows which way the rig travels, so the course is left out."""
        trained = self._trained
        taught_s = trained.history.get("taught_s", 0) + round(self.taught_s)
        return Model(
            self._trainer.network,
            replace(trained.policy, learns_course=False),
            self._marks.calibrated(trained.calibration, self._memory.examples),
            name=trained.name,
            history=trained.history | {"taught_s": taught_s},
        )
