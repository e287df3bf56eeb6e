"""Track a simulated walk and a simulated drive, and plot them. Needs no input."""

import argparse
from pathlib import Path

from rio_ros.cli.options import add_model, add_overwrite

NAMES = {"walk": "simulated-walk", "drive": "simulated-drive"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("rio-demo"), metavar="DIR", help="The folder to write. Default: %(default)s."
    )
    add_model(parser)
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from rio_ros.core.odometer import Odometer, replay
    from rio_ros.core.simulation import simulate_drive, simulate_walk
    from rio_ros.data.model_files import load_model
    from rio_ros.data.recording import Reference
    from rio_ros.data.results import Results
    from rio_ros.data.tracks import is_track_file, write_track
    from rio_ros.evaluation.metrics import score
    from rio_ros.evaluation.plots import save_track_plot

    targets = [args.out / f"{name}.{suffix}" for name in NAMES.values() for suffix in ("csv", "tum", "png")]
    results = Results(args.out / "demo.json", targets, [], overwrite=args.overwrite, is_own=is_track_file)
    model = load_model(args.model)
    print("The first run after an install compiles the filter, which takes about half a minute.", flush=True)
    with results.writing({"model": args.model}) as folder:
        for kind, name in NAMES.items():
            samples, position, _ = simulate_walk() if kind == "walk" else simulate_drive()
            truth, states = Reference(samples.time, position), replay(Odometer(model), samples)
            write_track(folder, name, iter([states]))
            save_track_plot(folder / f"{name}.png", states, truth, f"A simulated {kind}, not a recording")
            figures = score(states, truth)
            print(f"A simulated {kind} of {figures['path_m']:.0f} m was tracked to {figures['ate_m']:.2f} m RMS.")
    print("Real motion is harder. Try your own with `rio run BAG --out tracks`.")
    print(f"Wrote a picture of each to {args.out}, with the track beside it as .tum and .csv.")
