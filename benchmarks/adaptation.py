"""What adapting gains on a source that the model never saw, and what an hour of it costs in accuracy."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.corpus import by_source, corpus_parser, examples, kept, markdown, mean_of, recordings
from rio_ros.core.model import Model
from rio_ros.core.odometer import Odometer
from rio_ros.core.settings import Settings
from rio_ros.data.model_files import load_model
from rio_ros.data.recording import Recording
from rio_ros.evaluation.metrics import Figures, score
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.training import train

LEFT_OUT = ("kipd", "mall", "oxiod", "ridi", "rocip")


def trained_without(source: str, corpus: Path, steps: int) -> Model:
    training, validation = (
        [run for run in examples(corpus / "pedestrian" / split) if run.source != source] for split in ("train", "val")
    )
    return train(training, validation, TrainingConfig(steps=steps))


def change(off: Figures, causal: Figures) -> list[str]:
    return [
        f"{off[name]:.{digits}f} to {causal[name]:.{digits}f} ({causal[name] / off[name] - 1:+.0%})"
        if name in off
        else ""
        for name, digits in (("vel_m_s", 3), ("ate_m", 2))
    ]


def endurance(model: Model, walk: Recording) -> tuple[Figures, Figures]:
    """The figures of a walk's first showing and of its last, played over and over for an hour without a restart."""
    assert walk.reference
    odometer, samples, rounds = Odometer(model, Settings()), walk.samples, []
    length = samples.time[-1] - samples.time[0] + float(np.median(np.diff(samples.time)))
    for start in np.arange(0, 3600 + length, length + 1):
        states = odometer.push(replace(samples, time=samples.time + start))
        states["time"] -= start
        rounds.append(score(states[states["time"] > 0], walk.reference))
    return rounds[0], rounds[-1]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--out", type=Path, required=True, help="where the models are kept")
    parser.add_argument("--steps", type=int, default=1000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    folder, rows = args.corpus / "pedestrian" / args.split, []
    for source in LEFT_OUT:
        model = kept(
            args.out / f"without-{source}.safetensors", partial(trained_without, source, args.corpus, args.steps)
        )
        walks = recordings(folder, f"{source}-*")
        rows.append([source, *change(*(by_source(model, mode, walks)["mean"] for mode in ("off", "causal")))])
    print(markdown(["Left out", "Velocity error, m/s", "ATE, m"], rows))

    shipped = load_model("pedestrian")
    off, causal = (by_source(shipped, mode, recordings(folder)) for mode in ("off", "causal"))
    rows = [[source, *change(off[source], causal[source])] for source in off if source != "mean"]
    print(markdown(["Shipped model", "Velocity error, m/s", "ATE, m"], rows))

    first, last = zip(*(endurance(shipped, walk) for walk in recordings(folder, "[ko]*")), strict=True)
    print("After an hour, velocity error:", change(mean_of(list(first)), mean_of(list(last)))[0])


if __name__ == "__main__":
    main()
