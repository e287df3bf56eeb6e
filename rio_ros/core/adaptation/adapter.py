"""The ensemble, adapting as it runs. Everything happens at fixed step counts, so chunking changes nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rio_ros.core.adaptation.misalignment import Misalignment
from rio_ros.core.adaptation.test_time_training import TestTimeTrainer
from rio_ros.core.arrays import Array
from rio_ros.core.backbones.base import Backbone
from rio_ros.core.inference.ensemble import Ensemble, Prediction
from rio_ros.core.model import PAPER, Model, Policy
from rio_ros.core.report import Report
from rio_ros.core.settings import LOOKS_AHEAD, Settings

BATCH_STEPS = 128
TALLY = ("updates", "restores", "rollbacks", "loss", "weight_updates")  # the fields of a state that come from here
NOTHING_TO_LEARN = "This model is equivariant already, so the paper's adaptation changes nothing. Try causal."


class Adapter:
    def __init__(self, model: Model, settings: Settings, report: Report) -> None:
        self._settings, mode, self._weight_updates = settings, settings.adaptation, 0
        if mode == "paper" and model.network.equivariant:
            report.say("paper", NOTHING_TO_LEARN)
        self._model, self.mode = model, mode
        self._updates, self._restores, self._rollbacks, self._loss = 0, 0, 0, 0.0
        self._misalignment = Misalignment(model.course)
        self.restore()
        self.restart()

    @property
    def policy(self) -> Policy:
        return self._settings.overriding(PAPER if self.mode == "paper" else self._model.policy)

    @property
    def looks_ahead(self) -> bool:
        return self.mode in LOOKS_AHEAD

    @property
    def adapted_model(self) -> Model:
        network = self._adapted.network if self._adapted else self._model.network
        return replace(self._model, network=network, course=tuple(self._misalignment.weights.tolist()))

    def switch(self, mode: str) -> None:
        if mode != self.mode:
            self.mode = mode
            self.restore()

    def restore(self) -> None:
        """Back to the trained weights."""
        self._adapted: Ensemble | None = None  # None while the network is as trained
        self._trainer: TestTimeTrainer | None = None
        self._work: Iterator[None] | None = None  # an update under way, which advances once per step
        self._misalignment.restore(self._model.course)
        self._changed = False

    def start_from(self, model: Model) -> None:
        """A taught model takes the trained one's place, so no restore undoes it."""
        self._model, self._frozen = model, self._caught_up(model.network)
        self.restore()

    def restart(self) -> None:
        """A new stream begins. What was learned stays."""
        self._frozen, self._misalignment = (
            Ensemble(self._model.network),
            Misalignment(tuple(self._misalignment.weights)),
        )
        self._adapted = self._adapted and Ensemble(self._adapted.network)
        self._recent: Array | None = None  # the last batch's tokens, and the context before them
        self._batch: list[Prediction] = []
        self._filled, self._work = 0, None

    def push(self, tokens: Array) -> tuple[Prediction, Array]:
        """The frozen members' belief with the adapted velocity in it, and (T, 4) of TALLY."""
        frozen = self._frozen.push(tokens)
        velocity, tally = np.empty((len(tokens), 3)), np.empty((len(tokens), len(TALLY)))
        start = 0
        while start < len(tokens):
            piece = slice(start, min(len(tokens), start + (1 if self._work else BATCH_STEPS - self._filled)))
            velocity[piece] = self._follow(tokens[piece], Prediction(*(column[piece] for column in frozen)))
            tally[piece] = self._tally
            start = piece.stop
        return frozen._replace(velocity=velocity), tally

    def _follow(self, tokens: Array, frozen: Prediction) -> Array:
        """Steps that lie within one batch."""
        self._batch.append(frozen)
        self._filled += len(tokens)
        if self.looks_ahead:
            for _ in self._conclude(self._with_recent(tokens)):
                pass
        self._tally = self._updates, self._restores, self._rollbacks, self._loss, self._weight_updates
        prediction = frozen._replace(velocity=self._adapted.push(tokens).velocity) if self._adapted else frozen
        steers = (self.policy.learns_course and self.mode != "off") or any(self._model.course)
        velocity = self._misalignment.steer(prediction, tokens) if steers else prediction.velocity
        self._recent = self._with_recent(tokens)
        if self._filled == BATCH_STEPS:
            self._work = self._conclude(self._recent)
        if self._work and next(self._work, True):
            self._work = None
        return velocity

    def _conclude(self, tokens: Array) -> Iterator[None]:
        """The paper's policy, for the batch that ends `tokens`. Pauses after each gradient step."""
        frozen = Prediction(*map(np.concatenate, zip(*self._batch, strict=True)))
        self._batch, self._filled = [], 0
        policy, always = self.policy, self.mode == "naive"
        if self.mode == "off":
            self._misalignment.skip()
            return
        if not always and frozen.ensemble_variance.min() < policy.restore_below:
            self._restores += self._changed
            self.restore()
            return
        # The course is learned best where the network is sure, so it ignores the threshold.
        updated = policy.learns_course and self._misalignment.update()
        if updated:
            self._loss = 1 - float(np.linalg.norm(self._misalignment.weights))
        self._misalignment.skip()
        # The equivariance loss has no gradient for a network that is equivariant by construction.
        if not self._model.network.equivariant and (always or frozen.ensemble_variance.mean() >= policy.update_above):
            current = self._adapted.network if self._adapted else self._model.network
            self._trainer = self._trainer or TestTimeTrainer(current, policy)
            network = yield from self._trainer.update(tokens, frozen, bounded=self.mode == "causal")
            self._loss = self._trainer.loss
            if network is None:
                self._rollbacks, self._trainer = self._rollbacks + 1, None
            else:
                self._adapted = self._caught_up(network)
                updated, self._weight_updates = True, self._weight_updates + 1
        self._updates += updated
        self._changed |= updated

    def _caught_up(self, network: Backbone) -> Ensemble:
        """The cached activations belong to the old weights, so they are rebuilt from the recent tokens."""
        ensemble = Ensemble(network)
        if self._recent is not None:
            ensemble.push(self._recent[-network.context :])
        return ensemble

    def _with_recent(self, tokens: Array) -> Array:
        joined = tokens if self._recent is None else np.concatenate([self._recent, tokens])
        return joined[-BATCH_STEPS - self._model.network.context :]
