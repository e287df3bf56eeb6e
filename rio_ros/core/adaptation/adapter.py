"""The ensemble, adapting as it runs. Everything happens at fixed step counts, so chunking changes nothing."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rio_ros.core.adaptation.equivariance import EquivarianceTrainer
from rio_ros.core.adaptation.misalignment import Misalignment
from rio_ros.core.adaptation.newton import NewtonTrainer
from rio_ros.core.adaptation.trainer import BATCH_STEPS, Trainer
from rio_ros.core.arrays import Array
from rio_ros.core.backbones import equivariant
from rio_ros.core.inference.ensemble import Ensemble, Prediction
from rio_ros.core.model import PAPER, Model, Policy
from rio_ros.core.report import Report
from rio_ros.core.settings import LOOKS_AHEAD, Settings

TALLY = ("updates", "restores", "rollbacks", "loss", "weight_updates")  # the fields of a state that come from here
NOTICE = "adaptation"


class Adapter:
    _batch: list[Prediction]

    def __init__(self, model: Model, settings: Settings, report: Report) -> None:
        self._model, self._settings, self._report, self.mode = model, settings, report, settings.adaptation
        self._counts = dict.fromkeys(TALLY, 0.0)
        self._frozen, self._misalignment = Ensemble(model.network), Misalignment(model.course)
        self._recent: deque[Array] = deque(maxlen=model.network.context)  # the tokens that the next output depends on
        self._start_adapting()
        self._say_limits()

    @property
    def policy(self) -> Policy:
        return self._settings.overriding(PAPER if self.mode == "paper" else self._model.policy)

    @property
    def looks_ahead(self) -> bool:
        return self.mode in LOOKS_AHEAD

    @property
    def adapted_model(self) -> Model:
        network = self._trainer.network if self._trainer else self._model.network
        return replace(self._model, network=network, course=self._misalignment.direction)

    def switch(self, mode: str) -> None:
        if mode != self.mode:
            self.mode = mode
            self._start_adapting()
            self._say_limits()

    def start_from(self, model: Model) -> None:
        """A taught model takes the trained one's place, so no restore undoes it."""
        self._model, self._frozen = model, Ensemble(model.network)
        if self._recent:
            self._frozen.push(np.array(self._recent))
        self._start_adapting()

    def restore(self) -> None:
        """Back to the trained weights."""
        if self._trainer:
            self._trainer.restore()
        self._misalignment.restore(self._model.course)
        self._work: Iterator[None] | None = None  # the end of a batch, which advances once per step
        self._changed = False

    def restart(self) -> None:
        """A new stream begins. What was learned stays."""
        if self._trainer:
            self._trainer.restart()
        self._misalignment.restart()
        self._frozen = Ensemble(self._model.network)
        self._recent.clear()
        self._batch, self._filled, self._work = [], 0, None

    def push(self, tokens: Array) -> tuple[Prediction, Array]:
        """The frozen members' prediction with the adapted velocity in it, and one row of TALLY for each step."""
        frozen, terms = self._frozen.push_with_terms(tokens)
        self._recent.extend(tokens[-self._model.network.context :])
        velocity, tally = np.empty((len(tokens), 3)), np.empty((len(tokens), len(TALLY)))
        start = 0
        while start < len(tokens):
            piece = slice(start, min(len(tokens), start + (1 if self._work else BATCH_STEPS - self._filled)))
            part = Prediction(*(column[piece] for column in frozen))
            velocity[piece], tally[piece] = self._follow(tokens[piece], part, terms[piece])
            start = piece.stop
        return frozen._replace(velocity=velocity), tally

    def _follow(self, tokens: Array, frozen: Prediction, terms: Array) -> tuple[Array, list[float]]:
        """Steps that lie within one batch."""
        self._batch.append(frozen)
        self._filled += len(tokens)
        if self._trainer:
            self._trainer.observe(tokens, frozen, terms)
        if self.looks_ahead:
            for _ in self._conclude():
                pass
        velocity = self._trainer.predict(tokens, frozen, terms) if self._trainer else frozen.velocity
        if self._learns_misalignment or any(self._model.course):
            velocity = self._misalignment.correct(velocity, frozen.variance, tokens)
        tally = list(self._counts.values())
        if self._filled == BATCH_STEPS:
            self._work = self._conclude()
        if self._work and next(self._work, True):
            self._work = None
        return velocity, tally

    def _conclude(self) -> Iterator[None]:
        """The paper's policy, for the batch that has just ended. Pauses after each tick's share of the work."""
        frozen = Prediction(*map(np.concatenate, zip(*self._batch, strict=True)))
        self._batch, self._filled = [], 0
        policy, always, counts = self.policy, self.mode == "naive", self._counts
        restores = self.mode != "off" and not always and frozen.ensemble_variance.min() < policy.restore_below
        unsure = always or frozen.ensemble_variance.mean() >= policy.update_above
        # The misalignment is learned best where the network is sure, so it ignores that threshold.
        updated = self._learns_misalignment and not restores and self._misalignment.update()
        self._misalignment.skip()
        if self._trainer:
            train, bounded = bool(unsure and not restores), self.mode == "causal"
            trained = yield from self._trainer.conclude(frozen, policy, train=train, bounded=bounded)
            counts["loss"] = self._trainer.loss
            counts["rollbacks"] += trained is None
            counts["weight_updates"] += bool(trained)
            updated |= bool(trained)
        counts["updates"] += updated
        self._changed |= updated
        if restores:
            counts["restores"] += self._changed
            self.restore()

    def _start_adapting(self) -> None:
        """From the model's own weights, with a new batch."""
        policy, network = self.policy, self._model.network
        self._learns_misalignment = policy.learns_course and self.mode != "off"
        self._trainer: Trainer | None = None
        if self.mode != "off" and policy.most_steps and policy.learning_rate:
            if not network.equivariant:  # if it is, the equivariance loss has no gradient
                self._trainer = EquivarianceTrainer(network)
            elif isinstance(network, equivariant.Network) and policy.loss == "newton" and policy.learns_course:
                self._trainer = NewtonTrainer(network, self._model.policy.update_above)
        self._batch, self._filled = [], 0
        self.restore()

    def _say_limits(self) -> None:
        self._report.retract(NOTICE)
        if self.mode == "off" or self._trainer:
            return
        if not (self.policy.most_steps and self.policy.learning_rate):
            reason = "its steps or its learning rate are set to 0."
        elif self.mode == "paper":
            reason = "the network is equivariant by construction. The model `rio` is made for this mode."
        elif self._learns_misalignment:
            reason = "it was not trained for that. Train it again with `rio train --from`."
        else:
            reason = "it is made for one rigid mounting, and learns only from a teacher or from `rio train`."
        changes = "only the misalignment" if self._learns_misalignment else "nothing"
        self._report.say(
            NOTICE, f"Adaptation `{self.mode}` changes {changes} on the model {self._model.name}: {reason}"
        )
