"""Error at the end of 30 s holes in 1 Hz GNSS on cars, beside holding the last speed and course."""

import numpy as np
import pymap3d

from benchmarks.corpus import corpus_parser, recordings, source_of
from rio_ros import Odometer
from rio_ros.core.arrays import CHI2_95, Array, resampled
from rio_ros.core.fixes import GnssLocalizer
from rio_ros.core.odometer import replay
from rio_ros.core.report import Report
from rio_ros.data.recording import Reference

ORIGIN = (49.0, 8.4, 110.0)
HOLE_S, FIRST_HOLE_S, EVERY_S = 30, 30, 10
STATED_SIGMA = 1.5  # m


def errors(states: Array, reference: Reference, noise: float = 0.0) -> Array:
    """A row for each hole, each in a run of its own: our error, the held course's, and 1 if ours is in its ellipse."""
    time = np.arange(max(reference.time[0], states["time"][0]), min(reference.time[-1], states["time"][-1]))
    truth = resampled(time, reference.time, reference.position)
    fixes = truth + np.random.default_rng(0).normal(0, noise, truth.shape)
    places, rows = np.column_stack(pymap3d.enu2geodetic(*fixes.T, *ORIGIN)), []
    for last in range(FIRST_HOLE_S, len(time) - HOLE_S, EVERY_S):
        localizer, end = GnssLocalizer(Report(), ORIGIN), last + HOLE_S
        for index in range(max(0, last - 120), last + 1):
            localizer.gnss(time[index], *places[index], (STATED_SIGMA**2 + noise**2) * np.eye(3))
        state = localizer.push(states[(states["time"] > time[last] - 121) & (states["time"] <= time[end])])[-1]
        error = (state["position"] + state["velocity"] * (time[end] - state["time"]) - truth[end])[:2]
        held = (fixes[last] + HOLE_S * (fixes[last] - fixes[last - 1]) - truth[end])[:2]
        inside = error @ np.linalg.solve(state["position_covariance"][:2, :2], error) < CHI2_95
        rows.append((np.linalg.norm(error), np.linalg.norm(held), inside))
    return np.reshape(rows, (-1, 3))


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--noise", type=float, default=0.0, help="m of white noise to add to each fix")
    args = parser.parse_args()
    found: dict[str, list[Array]] = {}
    for recording in recordings(args.corpus / "car" / args.split):
        assert recording.reference
        states = replay(Odometer(), recording.samples)
        found.setdefault(source_of(recording), []).append(errors(states, recording.reference, args.noise))
    print(f"{'':<10}{'holes':>6}{'ours m':>8}{'held m':>8}{'ratio':>7}{'in 95 %':>9}")
    for source, parts in found.items():
        if len(rows := np.concatenate(parts)):
            ours, held, inside = rows.mean(axis=0)
            print(f"{source:<10}{len(rows):6}{ours:8.1f}{held:8.1f}{ours / held:7.2f}{100 * inside:9.0f}")


if __name__ == "__main__":
    main()
