"""The corpus as the experiments use it: CORPUS/<platform>/<split>/<source>-<name>.npz."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from rio_ros.core.model import Model
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.settings import Settings
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.model_files import load_model, save_model
from rio_ros.data.readers import read_recording
from rio_ros.data.recording import Recording
from rio_ros.evaluation.metrics import Figures, score
from rio_ros.learning.examples import Example, examples_from


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the folder that holds pedestrian/")
    parser.add_argument("--split", default="test")
    return parser


def recordings(folder: Path, pattern: str = "*") -> list[Recording]:
    if not (paths := sorted(folder.glob(f"{pattern}.npz"))):
        raise SystemExit(f"There is no {pattern}.npz in {folder}. Give the corpus's own folder.")
    return [read_recording(path, reference="auto") for path in paths]


@cache
def examples(folder: Path) -> list[Example]:
    return [run for recording in recordings(folder) for run in examples_from(recording, InputSettings(), "y")[0]]


def source_of(recording: Recording) -> str:
    return recording.name.partition("-")[0]


def shortened(recording: Recording, seconds: float) -> Recording:
    samples = recording.samples
    return replace(recording, samples=samples[samples.time < samples.time[0] + seconds])


def kept(path: Path, make: Callable[[], Model]) -> Model:
    """The model at `path`, trained only if it is not there yet, so that an interrupted run carries on."""
    if not path.exists():
        save_model(make(), path)
    return load_model(path)


def figures(model: Model, mode: str, recording: Recording) -> Figures:
    assert recording.reference
    states = replay(Odometer(model, Settings(adaptation=mode)), recording.samples)
    span = recording.samples.time[0], recording.samples.time[-1]
    return score(states, recording.reference, span) | {"updates": float(states["updates"][-1]), "steps": len(states)}


def by_source(model: Model, mode: str, walks: Iterable[Recording]) -> dict[str, Figures]:
    """Each source's mean figures, and under "mean" the mean of those."""
    rows = defaultdict(list)
    for recording in walks:
        rows[source_of(recording)].append(figures(model, mode, recording))
    means = {source: mean_of(each) for source, each in rows.items()}
    return means | {"mean": mean_of(list(means.values()))}


def mean_of(rows: list[Figures]) -> Figures:
    names = {name for row in rows for name in row}
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in names}


def markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)) + "\n"
