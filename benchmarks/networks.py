"""The default model's CPU cost beside the paper's three ResNet-18s and beside IMUNet. Fails if it misses a goal."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.corpus import markdown
from benchmarks.timing import cpu_seconds
from rio_ros.core import backbones
from rio_ros.core.adaptation import BATCH_STEPS
from rio_ros.core.arrays import SAMPLE_RATE, SAMPLES_PER_STEP, STEP_RATE, STEP_S, Array
from rio_ros.core.backbones.base import VELOCITY, Backbone
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.model import Model
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.model_files import load_model
from rio_ros.learning.batches import Batches
from rio_ros.learning.cluster import Cluster
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.examples import Example
from rio_ros.learning.fitting import fit_network

ROUNDS = 5
PAPER_RATIO, IMUNET_RATIO = 100, 2  # how many times cheaper ours must be


def walk(seconds: float) -> Samples:
    corners = [(start, 90.0 * (-1) ** (start // 70)) for start in range(10, int(seconds), 35)]
    return simulate_walk(seconds, rest_s=0, corners=corners)[0]


def times_real_time(model: Model, mode: str, seconds: float) -> float:
    samples = walk(seconds)
    return seconds / cpu_seconds(partial(replay, Odometer(model, Settings(adaptation=mode)), samples))


def velocities_per_second(network: Backbone, tokens: Array) -> float:
    return len(tokens) / cpu_seconds(partial(Ensemble(network).push, tokens))


def in_turns(ours: Callable[[], float], baseline: Callable[[], float]) -> tuple[float, float]:
    """Each one's median. Taking turns, they share the machine's slow spells."""
    first, second = np.median([(ours(), baseline()) for _ in range(ROUNDS)], axis=0)
    return first, second


def live_step_s(model: Model) -> float:
    samples, odometer = walk(120), Odometer(model)
    pieces = [samples[start : start + SAMPLES_PER_STEP] for start in range(0, len(samples), SAMPLES_PER_STEP)]
    return cpu_seconds(lambda: [odometer.push(piece) for piece in pieces]) / len(pieces)


def untrained(name: str, members: int, width: int = 64) -> Backbone:
    """Weights do not change the cost. The bias keeps the speed above the equivariance loss's mask."""
    network = backbones.named(name)(members, width).requires_grad_(False).eval()
    network.get_parameter("head.bias")[..., VELOCITY] = 1
    return network


def trained_seconds_per_second(network: Backbone, run: Example, steps: int) -> float:
    """Seconds of new samples that each member learns from. A window's neighbours lie one step apart."""
    batches = Batches([run], network, 0)
    cpu_s = cpu_seconds(
        lambda: fit_network(network, batches, TrainingConfig(steps=steps), Cluster(), None, lambda *_: None)
    )
    return steps * network.clips_per_batch * network.scored_steps * STEP_S / cpu_s


def imunet_velocities_per_second(path: Path) -> float:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    (window,) = interpreter.get_input_details()
    interpreter.set_tensor(window["index"], np.random.default_rng(0).normal(size=window["shape"]).astype(np.float32))
    interpreter.invoke()
    return 2000 / cpu_seconds(lambda: [interpreter.invoke() for _ in range(2000)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imunet", type=Path, help="IMUNet.tflite; needs the package ai-edge-litert")
    args = parser.parse_args()
    torch.set_num_threads(1)
    ours = load_model("pedestrian")
    assert isinstance(ours, Model)
    member = partial(untrained, backbones.name_of(ours.network), 1, ours.network.width)
    live_step_s(ours)  # the first call pays for compiling
    paper = Model(untrained("resnet18", 3))
    (steps,) = align([Segment(walk(600), SAMPLE_RATE, "track")])
    alone = in_turns(
        partial(velocities_per_second, ours.network, steps.tokens),
        partial(velocities_per_second, paper.network, steps.tokens[: 2 * BATCH_STEPS]),
    )
    # The paper adapts one member beside three frozen ones. The extra seconds let a batch's update finish.
    batch_s, extra_s = BATCH_STEPS * STEP_S, 2
    update_s = (batch_s + extra_s) / times_real_time(Model(untrained("resnet18", 1)), "naive", batch_s + extra_s)
    adapting = times_real_time(ours, "naive", 900), 1 / (STEP_RATE / alone[1] + update_s / batch_s)
    run = Example("walk", steps.tokens, steps.tokens[:, 0], np.ones(len(steps), bool), steps.at_rest)
    training = (
        trained_seconds_per_second(member(), run, 30),
        trained_seconds_per_second(untrained("resnet18", 1), run, 4),
    )
    rows = {
        "The frozen networks, velocities per second (three ResNet-18s)": (*alone, PAPER_RATIO),
        "The odometer adapting on every batch, times real time (three ResNet-18s)": (*adapting, PAPER_RATIO),
        "Training, seconds of data per CPU second (ResNet-18)": (*training, 1),
    }
    if args.imunet:
        speeds = in_turns(
            partial(velocities_per_second, member(), steps.tokens), partial(imunet_velocities_per_second, args.imunet)
        )
        rows["One member, velocities per second (IMUNet)"] = (*speeds, IMUNET_RATIO)
    table = (
        [name, f"{a:,.0f}", f"{b:,.{1 if b < 100 else 0}f}", f"{a / b:,.1f}", str(goal)]
        for name, (a, b, goal) in rows.items()
    )
    print(markdown(["", "Ours", "Baseline", "Ratio", "Goal"], table))
    for seconds in (10, 3600):
        print(
            f"Default settings, {seconds} s of input: {times_real_time(ours, 'causal', seconds):,.0f} times real time."
        )
    print(f"Default settings, fed {STEP_RATE} times a second: {1e3 * live_step_s(ours):.2f} ms for each state.")
    if missed := [name for name, (a, b, goal) in rows.items() if a < goal * b]:
        raise SystemExit(f"Too slow: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
