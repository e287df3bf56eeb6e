"""The paper's comparisons, on any dataset that has train, val and test splits. Models and scores are kept in --out."""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from scipy.stats import spearmanr
from torch import Tensor

from benchmarks.corpus import kept, markdown, shortened, source_of
from rio_ros.core import backbones
from rio_ros.core.adaptation import BATCH_STEPS, TALLY, Adapter, adapter
from rio_ros.core.adaptation.equivariance import EquivarianceTrainer
from rio_ros.core.adaptation.losses import turned
from rio_ros.core.arrays import STEP_RATE, STEP_S, Array
from rio_ros.core.backbones.base import VELOCITY, Backbone
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.model import PAPER, Model
from rio_ros.core.preprocessing.hacf import Steps, align
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.core.settings import Settings
from rio_ros.core.states import STATE
from rio_ros.core.validation import validate_all
from rio_ros.data.readers import input_name, read_recording
from rio_ros.data.recording import Recording
from rio_ros.data.splits import expand_inputs
from rio_ros.evaluation.metrics import score
from rio_ros.learning.calibration import errors_per_second
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.examples import examples_from
from rio_ros.learning.training import train

LOSSES = {"B": "supervised", "J": "joint"}
RATES = (1e-6, 1e-5, 3e-5, 1e-4)
STEP_LIMITS = (1, 15)
FIGURES = ("vel_m_s", "ate_m")


class FirstLayerOnly(EquivarianceTrainer):
    def parameters(self, network: Backbone) -> list[torch.nn.Parameter]:
        return list(next(network.children()).parameters())


class LastLayerOnly(EquivarianceTrainer):
    def parameters(self, network: Backbone) -> list[torch.nn.Parameter]:
        return list(network.get_submodule("head").parameters())


class NoSpeedGate(EquivarianceTrainer):
    def loss_of(self, velocity: Tensor, velocity_of_turned: Tensor, yaw: Tensor) -> Tensor:
        return -torch.cosine_similarity(turned(velocity, yaw), velocity_of_turned, dim=-1).mean()


class FixedTarget(EquivarianceTrainer):
    def loss_of(self, velocity: Tensor, velocity_of_turned: Tensor, yaw: Tensor) -> Tensor:
        return super().loss_of(velocity.detach(), velocity_of_turned, yaw)


VARIANTS = {
    "as published": EquivarianceTrainer,
    "first layer only": FirstLayerOnly,
    "last layer only": LastLayerOnly,
    "no speed gate": NoSpeedGate,
    "gradient through the turned input only": FixedTarget,
}


@dataclass(frozen=True)
class Method:
    kind: str  # B or J
    policy: str = "frozen"  # or adaptive, with the paper's thresholds; or naive; or averaged over five yaws
    rate: float = 0.0
    steps: int = PAPER.most_steps
    variant: str = "as published"

    def settings(self) -> Settings:
        policy = replace(PAPER, restore_below=0, update_above=0) if self.policy == "naive" else PAPER
        return Settings(
            adaptation="paper",
            adaptation_learning_rate=self.rate,
            adaptation_steps=self.steps,
            adaptation_update_above=policy.update_above,
            adaptation_restore_below=policy.restore_below,
        )


def velocities(model: Model, method: Method, tokens: Array) -> tuple[Array, float]:
    """Each member's (members, T, 3), and the share of batches trained on."""
    network = model.network
    if method.policy == "frozen":
        return Ensemble(network).each_member(tokens)[..., VELOCITY], 0.0
    if method.policy == "averaged":  # what a perfectly equivariant member would say, with no training
        yaws = torch.arange(5) * (2 * torch.pi / 5)
        outputs = [Ensemble(network).each_member(turned(torch.from_numpy(tokens), yaw).numpy()) for yaw in yaws]
        back = turned(torch.from_numpy(np.stack(outputs)[..., VELOCITY]), -yaws[:, None, None])
        return back.mean(0).numpy(), 0.0
    with patch.object(adapter, "EquivarianceTrainer", VARIANTS[method.variant]):
        adapting = Adapter(model, method.settings(), Report())
    parts = []
    for start in range(0, len(tokens), BATCH_STEPS):
        batch = tokens[start : start + BATCH_STEPS]
        tally = adapting.push(batch)[1]
        with_context = tokens[max(start - network.context, 0) : start + BATCH_STEPS]
        parts.append(Ensemble(adapting.adapted_model.network).each_member(with_context)[:, -len(batch) :, VELOCITY])
    return np.concatenate(parts, 1), tally[-1, TALLY.index("weight_updates")] / len(parts)


