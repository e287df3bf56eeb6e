"""Mean ATE by source with the heading corrected, beside the same velocities summed in the attitude filter's frame."""

import time
import zlib
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.corpus import corpus_parser, recordings, source_of
from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.inference.uncertainty import Uncertainty
from rio_ros.core.integration import Integrator
from rio_ros.core.model import Model
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.report import Report
from rio_ros.core.samples import Samples, Segment
from rio_ros.data.model_files import load_model
from rio_ros.evaluation.metrics import score

CHUNK = 2000  # steps


def tracks(model: Model, samples: Samples) -> tuple[Array, Array, float]:
    """The plain states, the corrected ones, and the CPU seconds that the correction took."""
    segment = Segment(samples, float(1 / np.median(np.diff(samples.time))), "track")
    ensemble, uncertainty = Ensemble(model.network), Uncertainty(model.calibration, Report())
    integrator, steps, parts, velocities, cpu_s = Integrator(Report()), align([segment])[0], [], [], 0.0
    for start in range(0, len(steps), CHUNK):
        chunk = steps[start : start + CHUNK]
        estimates = uncertainty.push(ensemble.push(chunk.tokens), chunk.at_rest)
        started = time.process_time()
        parts.append(integrator.push(segment, chunk, estimates))
        cpu_s += time.process_time() - started
        velocities.append(estimates.velocity)
    plain = np.concatenate(parts)
    plain["position"] = STEP_S * np.concatenate(velocities).cumsum(axis=0)
    return plain, np.concatenate(parts), cpu_s


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--bias", type=float, default=0, help="add a random gyro bias of this sigma per axis, in deg/s")
    args = parser.parse_args()
    model, errors, cpu_s, hours = load_model("pedestrian"), defaultdict(list), 0.0, 0.0
    for recording in recordings(args.corpus / "pedestrian" / args.split):
        if reference := recording.reference:
            bias = np.random.default_rng(zlib.crc32(recording.name.encode())).normal(0, np.radians(args.bias), 3)
            *pair, seconds = tracks(model, replace(recording.samples, gyro=recording.samples.gyro + bias))
            errors[source_of(recording)].append([score(states, reference)["ate_m"] for states in pair])
            cpu_s, hours = cpu_s + seconds, hours + len(pair[0]) * STEP_S / 3600
    print(f"{'ATE, m':<8}{'plain':>8}{'ours':>8}")
    for source, pairs in errors.items():
        print(f"{source:<8}" + "".join(f"{error:8.2f}" for error in np.mean(pairs, axis=0)))
    print(f"The correction and covariance took {cpu_s / hours:.2f} s of CPU per hour.")


if __name__ == "__main__":
    main()
