"""What the misalignment and the weight updates each gain, by source, and whether an hour of adapting drifts."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from scipy.stats import gmean

from benchmarks.corpus import corpus_parser, markdown, recordings, source_of
from rio_ros.core.model import Model, default_policy
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.settings import Settings
from rio_ros.data.model_files import load_model
from rio_ros.data.recording import Recording
from rio_ros.evaluation.metrics import score

STAGES = Settings(adaptation="off"), Settings(adaptation_steps=0), Settings()
HEADER = ["Source", "`off`, m/s", "Misalignment only", "With weight updates", "Of `off`", "Of misalignment only"]


def with_present_policy(name: str) -> Model:
    """So that an older model, which has seen fewer sources, adapts as a new one does."""
    model = load_model(name)
    assert isinstance(model, Model)
    thresholds = model.policy.restore_below, model.policy.update_above
    policy = replace(default_policy(model.network), restore_below=thresholds[0], update_above=thresholds[1])
    return replace(model, policy=policy)


def velocity_error(model: Model, settings: Settings, walk: Recording) -> float:
    assert walk.reference
    return score(replay(Odometer(model, settings), walk.samples), walk.reference)["vel_m_s"]


def endurance(model: Model, walk: Recording) -> list[float]:
    """The velocity error of each showing of a walk that is played over and over for an hour, with no restore."""
    assert walk.reference
    odometer, samples, errors = Odometer(model, Settings(adaptation_restore_below=0)), walk.samples, []
    period = samples.time[-1] - samples.time[0] + 1
    for start in np.arange(0, 3600 + period, period):
        states = odometer.push(replace(samples, time=samples.time + start))
        states["time"] -= start
        errors.append(score(states[states["time"] > samples.time[0]], walk.reference)["vel_m_s"])
    return errors


def row(name: str, off: float, aligned: float, trained: float) -> list[str]:
    return [
        name,
        *(f"{value:.3f}" for value in (off, aligned, trained)),
        f"{trained / off:.2f}",
        f"{trained / aligned:.2f}",
    ]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument(
        "trials",
        nargs="+",
        metavar="MODEL:SOURCE,...",
        help="a model and the sources to score it on, such as unseen ones",
    )
    parser.add_argument("--hour", action="store_true", help="also repeat each source's last recording for an hour")
    args = parser.parse_args()
    torch.set_num_threads(1)
    errors, hours = defaultdict(list), []
    for trial in args.trials:
        name, _, sources = trial.rpartition(":")
        model = with_present_policy(name)
        for source in sources.split(","):
            walks = recordings(args.corpus / "pedestrian" / args.split, f"{source}-*")
            for walk in walks:
                errors[source_of(walk)].append([velocity_error(model, settings, walk) for settings in STAGES])
            if args.hour:
                rounds = endurance(model, walks[-1])
                hours.append([walks[-1].name, *(f"{rounds[i]:.3f}" for i in (0, 1, -1))])
    means = {source: np.mean(each, axis=0) for source, each in errors.items()}
    means["Geometric mean"] = gmean(list(means.values()))
    print(markdown(HEADER, (row(name, *each) for name, each in means.items())))
    if hours:
        print(markdown(["Velocity error, m/s", "First showing", "Second", "After an hour"], hours))


if __name__ == "__main__":
    main()
