"""Trains a velocity network on a teacher's poses."""

import math
from dataclasses import replace

import numpy as np

from rio_ros.core.adaptation import BATCH_STEPS
from rio_ros.core.arrays import STEP_S
from rio_ros.core.inference.ensemble import Prediction
from rio_ros.core.model import Model
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.learning.teaching.labels import PARKED_SPEED, label
from rio_ros.learning.teaching.learner import Learner
from rio_ros.learning.teaching.monitor import Monitor
from rio_ros.learning.teaching.online_calibration import OnlineCalibration
from rio_ros.learning.teaching.online_trainer import OnlineTrainer
from rio_ros.learning.teaching.replay_buffer import ReplayBuffer

WINDOW_BATCHES = 14  # labelled afresh after every batch, as yaw, clock and mounting show better
PIECE_STEPS = 2 * BATCH_STEPS


class NetworkLearner(Learner):
    def __init__(self, model: Model, monitor: Monitor) -> None:
        self._trained, self._trainer, self._batches = model, OnlineTrainer(model.network), 0
        self._buffer, self._calibration = ReplayBuffer(), OnlineCalibration()
        super().__init__(monitor)

    def restart(self) -> None:
        super().restart()
        self._steps: list[Steps] = []  # the window's whole batches, then the parts of the next
        self._predictions: list[Prediction] = []
        self._scored_until = -math.inf

    def observe(self, steps: Steps, prediction: Prediction) -> None:
        self._steps.append(steps)
        self._predictions.append(prediction)

    def beat(self) -> None:
        if self.learning:
            self._trainer.step()

    def conclude(self) -> Model | None:
        was_learning = self.learning
        self._label()
        self.error = self._calibration.error
        if not was_learning:
            return None
        self.has_learned = True
        # The network now knows which way the rig travels, so the misalignment is left out.
        return Model(
            self._trainer.network,
            replace(self._trained.policy, learns_course=False),
            self._calibration.calibrated(self._trained.calibration, self._buffer.examples),
            name=self._trained.name,
            history=self.history(self._trained.history),
        )

    def _label(self) -> None:
        kept = slice(-WINDOW_BATCHES * BATCH_STEPS, None)
        window = Steps.join(self._steps)[kept]
        prediction = Prediction(*(np.concatenate(column)[kept] for column in zip(*self._predictions, strict=True)))
        self._steps, self._predictions, self._batches = [window], [prediction], self._batches + 1
        poses = self._monitor.trusted()
        labels = poses and label(window, poses)
        self.disagrees, self.learning = bool(labels and not labels.agrees), False
        if not labels or not labels.example.labelled.any():
            return
        example, self.notes = labels.example, labels.notes
        for age, end in reversed(list(enumerate(range(len(example), PIECE_STEPS - 1, -BATCH_STEPS)))):
            self._buffer.keep(self._batches - age, example[end - PIECE_STEPS : end])
        fresh = example.labelled & (window.time > self._scored_until)
        self._calibration.add(prediction, example, fresh)
        self._scored_until = window.time[example.labelled][-1]
        self.taught_s += STEP_S * int(fresh.sum())
        # Going over the same buffer for as long as the rig is parked would only overfit it.
        moved = np.abs(example.velocity[fresh]).max(initial=0) > PARKED_SPEED
        if moved and (examples := self._buffer.examples):
            self._trainer.study(examples)
            self.learning = True
