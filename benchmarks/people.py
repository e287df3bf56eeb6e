"""A model's accuracy for each way of carrying, beside a step counter, and on a device that is only circled."""

from collections import defaultdict
from fnmatch import fnmatch

import numpy as np
from scipy.signal import butter, find_peaks, sosfiltfilt
from scipy.spatial.transform import Rotation

from benchmarks.corpus import corpus_parser, figures, markdown, mean_of, recordings, source_of
from rio_ros.core.model import Model
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.rotations import planar
from rio_ros.core.simulation import eased, sense
from rio_ros.data.model_files import load_model
from rio_ros.data.recording import Recording
from rio_ros.evaluation.metrics import Figures

# The first pattern that fits a recording's name gives its row.
WAYS = {
    "advio-*": "Phone on a handheld rig",
    "kipd-*": "Phone",
    "oxiod-*": "Phone in the hand, a pocket or a bag",
    "ridi-*": "Phone on the body or in the hand",
    "tumvi-*": "Camera rig, waved while strolling",
    "tyrex-*_texting": "Phone held to text",
    "tyrex-*_phoning": "Phone at the ear",
    "tyrex-*_ar": "Phone held up as a camera",
    "tyrex-*running*": "Running, phone in the hand or a pocket",
    "tyrex-*pocket": "Phone in a trouser pocket",
    "tyrex-*_swinging": "Phone swung, in a small room",
    "bosung-*swing*": "Phone swung, outdoors",
    "bosung-*": "Phone held, outdoors",
    "amsterdam-*_walk_*": "Phone in a pocket, outdoors",
    "amsterdam-*": "Running, phone in a pocket, outdoors",
    "mall-*": "Phone held flat",
    "ipin-*": "Phone held, with stops and stairs",
    "rocip-w*": "On the head",
    "rocip-*": "Running, on the head",
    "broad-*": "Waved by someone standing",
}
FIVE = ("advio", "kipd", "oxiod", "ridi", "tumvi")
COLUMNS = {
    "vel_m_s": ("Velocity error, m/s", 3),
    "ate_m": ("ATE, m", 2),
    "drift_pct": ("Distance error, %", 1),
    "counter_pct": ("Step counter's, %", 1),
    "vel_in_95": ("Inside the 95 % ellipse, %", 0),
}
STEP_M, GRID_HZ = 0.7, 50
LEAST_PEAK, SHORTEST_STEP_S = 0.5, 0.3  # m/s², s


def step_counter_error(recording: Recording) -> float:
    """The distance error in per cent, when each peak of the acceleration's size counts for one step."""
    samples, reference = recording.samples, recording.reference
    assert reference
    time = np.arange(max(samples.time[0], reference.time[0]), min(samples.time[-1], reference.time[-1]), 1 / GRID_HZ)
    size = np.interp(time, samples.time, np.linalg.norm(samples.accel, axis=1))
    bounce = sosfiltfilt(butter(2, (0.7, 3), "band", fs=GRID_HZ, output="sos"), size)
    steps = len(find_peaks(bounce, height=LEAST_PEAK, distance=SHORTEST_STEP_S * GRID_HZ)[0])
    path_m = np.abs(np.diff(np.interp(time[::GRID_HZ], reference.time, planar(reference.position)))).sum()
    return float(100 * abs(steps * STEP_M / path_m - 1))


def circling_m(model: Model, plane: tuple[int, int]) -> float:
    """The farthest that the track gets in two minutes of 2 cm circles at 1.8 Hz."""
    time, frequency = np.arange(120 * 200) / 200, 2 * np.pi * 1.8
    position = np.zeros((len(time), 3))
    position[:, plane] = 0.02 * eased(time - 2)[:, None] * np.sin(frequency * time[:, None] + [0, np.pi / 2])
    velocity = np.gradient(position, time, axis=0)
    samples = sense(time, velocity, Rotation.identity(len(time)), np.random.default_rng(0))
    return float(np.abs(planar(replay(Odometer(model), samples)["position"])).max())


def cells(row: Figures) -> list[str]:
    return [f"{row[name]:.{digits}f}" if name in row else "" for name, (_, digits) in COLUMNS.items()]


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--model", default="pedestrian")
    parser.add_argument("--adaptation", default="causal")
    args = parser.parse_args()
    model, rows = load_model(args.model), defaultdict(list)
    for recording in recordings(args.corpus / "pedestrian" / args.split):
        pattern = next(pattern for pattern in WAYS if fnmatch(recording.name, pattern))
        scores = figures(model, args.adaptation, recording) | {"counter_pct": step_counter_error(recording)}
        rows[pattern, source_of(recording)].append(scores)
    means = {key: mean_of(rows[key]) for key in sorted(rows, key=lambda key: list(WAYS).index(key[0]))}
    table = [
        [WAYS[pattern], source if source in model.history["training"] else f"**{source}, never seen**", *cells(row)]
        for (pattern, source), row in means.items()
    ]
    five = mean_of([row for (_, source), row in means.items() if source in FIVE])
    header = ["Way of carrying", "Source", *(title for title, _ in COLUMNS.values())]
    print(markdown(header, [*table, ["Mean", ", ".join(FIVE), *cells(five)]]))
    upright, level = circling_m(model, (0, 2)), circling_m(model, (0, 1))
    print(f"Circling the device for two minutes: {upright:.1f} m with upright circles, {level:.1f} m with level ones.")


if __name__ == "__main__":
    main()
