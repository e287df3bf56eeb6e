"""CPU time and peak memory of each command, start-up included, beside importing torch alone."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.run_command import measure


def write_walk(path: Path, minutes: float) -> None:
    from rio_ros.core.simulation import simulate_walk
    from rio_ros.data.npz_writer import write_npz
    from rio_ros.data.recording import Reference

    corners = [(start, 90.0) for start in range(5, round(60 * minutes), max(20, round(minutes)))]
    samples, position, orientation = simulate_walk(60 * minutes, corners=corners)
    write_npz(path, samples, Reference(samples.time[::10], position[::10], orientation[::10]))


def show(name: str, *arguments: str | Path) -> None:
    seconds, peak = measure(*arguments)
    print(f"{name:<24}{seconds:8.2f}{peak:10.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, nargs="+", default=[1 / 6, 60], help="Add 600 for ten hours.")
    lengths = parser.parse_args().minutes
    print(f"{'':<24}{'CPU s':>8}{'peak MiB':>10}")
    show("import torch", "-c", "import torch")
    show("--help", "-m", "rio_ros", "--help")
    for minutes in lengths:
        with tempfile.TemporaryDirectory() as scratch:
            walk, out = Path(scratch) / "walk.npz", Path(scratch) / "out"
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
                pool.submit(write_walk, walk, minutes).result()
            commands = [["run", walk, "--out", out], ["eval", walk, "--out", out], ["doctor", walk]]
            commands.append(["convert", walk, out / "walk.mcap"])
            if minutes >= 1:
                commands.append(["train", walk, "--steps", "1", "--out", out / "model.safetensors"])
            for command in commands:
                show(f"{command[0]}, {minutes:.3g} min", "-m", "rio_ros", *command)


if __name__ == "__main__":
    main()
