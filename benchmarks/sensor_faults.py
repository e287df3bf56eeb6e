"""How often validation names a broken sensor, with each fault put into real recordings, and how often it is wrong."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from rio_ros.core.errors import RioError
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples
from rio_ros.core.validation import validate_all
from rio_ros.core.validation.mirrored import inverted
from rio_ros.core.validation.sensors import NOTICES
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.readers import read_recording

GROUPS = {"pedestrian": "people", "foot": "feet", "car": "vehicles", "wheeled": "vehicles"}
PER_SOURCE, LONGEST_S = 3, 120


def stuck(samples: Samples, sensor: str, axes: list[int], dead: bool) -> tuple[str, float]:
    """The outcome of a fault from halfway on, and its delay in s."""
    half, values = len(samples) // 2, getattr(samples, sensor).copy()
    values[half:, axes] = 0 if dead else values[half, axes]
    try:
        segments = validate_all(replace(samples, **{sensor: values}), InputSettings(), Report())
    except RioError:
        return "refused", np.nan
    named = [segment for segment in segments if getattr(segment, f"{sensor}_broken")]
    if not (named and named[-1] is segments[-1]):
        return "missed", np.nan
    return "named", named[0].samples.time[0] - samples.time[half]


def mirrored(samples: Samples, axis: str) -> tuple[str, float]:
    report = Report()
    given = replace(samples, accel=-samples.accel) if axis == "accel" else inverted(samples, axis)
    try:
        segments = validate_all(given, InputSettings(), report)
    except RioError:
        return "refused", np.nan
    if "gyro_unit" in report.notices:
        return "wrong", np.nan
    if "mirrored_axis" not in report.notices:
        return "named" if NOTICES & set(report.notices) else "missed", np.nan
    right = f"invert_axis to {axis}." in report.notices["mirrored_axis"].message
    since = [segment.samples.time[0] for segment in segments if segment.begins and segment.gyro_broken]
    return ("corrected", max(since, default=samples.time[-1]) - samples.time[0]) if right else ("wrong", np.nan)


def outcomes(samples: Samples) -> Iterable[tuple[str, tuple[str, float]]]:
    for sensor in ("gyro", "accel"):
        yield f"{sensor} frozen", stuck(samples, sensor, [0, 1, 2], dead=False)
        yield f"{sensor} dead", stuck(samples, sensor, [0, 1, 2], dead=True)
        for axis, name in enumerate("xyz"):
            yield f"{sensor} axis stuck", stuck(samples, sensor, [axis], dead=False)
            yield f"{sensor} axis dead", stuck(samples, sensor, [axis], dead=True)
            yield f"{sensor} axis mirrored", mirrored(samples, f"{sensor}_{name}")
        yield f"{sensor} negated", mirrored(samples, sensor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="A folder of PLATFORM/SPLIT/SOURCE-NAME.npz files.")
    parser.add_argument("--split", default="test", help="The split that gets the faults.")
    args = parser.parse_args()
    results: dict[tuple[str, str], list[tuple[str, float]]] = defaultdict(list)
    used: Counter[str] = Counter()
    paths, alarms = sorted(args.corpus.glob("*/*/*.npz")), []
    for path in paths:
        samples, report, source = read_recording(path).samples, Report(), path.name.split("-")[0]
        validate_all(samples, InputSettings(), report)
        alarms += [f"{path.stem}: {kind}" for kind in NOTICES & set(report.notices)]
        if path.parent.name == args.split and path.parts[-3] in GROUPS and used[source] < PER_SOURCE:
            used[source] += 1
            for fault, outcome in outcomes(samples[samples.time < LONGEST_S]):
                results[fault, GROUPS[path.parts[-3]]].append(outcome)
    print(f"{len(alarms)} alarms on {len(paths)} sound recordings", *alarms, sep="\n")
    for (fault, group), found in sorted(results.items()):
        shares = ", ".join(f"{name} {count}" for name, count in sorted(Counter(name for name, _ in found).items()))
        delays = [delay for _, delay in found if np.isfinite(delay)] or [np.nan]
        print(f"{fault:<20} {group:<9} of {len(found):<3} {shares:<50} median delay {median(delays):.1f} s")


if __name__ == "__main__":
    main()
