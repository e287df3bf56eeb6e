"""The files that `rio run` writes for each input, and what it may replace."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rio_ros.cli.run_job import Job
from rio_ros.core.errors import RioError
from rio_ros.data.atomic import check_writable
from rio_ros.data.readers import input_names
from rio_ros.data.results import Results, check_replaceable, read_record, was_input
from rio_ros.data.tracks import is_track_file

SETTINGS_SUFFIX = ".settings.json"
SAME_END_S = 2.0  # releases end the same recording's track within this
SAME_RUN_S = 2.0  # 0.2.0 saved the model right after the settings


def plan_results(job: Job, inputs: Sequence[Path], drafts: Path, overwrite: bool) -> list[Results]:
    """Refuse, before any work, whatever would lose an input or a result."""
    if job.save_adapted and len(inputs) > 1:
        raise RioError("--save-adapted takes one input, since each input starts from the trained model.")
    if job.save_adapted and job.settings.adaptation == "off" and not job.aids.teaches:
        raise RioError("--save-adapted has nothing to save with --adaptation off. Choose another mode.")
    if job.aids.files and len(inputs) > 1:
        raise RioError(f"{job.aids.files[0]} can belong to one input only. Run them one by one.")

    suffixes = [".csv", ".tum", *[".png"] * job.plot]
    suffixes += [".map.csv", ".map.tum", ".gpx"] if job.aids.fixes or job.aids.gnss else []
    models = [job.save_adapted] if job.save_adapted else []
    for model in models:
        from rio_ros.data.model_files import check_destination

        check_replaceable(models, inputs)
        check_destination(model)
        check_writable(model)
    read = [*job.aids.files, *(path for path in inputs if path.resolve().parent == job.out.resolve())]
    planned = []
    for path, name in zip(inputs, input_names(inputs), strict=True):
        record = job.out / f"{name}{SETTINGS_SUFFIX}"
        targets = [*(job.out / f"{name}{suffix}" for suffix in suffixes), *models]
        is_own = partial(_is_result_without_digest, job, record, path, drafts)
        planned.append(Results(record, targets, [path], overwrite=overwrite, is_own=is_own, protected=read))
    return planned


def _is_result_without_digest(job: Job, record: Path, source: Path, drafts: Path, path: Path) -> bool:
    """0.2.0 recorded only the input's path as it was typed. So the new track, once there, must end with the old."""
    earlier = read_record(record)
    if not was_input(earlier.get("input", ""), source):
        return False
    if path == job.save_adapted:
        return 0 <= path.stat().st_mtime - record.stat().st_mtime < SAME_RUN_S
    if path == record:
        return True
    if path.suffix == ".png" or not is_track_file(path):
        return False
    draft = drafts / path.name
    return path.suffix != ".csv" or not draft.exists() or abs(_last_stamp(path) - _last_stamp(draft)) < SAME_END_S


def _last_stamp(csv: Path) -> float:
    with csv.open("rb") as rows:
        try:
            return float(deque(rows, maxlen=1)[0].split(b",")[0])
        except ValueError:
            return float("nan")
