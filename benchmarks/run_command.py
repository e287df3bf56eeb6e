"""`rio run` on a 200 Hz MCAP, start-up included, beside a plain rosbags loop that only deserialises it."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

ROSBAGS_LOOP = """
import pathlib, sys
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    for connection, _, data in reader.messages():
        reader.deserialize(data, connection.msgtype)
"""
PART_MINUTES = 60


def write_walk(folder: Path, minutes: float) -> None:
    """A simulated walk, an hour to a file as a recorder would split it."""
    from rio_ros.core.simulation import simulate_walk
    from rio_ros.data.bag_writer import write_bag

    for part, start in enumerate(range(0, round(60 * minutes), 60 * PART_MINUTES)):
        samples = simulate_walk(duration_s=min(60 * PART_MINUTES, 60 * minutes - start), seed=part)[0]
        write_bag(folder / f"walk_{part}.mcap", replace(samples, time=samples.time + start + 1.7e9))


def measure(*arguments: str | Path) -> tuple[float, float]:
    """CPU seconds and peak memory in MiB of one Python process."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--minutes", type=float, nargs="+", default=[1 / 6, 60], help="Lengths to time. Add 600 for ten hours."
    )
    print(f"{'minutes':>8}{'adaptation':>12}{'ours s':>9}{'loop s':>9}{'ours/loop':>11}{'peak MiB':>10}")
    for minutes in parser.parse_args().minutes:
        with tempfile.TemporaryDirectory() as scratch:
            bag = Path(scratch) / "walk"
            # In another process, because a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_walk, bag, minutes).result()
            loop_s = sum(measure("-c", ROSBAGS_LOOP, part)[0] for part in bag.iterdir())
            for mode in ("off", "causal"):
                ours_s, peak = measure("-m", "rio_ros", "run", bag, "--out", scratch, "--adaptation", mode)
                print(
                    f"{minutes:8.1f}{mode:>12}{ours_s:9.2f}{loop_s:9.2f}{ours_s / loop_s:11.2f}{peak:10.0f}", flush=True
                )


if __name__ == "__main__":
    main()
