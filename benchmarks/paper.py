"""The paper's experiments on the corpus. Writes tables.md and two plots. Models and scores are kept in --out."""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter1d
from scipy.stats import spearmanr

from benchmarks.corpus import by_source, examples, kept, markdown, recordings, shortened, source_of
from rio_ros.core.adaptation import BATCH_STEPS
from rio_ros.core.arrays import STEP_RATE, STEP_S
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.model import PAPER, Model
from rio_ros.core.rotations import planar
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.recording import Recording
from rio_ros.evaluation.metrics import Figures
from rio_ros.learning.calibration import TEST_TIME_RATE, errors_per_second
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.examples import Example, examples_from
from rio_ros.learning.training import train

LOSSES = {"B": "supervised", "J": "joint"}
SHARES = (10, 30, 50, 100)
STEP_LIMITS = (1, 3, 5, 10, 15)
COARSE = ("mall", "rocip")  # references too coarse to tell small differences


@dataclass(frozen=True)
class Study:
    corpus: Path
    out: Path
    config: TrainingConfig
    walks: list[Recording]

    def model(self, kind: str, share: int = 100) -> Model:
        def make() -> Model:
            training = thinned(examples(self.corpus / "pedestrian/train"), share)
            validation = [example[: 60 * STEP_RATE] for example in examples(self.corpus / "pedestrian/val")]
            return train(training, validation, replace(self.config, loss=LOSSES[kind]))

        return kept(self.out / f"{self.config.backbone}-{kind}-{share}.safetensors", make)

    def scores(
        self, kind: str, mode: str, share: int = 100, steps: int = 5, course: bool = False
    ) -> dict[str, Figures]:
        path = self.out / f"{self.config.backbone}-{kind}-{share}-{mode}-{steps}{'-course' * course}.json"
        if not path.exists():
            model = self.model(kind, share)
            rate = TEST_TIME_RATE if course else PAPER.learning_rate
            policy = replace(model.policy, most_steps=steps, learns_course=course, learning_rate=rate)
            model = replace(model, policy=policy)
            path.write_text(json.dumps(by_source(model, mode, self.walks)))
        return json.loads(path.read_text())


def thinned(runs: list[Example], share: int) -> list[Example]:
    """That per cent of each source's recordings, and at least one."""
    sources = defaultdict(list)
    for run in runs:
        sources[run.source].append(run)
    order = {source: np.random.default_rng(0).permutation(len(each)) for source, each in sources.items()}
    return [
        each[i] for source, each in sources.items() for i in order[source][: max(1, round(len(each) * share / 100))]
    ]


def cell(figures: Figures) -> str:
    return f"{figures['vel_m_s']:.3f}, {figures['ate_m']:.2f}"


def comparison(study: Study, variants: list[tuple[str, str, bool]]) -> str:
    rows = {
        f"{kind}, {mode}{' by default' * course}": study.scores(kind, mode, course=course)
        for kind, mode, course in variants
    }
    sources = list(next(iter(rows.values())))
    return markdown(
        ["", *sources, "Batches adapted"],
        (
            [name, *map(cell, row.values()), f"{BATCH_STEPS * row['mean']['updates'] / row['mean']['steps']:.0%}"]
            for name, row in rows.items()
        ),
    )


def sweeps(study: Study) -> str:
    variants = {"B": ("B", "off"), "J": ("J", "off"), "J, causal": ("J", "causal")}
    data = {name: [study.scores(*how, share)["mean"] for share in SHARES] for name, how in variants.items()}
    steps = [study.scores("B", "off")["mean"]] + [study.scores("B", "causal", steps=n)["mean"] for n in STEP_LIMITS]

    figure = Figure(figsize=(9, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    for name, row in data.items():
        left.plot(SHARES, [figures["vel_m_s"] for figures in row], "o-", label=name)
    left.set(xlabel="training data, %", ylabel="mean velocity error, m/s")
    left.legend()
    right.plot((0, *STEP_LIMITS), [figures["vel_m_s"] for figures in steps], "o-")
    right.set(xlabel="test-time steps for each batch (B, causal)")
    figure.savefig(study.out / "paper-sweeps.png", dpi=90)
    return "\n".join(
        [
            markdown(["Data", *(f"{n} %" for n in SHARES)], ([name, *map(cell, row)] for name, row in data.items())),
            markdown(["Steps", *map(str, (0, *STEP_LIMITS))], [["B, causal", *map(cell, steps)]]),
        ]
    )


def variance_against_error(study: Study) -> str:
    network, series = study.model("J").network, []
    for walk in study.walks:
        for run in examples_from(walk, InputSettings())[0]:
            prediction = Ensemble(network).push(run.tokens)
            error, sound = errors_per_second(planar(prediction.velocity), run)
            series.append(
                (walk.name, np.sqrt(uniform_filter1d(prediction.ensemble_variance, STEP_RATE)), np.abs(error), sound)
            )
    figure = Figure(figsize=(9, 4), layout="constrained")
    for axes, (name, spread, error, sound) in zip(
        figure.subplots(2, sharex=True), (series[0], series[-2]), strict=True
    ):
        time = np.arange(len(error)) * STEP_S
        axes.plot(time, np.where(sound, error, np.nan), label="velocity error")
        axes.plot(time, spread, label="members' standard deviation")
        axes.set(ylabel=f"{name}\nm/s")
    axes.set(xlabel="s")
    axes.legend()
    figure.savefig(study.out / "paper-variance.png", dpi=90)
    spreads, errors = (np.concatenate([row[column][row[3]] for row in series]) for column in (1, 2))
    return f"Rank correlation of variance and error: {spearmanr(spreads, errors)[0]:.2f}.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=800, help="training steps of the streaming backbone")
    parser.add_argument("--resnet-steps", type=int, default=1000)
    parser.add_argument("--resnet-width", type=int, default=16, help="the paper's is 64")
    parser.add_argument("--seconds", type=float, default=100, help="how much of each test recording is scored")
    args = parser.parse_args()
    torch.set_num_threads(1)
    args.out.mkdir(parents=True, exist_ok=True)
    tested = [walk for walk in recordings(args.corpus / "pedestrian/test") if source_of(walk) not in COARSE]
    walks = [shortened(walk, args.seconds) for walk in tested]
    streaming = Study(args.corpus, args.out, TrainingConfig(backbone="streaming", steps=args.steps), walks)
    # Adapting a ResNet is slow, so it gets only the first recording of each source.
    fewer = [walk for i, walk in enumerate(walks) if i == 0 or source_of(walks[i - 1]) != source_of(walk)]
    resnet_recipe = TrainingConfig(backbone="resnet18", width=args.resnet_width, steps=args.resnet_steps)
    resnet = Study(args.corpus, args.out, resnet_recipe, fewer)

    basic = [(kind, mode, False) for kind in LOSSES for mode in ("off", "paper")]
    causal = [("B", "causal", False), ("B", "naive", False), ("J", "causal", False), ("J", "causal", True)]
    tables = [comparison(streaming, basic + causal), sweeps(streaming), variance_against_error(streaming)]
    tables.append(comparison(resnet, basic))
    (args.out / "tables.md").write_text("\n".join(tables))
    print(*tables, sep="\n")


if __name__ == "__main__":
    main()