def summed(steps: Steps, velocity: Array) -> Array:
    """The paper's track: the sum of the velocities, with no filter."""
    states = np.zeros(len(steps), STATE)
    states["time"], states["position"] = steps.time, velocity.cumsum(axis=0) * STEP_S
    return states


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args

    def read(self, split: str, *, left_out: bool) -> list[Recording]:
        """With no --leave-out, every recording of the split."""
        sources = self.args.leave_out
        paths = expand_inputs([self.args.dataset], split)
        chosen = [path for path in paths if not sources or (input_name(path).partition("-")[0] in sources) == left_out]
        return [read_recording(path, reference="auto") for path in chosen]

    @cached_property
    def walks(self) -> dict[str, list[tuple[Recording, Steps]]]:
        def prepared(whole: Recording) -> tuple[Recording, Steps]:
            walk = shortened(whole, self.args.seconds)
            return walk, max(align(validate_all(walk.samples, Settings(), Report())), key=len)

        splits = {"val": "val", "test": self.args.test_split}
        return {name: list(map(prepared, self.read(split, left_out=True))) for name, split in splits.items()}

    def model(self, kind: str) -> Model:
        def make() -> Model:
            args, read = self.args, partial(self.read, left_out=False)
            training, validation = (
                [run for walk in read(split) for run in examples_from(walk, Settings(), args.forward_axis)[0]]
                for split in ("train", "val")
            )
            config = TrainingConfig(args.backbone, width=args.width, steps=args.steps, loss=LOSSES[kind])
            return train(training, validation, replace(config, augment=False))

        return kept(self.args.out / f"{kind}-{self.args.backbone}.safetensors", make)

    def way(self, walk: Recording) -> str:
        return " ".join([source_of(walk), *[way for way in self.args.ways if way in walk.name][:1]]).strip()

    def scores(self, method: Method, split: str) -> dict[str, Array]:
        """For each way of carrying and for their mean: (members, 4) of FIGURES, mean speed and share trained on."""
        args, model = self.args, self.model(method.kind)
        name = "-".join(map(str, [args.backbone, split, args.seconds, *vars(method).values()])).replace(" ", "_")
        path, ways = args.out / f"{name}.json", defaultdict(list)
        known = json.loads(path.read_text()) if path.exists() else {}
        for walk, steps in self.walks[split]:
            assert walk.reference
            if walk.name not in known:
                members, share = velocities(model, method, steps.tokens)
                known[walk.name] = []
                for velocity in members:
                    figures = score(summed(steps, velocity), walk.reference)
                    speed = np.abs(uniform_filter1d(planar(velocity), STEP_RATE)).mean()
                    known[walk.name].append([*(figures[figure] for figure in FIGURES), float(speed), float(share)])
                path.write_text(json.dumps(known))
            ways[self.way(walk) if args.ways else "all"].append(known[walk.name])
        means = {way: np.mean(rows, axis=0) for way, rows in sorted(ways.items())}
        return means | {"mean": np.mean(list(means.values()), axis=0)}

    def change(self, method: Method, split: str) -> dict[str, Array]:
        """The same, against each member frozen, in per cent. The last column stays the share trained on."""
        frozen = self.scores(Method(method.kind), split)
        return {
            way: 100 * np.column_stack([row[:, :-1] / frozen[way][:, :-1] - 1, row[:, -1]])
            for way, row in self.scores(method, split).items()
        }


