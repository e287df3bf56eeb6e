"""What wheels, a barometer and a magnetometer add, on each recording of a split that has one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corpus import corpus_parser, markdown, source_of
from rio_ros import Odometer, read_recording
from rio_ros.core.arrays import STEP_S, Array, resampled
from rio_ros.core.odometer import replay
from rio_ros.core.readings import Readings
from rio_ros.core.rotations import planar
from rio_ros.data.readers import stream_recording
from rio_ros.data.recording import Recording
from rio_ros.evaluation.metrics import score

SLIP_S, SLIP_EVERY_S, AFTERMATH_S = 5.0, 30.0, 10.0
SPIN_UP_S = 1.0  # to twice the speed
FLOOR_M = 1.0  # between two waypoints


def with_sensor(corpus: Path, split: str, sensor: str) -> Iterator[Recording]:
    for path in sorted(corpus.glob(f"*/{split}/*.npz")):
        if sensor in stream_recording(path).offered():
            yield read_recording(path, reference="auto", **{sensor: "auto"})


def follow(recording: Recording, **sensors: Readings) -> Array:
    odometer = Odometer()
    for sensor, readings in sensors.items():
        odometer.observe(sensor, readings.time, readings.values)
    return replay(odometer, recording.samples)


def figure(states: Array, recording: Recording, name: str) -> float:
    assert recording.reference
    return score(states, recording.reference, (recording.samples.time[0], recording.samples.time[-1]))[name]


def slip_errors(recording: Recording, clean: Array, *, locked: bool) -> tuple[float, float]:
    """The distance in m that a slip adds or loses, on average: to the track, and to the wheels' own integral."""
    wheels = recording.sensors["wheels"]
    time, speed = wheels.time, wheels.values[:, 0].copy()
    starts = np.arange(time[0] + SLIP_EVERY_S, time[-1] - SLIP_S - AFTERMATH_S, SLIP_EVERY_S)
    trusting = []
    for start in starts:
        during = (time >= start) & (time < start + SLIP_S)
        added = speed[during] * (-1 if locked else ((time[during] - start) / SPIN_UP_S).clip(max=1))
        speed[during] += added
        trusting.append(abs(added.mean()) * SLIP_S)
    states = follow(recording, wheels=replace(wheels, values=speed))
    gained = STEP_S * (np.abs(planar(states["velocity"])) - np.abs(planar(clean["velocity"])))
    ours = [abs(gained[(states["time"] > at) & (states["time"] < at + SLIP_S + AFTERMATH_S)].sum()) for at in starts]
    return float(np.mean(ours)), float(np.mean(trusting))


def wheels(recordings: Iterator[Recording]) -> str:
    rows = []
    for recording in recordings:
        alone, aided = follow(recording), follow(recording, **recording.sensors)
        row = [recording.name, *(f"{figure(states, recording, 'drift_pct'):.1f}" for states in (alone, aided))]
        rows.append(
            row + ["{:.1f} of {:.1f}".format(*slip_errors(recording, aided, locked=each)) for each in (False, True)]
        )
    return markdown(["Recording", "Distance error alone (%)", "With wheels", "Spinning (m)", "Locked (m)"], rows)


def height_errors(states: Array, recording: Recording) -> str:
    """The worst error of a change of floor between two waypoints or, on the level, of any height since the first."""
    assert recording.reference
    true = recording.reference.position[:, 2]
    error = resampled(recording.reference.time, states["time"], states["position"])[:, 2] - true
    changes = np.abs(np.diff(true)) > FLOOR_M
    if changes.any():
        return f"{np.abs(np.diff(error))[changes].max():.2f} in {changes.sum()} changes of floor"
    return f"{np.abs(error - error[0]).max():.2f} on the level"


def barometer(recordings: Iterator[Recording]) -> str:
    rows = [
        [each.name, height_errors(follow(each), each), height_errors(follow(each, **each.sensors), each)]
        for each in recordings
    ]
    return markdown(["Recording", "Worst height error alone (m)", "With the barometer"], rows)


def magnetometer(recordings: Iterator[Recording]) -> str:
    errors = defaultdict(list)
    for each in recordings:
        pair = [figure(states, each, "ate_m") for states in (follow(each), follow(each, **each.sensors))]
        errors[source_of(each) + " dist" * ("_dist_" in each.name)].append(pair)
    rows = [[source, *(f"{mean:.2f}" for mean in np.mean(pairs, axis=0))] for source, pairs in errors.items()]
    return markdown(["Source", "ATE alone (m)", "With the magnetometer"], rows)


def main() -> None:
    tables = {table.__name__: table for table in (wheels, barometer, magnetometer)}
    parser = corpus_parser(__doc__)
    parser.add_argument("--sensors", nargs="+", choices=tables, default=list(tables))
    args = parser.parse_args()
    for sensor in args.sensors:
        print(tables[sensor](with_sensor(args.corpus, args.split, sensor)), flush=True)


if __name__ == "__main__":
    main()
