"""What a teacher buys: errors in outages with and without teaching, and what each failure of the teacher costs."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.corpus import corpus_parser, markdown, recordings, shortened
from benchmarks.outages import Outages, failed
from rio_ros import Odometer
from rio_ros.core.model import Model
from rio_ros.core.odometer import replay
from rio_ros.data.model_files import load_model
from rio_ros.data.readers import read_recording
from rio_ros.data.recording import Recording
from rio_ros.learning.teaching.offline import teach

PLATFORMS = ("wheeled", "car", "legged")
PARTS = (*PLATFORMS, "same-run", "husky", "walker", "failures", "hidden", "mall", "live")
FAILURES = ("silent", "frozen", "reset", "jump", "not_finite")
HUSKY = Path("inputs/husky-gravity-on-y/test1.bag")  # beside the corpus
Row = list[str]


def taught_on(model: Model, lessons: list[Recording], seconds: float) -> tuple[Model, list[Recording]]:
    """The model after so long with a teacher, and the recordings that were not needed for that."""
    odometer, lessons = Odometer(model), list(lessons)
    while seconds > 1 and lessons:
        update = shortened(lessons.pop(0), seconds)
        odometer.reset()
        teach(odometer, update, seconds)
        replay(odometer, update.samples)
        seconds -= np.ptp(update.samples.time)
    return odometer.adapted_model(), lessons


def long_enough(runs: list[Recording], seconds: float) -> list[Recording]:
    """Cut to so much teaching and one outage."""
    return [shortened(run, seconds + 61) for run in runs if np.ptp(run.samples.time) > seconds + 61]


def row(name: str, untaught: list[np.ndarray], taught: list[np.ndarray]) -> Row:
    before, after = np.concatenate(untaught), np.concatenate(taught)
    (old, old_end, *_), (new, end, radius, inside) = before.mean(axis=0), after.mean(axis=0)
    velocity = [f"{old:.3f}", f"{new:.3f}", f"{1 - new / old:.0%}"]
    return [name, str(len(after)), *velocity, f"{old_end:.1f}", f"{end:.1f}", f"{radius:.1f}", f"{inside:.0%}"]


def on_other_recordings(model: Model, folder: Path, split: str, seconds: float) -> Row:
    taught, spare = taught_on(model, recordings(folder / "train"), seconds)
    # The legged robot's test recordings are both shorter than an outage.
    held_out = recordings(folder / split) + (spare if folder.name == "legged" else [])
    results: tuple[list[np.ndarray], ...] = [], []
    for recording in held_out:
        outages = Outages(recording)
        for result, each in zip(results, (model, taught), strict=True):
            result.append(outages.measure(replay(Odometer(each), recording.samples), first_s=3, every_s=15))
    return row(folder.name, *results)


def carrying_on(name: str, model: Model, runs: list[Recording], seconds: float, every_s: float) -> Row:
    """The teacher stops in mid-recording."""
    untaught, taught = [], []
    for recording in runs:
        outages, odometer = Outages(recording, own_heading=name != "husky"), Odometer(model)
        teach(odometer, recording, seconds)
        taught.append(outages.measure(replay(odometer, recording.samples), seconds, every_s))
        untaught.append(outages.measure(replay(Odometer(model), recording.samples), seconds, every_s))
    return row(name, untaught, taught)


def failures(model: Model, update: Recording, held_out: Recording, seconds: float) -> Iterator[Row]:
    outages = Outages(held_out)

    def error(of: Model) -> float:
        return float(outages.measure(replay(Odometer(of), held_out.samples), 3, 60)[:, 0].mean())

    update = shortened(update, seconds + 40)
    healthy = update.samples.time < update.samples.time[0] + seconds
    for kind in FAILURES:
        odometer = Odometer(model)
        teacher = teach(odometer, failed(update, kind, seconds))
        odometer.push(update.samples[healthy])
        before = error(odometer.adapted_model())
        odometer.push(update.samples[~healthy])
        after, reported = error(odometer.adapted_model()), f"teacher_{kind}" in teacher.report.notices
        yield [kind, f"{before:.3f}", f"{after:.3f}", f"{after / before - 1:+.1%}", "yes" if reported else "no"]


def hidden(model: Model, recording: Recording) -> Iterator[Row]:
    def positions(run: Recording, until_s: float) -> np.ndarray:
        odometer = Odometer(model)
        teach(odometer, run, until_s)
        return np.asarray(replay(odometer, run.samples)["position"])

    recording = shortened(recording, 60)
    plain = positions(recording, 30)
    for name, other in (
        ("the hidden poses are moved", positions(failed(recording, "jump", 30.001), 30)),
        ("the IMU ends at 25 s", positions(shortened(recording, 25), 60)),
        ("control: 20 s more are shown", positions(recording, 50)),
    ):
        yield [name, f"{np.abs(other - plain[: len(other)]).max():.1e}"]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--model", default="pedestrian")
    parser.add_argument("--rig-seconds", type=float, default=300, help="of teaching")
    parser.add_argument("--walker-seconds", type=float, default=120)
    parser.add_argument("--failure-seconds", type=float, default=100)
    parser.add_argument("--live-seconds", type=int, default=40)
    parser.add_argument("--walkers", default="advio-*", help="those that last a minute longer are used")
    args = parser.parse_args()
    torch.set_num_threads(1)
    model, started = load_model(args.model), time.process_time()

    rows = [
        on_other_recordings(model, args.corpus / platform, args.split, args.rig_seconds)
        for platform in PLATFORMS
        if platform in args.parts
    ]
    if "same-run" in args.parts:  # only recordings in `train` are long enough
        for platform in ("wheeled", "car"):
            runs = long_enough(recordings(args.corpus / platform / "train"), args.rig_seconds)
            rows.append(carrying_on(f"{platform}, same run", model, runs, args.rig_seconds, every_s=60))
    if "husky" in args.parts:
        husky = read_recording(args.corpus.parent / HUSKY, reference="auto")
        rows.append(carrying_on("husky", model, [husky], args.rig_seconds, every_s=8))
    if "walker" in args.parts:
        walks = long_enough(recordings(args.corpus / "pedestrian" / args.split, args.walkers), args.walker_seconds)
        rows.append(carrying_on("walker", model, walks, args.walker_seconds, every_s=60))
    errors = ["Untaught, m/s", "Taught, m/s", "Cut", "Untaught, m", "Taught, m", "Ellipse, m", "Inside"]
    if rows:
        print(markdown(["", "Outages", *errors], rows))

    update = max(recordings(args.corpus / "wheeled" / "train"), key=lambda run: len(run.samples))
    if "failures" in args.parts:
        held_out = max(recordings(args.corpus / "wheeled" / args.split), key=lambda run: len(run.samples))
        header = ["Failure", "Before, m/s", "40 s later, m/s", "Change", "Named"]
        print(markdown(header, failures(model, update, held_out, args.failure_seconds)))
    if "hidden" in args.parts:
        print(markdown(["Taught until 30 s, but", "Largest change, m"], hidden(model, update)))
    print(f"{time.process_time() - started:.0f} s of CPU", flush=True)
    if "mall" in args.parts:
        subprocess.run([sys.executable, "-m", "benchmarks.fixes", args.corpus, "--split", args.split], check=True)
    if "live" in args.parts:
        from benchmarks.teaching_live import live  # needs ROS

        header = ["Node", "% of a core", "Samples lost", "States lost", "Taught, s", "Latency: median, 99 %, ms"]
        print(markdown(header, live(args.live_seconds)))


if __name__ == "__main__":
    main()
