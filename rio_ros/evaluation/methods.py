"""What gets scored: a model in one adaptation mode, or a track that something else made."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.settings import Settings
from rio_ros.core.states import STATE, joined
from rio_ros.data.read_options import SensorOptions
from rio_ros.data.readers import Stream, input_name, read_track
from rio_ros.data.readers.bags.files import find_parts
from rio_ros.data.recording import Recording, Reference
from rio_ros.data.tracks import longest_track, write_track, write_tum
from rio_ros.evaluation.outage import HELD_SPEED

if TYPE_CHECKING:
    from rio_ros.core.odometer import Odometer
    from rio_ros.core.online_learning import OnlineLearner

Teach = Callable[["Odometer", Recording], "OnlineLearner"]  # makes the reference teach an odometer


class ModelError(RioError):
    """A model that cannot be loaded, which spoils every input."""


@dataclass(frozen=True)
class ModelRun:
    label: str
    model: str
    adaptation: str
    sensors: SensorOptions
    teach: Teach | None = None

    def states(self, stream: Stream, reference: Reference, settings: Settings, folder: Path) -> tuple[Array, list[str]]:
        """The states of the longest track, and what there is to say. It is also written to `folder`.

        With GNSS they are those on the map.
        """
        from rio_ros.core.odometer import Odometer
        from rio_ros.data.model_files import load_model

        try:
            model = load_model(self.model)
        except RioError as error:
            raise ModelError(error) from error
        odometer = Odometer(model, replace(settings, adaptation=self.adaptation))
        notes = stream.give_sensors(odometer, self.sensors)
        teacher, parts = None, list[Array]()
        for samples in stream:
            if self.teach and not parts:  # it needs only the first stamp
                teacher = self.teach(odometer, Recording(stream.name, samples, reference))
            parts.append(odometer.push(samples))
        states = joined([*parts, odometer.finish()])
        write_track(folder, stream.name, states)
        if self.sensors.gnss:
            from rio_ros.data.map_track import NO_FIX, MapTrack

            placed = MapTrack(stream, odometer.report, "", 0.0, self.sensors.gnss, self.sensors.map_origin)
            if not len(states := placed.push(states)):
                raise RioError(f"{NO_FIX} Leave --gnss out for an input without it.")
            notes += placed.write(folder, stream.name, Path(*folder.parts[-2:]))
        remarks = notes + odometer.report.remarks() + (teacher.remarks() if teacher else [])
        return states[states["track"] == longest_track(states["track"])], remarks

    def outputs(self, name: str) -> list[str]:
        on_map = [".map.csv", ".map.tum", ".gpx"] if self.sensors.gnss else []
        return [name + suffix for suffix in (".csv", ".tum", *on_map)]


@dataclass(frozen=True)
class GivenTrack:
    label: str
    path: Path  # a track, or a folder of tracks named after their recordings
    topic: str | None

    def file_for(self, name: str) -> Path:
        named = (self.path / f"{name}{suffix}" for suffix in (".csv", ".tum", ".txt"))
        return next((path for path in named if path.is_file()), self.path)

    def states(self, stream: Stream, reference: Reference, settings: Settings, folder: Path) -> tuple[Array, list[str]]:
        """As `ModelRun.states`, with those fields of STATE that the track holds."""
        path = self.file_for(stream.name)
        if path.is_dir() and not find_parts(path):
            raise RioError(f"{path} holds no {stream.name}.csv or {stream.name}.tum. Add it, or leave this input out.")
        track = read_track(path, self.topic)
        columns = {
            name: value for name, value in vars(track).items() if name in (STATE.names or ()) and value is not None
        }
        states = np.empty(len(track.time), [(name, STATE[name]) for name in columns])
        for name, column in columns.items():
            states[name] = column
        write_tum(folder / f"{stream.name}.tum", track.time, track.position, track.orientation)
        return states, list(track.notes)

    def outputs(self, name: str) -> list[str]:
        return [f"{name}.tum"]

    def check(self, names: list[str]) -> None:
        if not self.path.exists():
            raise RioError(f"{self.path}: No such file or folder. Check --track.")
        if len(names) > 1 and all(self.file_for(name) == self.path for name in names):
            raise RioError(
                f"{self.path} is one track, but there are {len(names)} inputs. "
                f"Give --track a folder with a file for each, such as {names[0]}.tum."
            )


Method = ModelRun | GivenTrack


def methods_to_compare(
    models: list[str],
    modes: list[str],
    tracks: list[Path],
    track_topic: str | None,
    sensors: SensorOptions,
    teach: Teach | None = None,
) -> list[Method]:
    """Every model in every mode, untaught and taught, then the tracks, each under a label of its own."""
    runs = [ModelRun(f"{Path(model).stem}-{mode}", model, mode, sensors) for model in models for mode in modes]
    wanted: list[Method] = [
        *runs,
        *(replace(run, label=f"{run.label}-taught", teach=teach) for run in runs if teach),
    ]
    wanted += [GivenTrack(input_name(path), path, track_topic) for path in tracks]
    labelled: dict[str, Method] = {}
    for method in dict.fromkeys(wanted):
        labels = chain([method.label], (f"{method.label}-{number}" for number in count(2)))
        label = next(label for label in labels if label not in (*labelled, HELD_SPEED))
        labelled[label] = replace(method, label=label)
    return list(labelled.values())
