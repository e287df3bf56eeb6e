"""Run a simulated walk through the shipped model and plot it. Needs no input."""

import argparse
from pathlib import Path

from rio_ros.cli.options import add_model

NAME = "simulated-walk"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("rio-demo"), metavar="DIR", help="The folder to write. Default: %(default)s."
    )
    add_model(parser)


def run(args: argparse.Namespace) -> None:
    from rio_ros.core.odometer import Odometer, replay
    from rio_ros.core.simulation import simulate_walk
    from rio_ros.data.model_files import load_model
    from rio_ros.data.recording import Reference
    from rio_ros.data.tracks import write_track
    from rio_ros.evaluation.metrics import score
    from rio_ros.evaluation.plots import save_track_plot

    samples, position, _ = simulate_walk()
    truth = Reference(samples.time, position)
    states = replay(Odometer(load_model(args.model)), samples)
    write_track(args.out, NAME, iter([states]))
    plot = args.out / f"{NAME}.png"
    save_track_plot(plot, states, truth, "A simulated walk, not a recording")
    figures = score(states, truth)
    print(f"A simulated walk of {figures['path_m']:.0f} m was tracked to {figures['ate_m']:.2f} m RMS.")
    print("Real walks are harder. Try one of yours with `rio run BAG --out tracks`.")
    print(f"Wrote {plot}, and the track beside it as .tum and .csv.")