def spread(values: Array, form: str = "+.1f") -> str:
    """The mean over the seeds, and their standard deviation."""
    return f"{values.mean():{form}} ± {values.std(ddof=1):{form.lstrip('+')}}"


def changes(study: Study, split: str, methods: dict[str, Method]) -> str:
    rows = {name: study.change(method, split)["mean"].T for name, method in methods.items()}
    return markdown(
        [f"On `{split}`", "Velocity error, %", "ATE, %", "Speed, %", "Batches trained on"],
        ([name, *map(spread, row[:-1]), f"{row[-1].mean():.0f} %"] for name, row in rows.items()),
    )


def by_way(study: Study, methods: dict[str, Method]) -> str:
    frozen = [study.scores(Method(kind), "test") for kind in study.args.kinds]
    adapted = [study.change(method, "test") for method in methods.values()]
    return "\n".join(
        markdown(
            [title, *study.args.kinds, *(f"{name}, %" for name in methods)],
            (
                [way, *(spread(f[way][:, i], form) for f in frozen), *(spread(a[way][:, i]) for a in adapted)]
                for way in frozen[0]
            ),
        )
        for i, (title, form) in enumerate((("Velocity error, m/s", ".3f"), ("ATE, m", ".2f")))
    )


def variance_against_error(study: Study, kind: str) -> str:
    network, pairs = study.model(kind).network, []
    for walk, _ in study.walks["test"]:
        for run in examples_from(walk, Settings(), study.args.forward_axis)[0]:
            prediction = Ensemble(network).push(run.tokens)
            error, sound = errors_per_second(planar(prediction.velocity), run)
            pairs.append(np.stack([uniform_filter1d(prediction.ensemble_variance, STEP_RATE), np.abs(error)])[:, sound])
    return f"Rank correlation of {kind}'s variance and error: {spearmanr(*np.hstack(pairs))[0]:.2f}.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="such as corpus/pedestrian, or RoNIN's folder")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--leave-out", nargs="+", default=[], help="sources to test on and not to train on")
    parser.add_argument("--ways", nargs="+", default=[], help="words in the recordings' names, to group results by")
    parser.add_argument("--kinds", nargs="+", default=list(LOSSES), choices=list(LOSSES), help="the ensembles to test")
    parser.add_argument("--test-split", default="test")
    parser.add_argument("--forward-axis", default="", help="as for `rio train`")
    plain = [name for name in backbones.names() if not backbones.named(name).equivariant]
    parser.add_argument("--backbone", default="streaming", choices=plain)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--steps", type=int, default=40000, help="of training")
    parser.add_argument("--seconds", type=float, default=np.inf, help="how much of each recording is scored")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    study = Study(args)

    rates = {f"{kind}, rate {rate:g}": Method(kind, "adaptive", rate) for kind in args.kinds for rate in RATES}
    print(changes(study, "val", rates), flush=True)
    best = {
        kind: min(
            (m for m in rates.values() if m.kind == kind), key=lambda m: study.scores(m, "val")["mean"][:, 0].mean()
        )
        for kind in args.kinds
    }
    first = best[args.kinds[0]]
    # At the highest rate, where any harm is plainest.
    variants = {f"{first.kind}, {name}": replace(first, rate=RATES[-1], variant=name) for name in VARIANTS}
    steps = {f"{first.kind}, {count} steps": replace(first, steps=count) for count in STEP_LIMITS}
    print(changes(study, "val", variants | steps), flush=True)
    print(by_way(study, {f"{kind} + TTT": method for kind, method in best.items()}), flush=True)
    policies = ("adaptive", "naive", "averaged")
    print(changes(study, "test", {f"{k}, {p}": replace(m, policy=p) for k, m in best.items() for p in policies}))
    print(*(variance_against_error(study, kind) for kind in args.kinds))


if __name__ == "__main__":
    main()
