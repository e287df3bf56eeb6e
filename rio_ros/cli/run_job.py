"""What `rio run` does with one input, in this process or in a worker."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rio_ros.cli.run_aids import Aids
from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.settings import Settings
from rio_ros.data.readers import stream_recording
from rio_ros.data.readers.opening import InputError
from rio_ros.data.tracks import write_track
from rio_ros.evaluation.track_picture import TrackPicture


@dataclass(frozen=True)
class Outcome:
    line: str  # the summary or the refusal
    remarks: list[str]
    refused: bool = False


@dataclass(frozen=True)
class Job:
    out: Path
    model: str
    reading: dict[str, Any]
    settings: Settings
    aids: Aids
    plot: bool
    save_adapted: Path | None

    @property
    def details(self) -> dict[str, Any]:
        return {"model": self.model} | self.reading | asdict(self.settings) | asdict(self.aids)

    def run(self, path: Path, drafts: Path, model_draft: Path | None, progress: bool) -> Outcome:
        """Write in `drafts`, which stands in for `out`.

        A bad input is an outcome. A bad model or a full disk would spoil every input, and is raised.
        """
        # The parent of workers never needs these.
        from rio_ros.core.odometer import Odometer
        from rio_ros.data.model_files import load_model, save_model

        odometer = Odometer(load_model(self.model), self.settings)
        stream = stream_recording(path, **self.reading)
        name, picture = stream.name, TrackPicture()

        def states() -> Iterator[Array]:
            hidden = None if progress else True  # None: shown on a terminal only
            with tqdm(desc=name, unit=" samples", unit_scale=True, leave=False, disable=hidden) as bar:
                for samples in stream:
                    bar.total = stream.length
                    yield observed(odometer.push(samples))
                    bar.update(len(samples))
            yield observed(odometer.finish())

        def observed(states: Array) -> Array:
            if map_track:
                map_track.push(states)
            if self.plot:
                picture.add(states)
            return states

        try:
            sensor_notes = stream.give_sensors(odometer, self.aids)
            teacher = self.aids.teacher_for(odometer, path, self.reading)
            map_track = self.aids.map_track(stream, odometer)
            summary = write_track(drafts, name, states())
        except RioError as error:
            line = f"rio: {error}" if isinstance(error, InputError) else f"rio: {path}: {error}"
            return Outcome(line, stream.notes + odometer.report.remarks(), refused=True)

        remarks = stream.notes + sensor_notes + odometer.report.remarks() + (teacher.remarks() if teacher else [])
        if map_track:
            remarks += map_track.write(drafts, name, self.out)
        if summary.tracks > 1:
            remarks.append(f"The CSV holds all {summary.tracks} tracks, and the TUM file the longest.")
        if model_draft:
            save_model(odometer.adapted_model(), model_draft)
            remarks.append(f"Saved the adapted model as {self.save_adapted}.")
        title = f"{name}: {summary.path_m:.1f} m in {summary.duration_s:.1f} s"
        if self.plot:
            picture.save(drafts / f"{name}.png", title)
        return Outcome(f"{title} -> {self.out / name}.tum{', .csv and .png' if self.plot else ' and .csv'}", remarks)
