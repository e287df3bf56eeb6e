"""What `rio run` does with one input, in this process or in a worker."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tqdm import tqdm

from rio_ros import __version__
from rio_ros.cli.run_aids import Aids
from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.settings import Settings
from rio_ros.data.atomic import check_writable, staged
from rio_ros.data.readers import input_name, stream_recording
from rio_ros.data.readers.opening import InputError
from rio_ros.data.tracks import write_track

SETTINGS_SUFFIX = ".settings.json"
MAP_SUFFIX = ".map"


@dataclass(frozen=True)
class Outcome:
    line: str  # the summary or the refusal
    remarks: list[str]
    refused: bool = False


@dataclass(frozen=True)
class Job:
    out: Path
    model: str
    topic: str | None
    settings: Settings
    save_adapted: Path | None
    aids: Aids = field(default_factory=Aids)

    def run(self, path: Path, progress: bool = False) -> Outcome:
        """A bad input is an outcome. A bad model or a full disk would spoil every input, and is raised."""
        # With workers, the parent never needs torch.
        import torch

        from rio_ros.core.odometer import Odometer
        from rio_ros.data.model_files import load_model, save_model

        torch.set_num_threads(1)
        odometer = Odometer(load_model(self.model), self.settings)
        stream = stream_recording(path, topic=self.topic)
        name = stream.name
        in_map: list[Array] = []

        def states() -> Iterator[Array]:
            hidden = None if progress else True  # None: shown on a terminal only
            with tqdm(desc=name, unit=" samples", unit_scale=True, leave=False, disable=hidden) as bar:
                for samples in stream:
                    bar.total = stream.length
                    yield placed(odometer.push(samples))
                    bar.update(len(samples))
            yield placed(odometer.finish())

        def placed(states: Array) -> Array:
            if localizer:
                in_map.append(localizer.push(states))
            return states

        try:
            teacher = self.aids.teacher_for(odometer, path, self.topic)
            localizer = self.aids.localizer_for(odometer, path, self.topic)
            summary = write_track(self.out, name, states())
        except RioError as error:
            line = f"rio: {error}" if isinstance(error, InputError) else f"rio: {path}: {error}"
            return Outcome(line, [f"{name}: {remark}" for remark in stream.notes + odometer.report.remarks()], True)

        remarks = stream.notes + odometer.report.remarks() + (teacher.remarks() if teacher else [])
        if any(map(len, in_map)):
            write_track(self.out, name + MAP_SUFFIX, in_map)
            remarks.append(f"The track on the map is {self.out / name}{MAP_SUFFIX}.tum and .csv.")
        elif localizer:
            remarks.append("Warning: No fix could be used, so there is no map track. Stamp fixes on the IMU's clock.")
        if summary.tracks > 1:
            remarks.append(f"The CSV holds all {summary.tracks} tracks, and the TUM file the longest.")
        self._save_settings(path, remarks)
        if self.save_adapted:
            save_model(odometer.adapted_model(), self.save_adapted)
            remarks.append(f"Saved the adapted model as {self.save_adapted}.")
        line = f"{name}: {summary.path_m:.1f} m in {summary.duration_s:.1f} s -> {self.out / name}.tum and .csv"
        return Outcome(line, [f"{name}: {remark}" for remark in remarks])

    def _save_settings(self, path: Path, remarks: list[str]) -> None:
        used = {"rio": __version__, "input": str(path), "topic": self.topic, "model": self.model}
        used |= asdict(self.settings) | asdict(self.aids)
        with staged(self.out / f"{input_name(path)}{SETTINGS_SUFFIX}") as draft:
            draft.write_text(json.dumps(used | {"remarks": remarks}, indent=2) + "\n")


def check_outputs(job: Job, inputs: list[Path]) -> None:
    """Refuse, before any work, whatever would lose an input or a result."""
    if job.save_adapted and len(inputs) > 1:
        raise RioError("--save-adapted takes one input, since each input starts from the trained model.")
    if job.save_adapted and job.settings.adaptation == "off" and not job.aids.teaches:
        raise RioError("--save-adapted has nothing to save with --adaptation off. Choose another mode.")
    if job.out.exists() and not job.out.is_dir():
        raise RioError(f"{job.out} is a file. Give --out a folder.")
    if job.aids.files and len(inputs) > 1:
        raise RioError(f"{job.aids.files[0]} can belong to one input only. Run them one by one.")
    real_inputs = {path.resolve() for path in (*inputs, *job.aids.files)}
    if job.save_adapted and job.save_adapted.resolve() in real_inputs:
        raise RioError(f"--save-adapted would overwrite the input {job.save_adapted}. Choose another path.")
    if job.save_adapted:
        from rio_ros.data.model_files import check_destination

        check_destination(job.save_adapted)
        check_writable(job.save_adapted)

    named: dict[str, Path] = {}
    for path in inputs:
        name = input_name(path)
        if name in named:
            raise RioError(
                f"{named[name]} and {path} would both be written as {name}. "
                "Rename one, or run them with different --out folders."
            )
        named[name] = path
        ran_before = (job.out / f"{name}{SETTINGS_SUFFIX}").exists()
        for suffix in (".csv", ".tum", f"{MAP_SUFFIX}.csv", f"{MAP_SUFFIX}.tum", SETTINGS_SUFFIX):
            output = (job.out / f"{name}{suffix}").resolve()
            within_input = not ran_before and not real_inputs.isdisjoint(output.parents)
            if output.exists() and (output in real_inputs or within_input):
                raise RioError(f"The result would overwrite the input {output}. Choose another --out folder.")
