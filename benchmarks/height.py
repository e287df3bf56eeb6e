"""Height errors by source with the search for stairs and without, and its share of staircases laid over level walks."""

import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.corpus import corpus_parser, markdown, recordings, source_of
from benchmarks.flights import GRID_S, staircase
from rio_ros.core.arrays import STEP_S, Array, resampled
from rio_ros.core.height import Leveller
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.inference.uncertainty import Uncertainty
from rio_ros.core.model import Model
from rio_ros.core.preprocessing.hacf import Steps, align
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.core.spells import SPELL_S, Spell, Spells
from rio_ros.core.stairs import Stairs
from rio_ros.data.model_files import load_model
from rio_ros.data.recording import Recording

CHUNK = 2000  # steps
SETTLING_S = 10  # allowed after a staircase
WITH_STAIRS = "advio"


class Walk:
    """A recording's spells, and its height at the end of each."""

    def __init__(self, model: Model, samples: Samples) -> None:
        self.steps: Steps = align([Segment(samples, float(1 / np.median(np.diff(samples.time))), "track")])[0]
        ensemble, uncertainty, spells = Ensemble(model.network), Uncertainty(model.calibration, Report()), Spells()
        self.spells: list[Spell] = []
        for start in range(0, len(self.steps), CHUNK):
            chunk = self.steps[start : start + CHUNK]
            self.spells += spells.push(chunk, uncertainty.push(ensemble.push(chunk.tokens), chunk.at_rest))
        self.time = self.steps.time[0] - STEP_S + SPELL_S * np.arange(1, len(self.spells) + 1)
        started = time.process_time()
        self.height = self._levelled()
        self.cpu_s = time.process_time() - started
        with patch.object(Stairs, "observe"):
            self.plain_height = self._levelled()

    def _levelled(self) -> Array:
        false_climbs = [0.0, *map(Leveller().observe, self.spells)][:-1]
        return SPELL_S * np.cumsum(np.array([spell.climb for spell in self.spells]) - false_climbs)


def staircases(walk: Walk, random: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Times and climbs, wherever the walk keeps its gait for long enough."""
    start, standing = walk.time[0] + SETTLING_S, walk.time[[not spell.on_foot for spell in walk.spells]]
    while start < walk.time[-1]:
        climb = staircase(random)
        times = start + GRID_S * np.arange(len(climb))
        if times[-1] + SETTLING_S < walk.time[-1] and not any((standing > start) & (standing < times[-1] + SPELL_S)):
            yield times, climb
            start = times[-1] + random.uniform(15, 35)
        start += SPELL_S


def figures(model: Model, recording: Recording) -> dict[str, list[float]]:
    """Lists to be pooled by source."""
    samples, reference, found = recording.samples, recording.reference, defaultdict(list)
    assert reference
    walk = Walk(model, samples)
    x, y, z = resampled(walk.time, reference.time, reference.position).T
    if (path := np.hypot(np.diff(x), np.diff(y)).sum()) < 10:
        return {}
    found["cpu"], found["hours"] = [walk.cpu_s], [len(walk.time) * SPELL_S / 3600]
    for name, height in (("without", walk.plain_height), ("with", walk.height)):
        error = height - z - (height - z)[0]
        found[f"drift {name}"], found[f"rms {name}"] = [100 * abs(error[-1]) / path], [np.sqrt(np.mean(error**2))]
    flights = list(staircases(walk, np.random.default_rng(zlib.crc32(recording.name.encode()))))
    if not flights or source_of(recording) == WITH_STAIRS:
        return found
    lift = sum(np.interp(samples.time, times, np.gradient(climb, GRID_S), 0, 0) for times, climb in flights)
    up = Rotation.from_quat(walk.steps.orientation).inv().apply([0, 0, 1])
    added = lift[:, None] * resampled(samples.time, walk.steps.time, up)
    climber = Walk(model, replace(samples, accel=samples.accel + added))
    for times, climb in flights:
        found["rise"].append(abs(rise := climb.sum() * GRID_S))
        for name, height in (("without", climber.plain_height), ("with", climber.height)):
            foot, top = np.interp([times[0], times[-1] + SETTLING_S], climber.time, height)
            found[f"miss {name}"].append(abs(top - foot - rise))
    return found


def main() -> None:
    args = corpus_parser(__doc__).parse_args()
    model = load_model("pedestrian")
    pooled: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for recording in recordings(args.corpus / "pedestrian" / args.split):
        for name, values in figures(model, recording).items() if recording.reference else ():
            pooled[source_of(recording)][name] += values
    sources, rows = pooled.values(), []
    for name in ("without", "with"):
        shares = [f"{1 - sum(s[f'miss {name}']) / sum(s['rise']):.0%}" if s["rise"] else "" for s in sources]
        rows.append([f"Drift {name}, m per 100 m", *(f"{np.mean(s[f'drift {name}']):.2f}" for s in sources)])
        rows.append([f"RMS error {name}, m", *(f"{np.mean(s[f'rms {name}']):.2f}" for s in sources)])
        rows.append([f"Staircases shown {name}", *shares])
    print(markdown(["", *pooled], [*rows, ["Staircases", *(str(len(s["rise"])) for s in sources)]]))
    cpu_s, hours = (sum(sum(s[name]) for s in sources) for name in ("cpu", "hours"))
    print(f"Levelling and the search took {cpu_s / hours:.2f} s of CPU per hour.")


if __name__ == "__main__":
    main()
