"""What the commands may replace, and what they leave behind when they are stopped."""

import errno
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from rio_ros.cli import run_job
from rio_ros.cli.main import main
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.recording import Reference
from rio_ros.data.tracks import write_tum

SAMPLES, POSITION, _ = simulate_walk(14)
TRUTH = Reference(SAMPLES.time[::10], POSITION[::10])
RUN = "run day1/walk.npz --adaptation naive --out out"
EVAL = "eval day1/walk.npz --track truth.tum --out out"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_npz(Path("day1/walk.npz"), SAMPLES[:1200], TRUTH)
    write_npz(Path("day2/walk.npz"), SAMPLES, TRUTH)
    write_tum(Path("truth.tum"), TRUTH.time, TRUTH.position)


def rio(command):
    return main(command.split())


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused(command, capsys):
    before = everything()
    assert rio(command) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert everything() == before


def as_0_2_0_wrote(record):
    content = json.loads(Path(record).read_text())
    Path(record).write_text(json.dumps({key: value for key, value in content.items() if "digests" not in key}))
    Path("out/walk.png").unlink(missing_ok=True)
    for model in Path().glob("*.safetensors"):
        model.touch()


@pytest.mark.parametrize(
    ("command", "file"),
    [
        *((RUN, f"out/walk{suffix}") for suffix in (".csv", ".tum", ".png", ".settings.json")),
        (f"{RUN} --save-adapted mine.safetensors", "mine.safetensors"),
        *((EVAL, f"out/{name}") for name in ("report.html", "metrics.json", "references/walk.tum")),
        ("convert day1/walk.npz copy.npz", "copy.npz"),
    ],
)
def test_a_users_file_is_replaced_only_when_told_to(command, file, capsys):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("mine")
    assert_refused(command, capsys)
    assert rio(f"{command} --overwrite") == 0
    assert Path(file).read_bytes() != b"mine"


@pytest.mark.parametrize(
    "command",
    [f"{RUN} --save-adapted mine.safetensors", EVAL, "convert day1/walk.npz bag", "convert day1/walk.npz a.mcap"],
)
def test_a_command_can_be_repeated_but_not_on_another_input(command, capsys):
    assert rio(command) == 0
    shutil.copytree("day1", "moved")
    assert rio(command.replace("day1", "moved")) == 0
    assert_refused(command.replace("day1", "day2"), capsys)
    shutil.copy("day2/walk.npz", "day1")
    assert_refused(command, capsys)
    assert rio(f"{command} --overwrite") == 0


def test_a_result_that_the_user_has_edited_is_theirs(capsys):
    assert rio(RUN) == 0
    with Path("out/walk.csv").open("a") as file:
        file.write("# the stairs start here\n")
    assert_refused(RUN, capsys)


@pytest.mark.parametrize(
    ("command", "record"),
    [(f"{RUN} --save-adapted m.safetensors", "out/walk.settings.json"), (EVAL, "out/metrics.json")],
)
def test_a_folder_from_the_last_release_follows_the_same_rule(command, record, capsys):
    assert rio(command) == 0
    as_0_2_0_wrote(record)
    assert_refused(command.replace("day1", "day2"), capsys)
    assert rio(command) == 0


def test_the_last_releases_result_for_another_recording_at_the_same_path_is_kept(capsys):
    assert rio(RUN) == 0
    as_0_2_0_wrote("out/walk.settings.json")
    shutil.copy("day2/walk.npz", "day1")
    assert_refused(RUN, capsys)


def test_a_model_from_before_the_last_releases_run_is_kept(capsys):
    Path("m.safetensors").write_text("mine")
    assert rio(RUN) == 0
    as_0_2_0_wrote("out/walk.settings.json")
    os.utime("m.safetensors", (0, 0))
    assert_refused(f"{RUN} --save-adapted m.safetensors", capsys)


def test_results_may_lie_in_the_inputs_own_folder():
    assert rio("convert day1/walk.npz bag") == 0
    assert [rio(f"run bag --out bag --adaptation {mode}") for mode in ("off", "causal")] == [0, 0]


@pytest.mark.parametrize("command", ["convert day1/walk.npz day1", "convert day1/walk.npz day2"])
def test_not_even_overwrite_replaces_an_input_or_a_folder_of_other_files(command):
    before = everything()
    assert rio(f"{command} --overwrite") == 1
    assert everything() == before


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "not enough memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "not enough memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "out: No space left on device. Free"),
    ],
)
def test_running_out_after_the_track_is_written_leaves_nothing(error, message, monkeypatch, capsys):
    def fail(*_):
        raise error

    monkeypatch.setattr(run_job.TrackPicture, "save", fail)
    before = everything()
    assert rio(RUN) == 1
    assert message in capsys.readouterr().err
    assert everything() == before


@pytest.mark.parametrize("output", ["bag", "a.mcap", "a.npz"])
def test_a_write_that_the_disk_refuses_gives_the_remedy(output, capsys):
    before, limits = everything(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        status = rio(f"convert day2/walk.npz {output}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert "Free some disk space" in capsys.readouterr().err
    assert everything() == before


@pytest.mark.parametrize("inputs", [["a.npz"], ["a.npz", "b.npz"]])
def test_sigterm_leaves_no_draft_and_no_worker(inputs, tmp_path, pytestconfig):
    for name in inputs:
        gyro, accel = np.tile(SAMPLES.gyro, (200, 1)), np.tile(SAMPLES.accel, (200, 1))
        np.savez(name, time=np.arange(len(gyro)) / 200, gyro=gyro.astype("f4"), accel=accel.astype("f4"))
    Path("tmp").mkdir()
    before = set(everything())
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp"), "PYTHONPATH": str(pytestconfig.rootpath)}
    command = [sys.executable, "-m", "rio_ros", "run", *inputs, "--out", "out"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(name == "a.csv" for *_, names in os.walk(".") for name in names):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        errors = process.communicate(timeout=30)[1]  # waits for the workers too, which share the pipe
    assert (process.returncode, errors) == (143, "rio: stopped by SIGTERM. Unfinished results were not written.\n")
    assert {path for path in everything() if "torchinductor" not in path.name} == before
