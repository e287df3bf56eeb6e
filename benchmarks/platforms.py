"""Vehicles, feet and other rigs with default settings and the IMU alone."""

from collections import Counter, defaultdict

from benchmarks.corpus import corpus_parser, markdown, mean_of, recordings, source_of
from rio_ros import Odometer
from rio_ros.core.odometer import replay
from rio_ros.evaluation.metrics import score

COLUMNS = {
    "vel_m_s": "Velocity error, m/s",
    "ate_m": "ATE, m",
    "drift_pct": "Distance error, %",
    "vel_in_95": "Velocity inside its ellipse, %",
    "pos_in_95": "Position inside, %",
}


def main() -> None:
    args = corpus_parser(__doc__).parse_args()
    figures, platforms = defaultdict(list), defaultdict(Counter)
    for kind in ("car", "wheeled", "foot", "legged", "drone"):
        for recording in recordings(args.corpus / kind / args.split):
            assert recording.reference
            states, source = replay(Odometer(), recording.samples), source_of(recording)
            figures[source].append(score(states, recording.reference, tuple(recording.samples.time[[0, -1]])))
            platforms[source].update(states["platform"][states["platform"] != ""].tolist())
    rows = []
    for source, each in figures.items():
        mean, counts = mean_of(each), platforms[source]
        taken = ", ".join(f"{name} {100 * count / counts.total():.0f} %" for name, count in counts.most_common())
        rows.append([source, taken, *(f"{mean[name]:.3g}" if name in mean else "" for name in COLUMNS)])
    print(markdown(["Source", "Taken for", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main()
