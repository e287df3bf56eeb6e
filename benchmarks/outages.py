"""How far off a vehicle ends 60 s after its other odometry fails, beside holding the last speed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.corpus import corpus_parser, markdown, recordings, source_of
from rio_ros import Odometer
from rio_ros.core.arrays import Array
from rio_ros.core.odometer import replay
from rio_ros.core.rotations import planar
from rio_ros.data.recording import Recording
from rio_ros.learning.teaching.offline import teach

EVERY_S, LONGEST_TEACHING_S, OUTAGE_S = 45, 300, 60
FIT_S, RATE = 20, 10  # the yaw is fitted on so long before the failure, at so many Hz
LEAST_M = 2  # travelled before and after it


def end_error(track: Array, true: Array) -> float:
    failure = FIT_S * RATE
    ours, theirs = (each[RATE:failure] - each[: failure - RATE] for each in (track, true))
    turn = np.exp(1j * np.angle(np.vdot(ours, theirs)))
    return float(abs((track[-1] - track[failure]) * turn - (true[-1] - true[failure])))


def outages(recording: Recording) -> Iterator[tuple[float, float, float]]:
    """Each outage's length, our error and that of the last second's speed along the gyro's heading, in m."""
    samples, reference = recording.samples, recording.reference
    assert reference
    up = samples.accel.mean(axis=0)
    heading = np.cumsum(samples.gyro @ up / np.linalg.norm(up) * np.gradient(samples.time))
    last = min(samples.time[-1], reference.time[-1]) - OUTAGE_S - 0.5
    for failure in np.arange(max(0, reference.time[0]) + EVERY_S, last, EVERY_S):
        times = failure + np.arange(-FIT_S * RATE, OUTAGE_S * RATE + 1) / RATE
        true = np.interp(times, reference.time, planar(reference.position))
        seconds, steps = np.abs(np.diff(true[::RATE])), np.abs(np.diff(true))
        if min(seconds[:FIT_S].sum(), seconds[FIT_S:].sum()) <= LEAST_M:
            continue
        steps[FIT_S * RATE :] = steps[(FIT_S - 1) * RATE : FIT_S * RATE].mean()
        held = np.r_[0, np.cumsum(steps * np.exp(1j * np.interp(times[1:], samples.time, heading)))]
        part = samples[(samples.time > failure - LONGEST_TEACHING_S) & (samples.time < times[-1] + 0.5)]
        odometer = Odometer()
        teach(odometer, replace(recording, samples=part, reference=reference[reference.time <= failure]))
        states = replay(odometer, part)
        ours = np.interp(times, states["time"], planar(states["position"]))
        yield seconds[FIT_S:].sum(), end_error(ours, true), end_error(held, true)


def main() -> None:
    args, found = corpus_parser(__doc__).parse_args(), defaultdict(list)
    for platform in ("car", "wheeled"):
        for recording in recordings(args.corpus / platform / args.split):
            found[source_of(recording)] += outages(recording)
    means = {source: np.mean(each, axis=0) for source, each in found.items() if each}
    header = ["Source", "Outages", "Travelled, m", "Error, m", "Last speed held, m", "Ratio"]
    rows = [[s, str(len(found[s])), *(f"{x:.1f}" for x in m), f"{m[1] / m[2]:.2f}"] for s, m in means.items()]
    print(markdown(header, rows))
    print(f"Geometric mean of the ratios: {np.exp(np.mean([np.log(m[1] / m[2]) for m in means.values()])):.2f}")


if __name__ == "__main__":
    main()
