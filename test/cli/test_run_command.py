import json
import os
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from rio_ros.cli.main import main
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.samples import Samples
from rio_ros.data.bag_writer import write_bag
from rio_ros.data.model_files import load_model
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.readers import read_track
from rio_ros.evaluation.track_picture import LINE

COLUMNS = "time,x,y,z,vx,vy,vz,var_x,cov_xy,var_y,var_z,var_vx,cov_vxy,var_vy,var_vz"


@pytest.fixture
def clip(walk, tmp_path, monkeypatch):
    """12 s of the walk, also as walk.npz in the working folder, on a machine with one core."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    clip = replace(walk, time=walk.time + 1_600_000_000)[:2400]
    write_npz(tmp_path / "walk.npz", clip)
    return clip


def save_csv(path, samples):
    rows = np.column_stack([samples.time, samples.gyro, samples.accel])
    np.savetxt(path, rows, "%.6f", ",", header="time,gx,gy,gz,ax,ay,az", comments="")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_every_container_gives_the_odometers_track(clip, model, tmp_path):
    for name in ("folder", "bare.mcap"):
        write_bag(tmp_path / name, clip)
    save_csv("table.csv", clip)
    assert main(["run", "walk.npz", "folder", "bare.mcap", "table.csv", "--out", "out", "--model", "pedestrian"]) == 0
    states = replay(Odometer(model), clip)
    assert np.linalg.norm(states["position"][-1]) > 2
    for name in ("walk", "folder", "bare", "table"):
        assert (tmp_path / f"out/{name}.csv").read_text().startswith(COLUMNS)
        for suffix in ("csv", "tum"):
            track = read_track(f"out/{name}.{suffix}")
            np.testing.assert_allclose(track.time, states["time"], rtol=0, atol=2e-6)
            np.testing.assert_allclose(track.position, states["position"], atol=0.01)


def test_corrections_are_said_once_and_saved_with_the_settings(clip, tmp_path, capsys):
    write_npz(tmp_path / "g.npz", replace(clip, accel=clip.accel / 9.80665))
    assert main(["run", "g.npz", "--out", "out", "--adaptation", "off"]) == 0
    printed, saved = capsys.readouterr(), json.loads((tmp_path / "out/g.settings.json").read_text())
    assert (saved["adaptation"], saved["model"]) == ("off", "auto")
    assert printed.err.splitlines() == [f"g: {remark}" for remark in saved["remarks"]]
    assert printed.err.count("in g") == len(printed.out.splitlines()) == 1


def test_a_recording_that_loops_says_what_the_tum_file_holds(clip, tmp_path, capsys):
    write_npz(tmp_path / "loop.npz", Samples.join([clip[:1000], clip]))
    assert main(["run", "loop.npz", "--out", "out"]) == 0
    assert "all 2 tracks" in capsys.readouterr().err
    assert np.ptp(np.loadtxt("out/loop.tum")[:, 0]) > 11


@pytest.mark.parametrize("cores", [1, 2])
def test_bad_inputs_do_not_stop_the_others(clip, tmp_path, capsys, monkeypatch, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    write_npz(tmp_path / "slow.npz", clip[::20])
    assert main(["run", "missing.bag", "slow.npz", "walk.npz", "--out", "out"]) == 1
    errors = capsys.readouterr().err
    assert "missing.bag: No such file" in errors
    assert "slow.npz: The sample rate" in errors
    assert names(tmp_path / "out") == ["walk.csv", "walk.png", "walk.settings.json", "walk.tum"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("walk.npz elsewhere/walk.bag --out out", "both be written as walk"),
        ("imu.csv --out .", "overwrite the input"),
        ("walk.npz --out imu.csv", "is a file"),
        ("walk.npz imu.csv --out out --save-adapted m.safetensors", "one input"),
        ("walk.npz --out out --save-adapted walk.npz", "overwrite the input"),
        ("walk.npz imu.csv --out out --model imu.csv", "imu.csv"),
    ],
)
def test_refusals_before_any_work_change_nothing(clip, tmp_path, capsys, arguments, cause):
    save_csv("imu.csv", clip)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["run", *arguments.split()]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_current_folder_is_named_after_itself_and_its_files_are_kept(clip, tmp_path, monkeypatch):
    (tmp_path / "stairs").mkdir()
    monkeypatch.chdir(tmp_path / "stairs")
    save_csv("stairs.csv", clip)
    assert main(["run", ".", "--out", "."]) == 1
    assert main(["run", ".", "--out", "../out"]) == 0
    assert "stairs.tum" in names(tmp_path / "out")


def test_the_picture_shows_the_track_unless_told_not_to(clip, tmp_path):
    assert main(["run", "walk.npz", "--out", "out"]) == 0
    rows, columns = np.nonzero(np.abs(imread("out/walk.png") - to_rgb(LINE)).max(axis=2) < 0.01)
    assert max(np.ptp(rows), np.ptp(columns)) > 150
    assert main(["run", "walk.npz", "--out", "bare", "--no-plot"]) == 0
    assert names(tmp_path / "bare") == ["walk.csv", "walk.settings.json", "walk.tum"]


def test_the_adapted_model_is_saved(clip, walk, model, tmp_path):
    write_npz(tmp_path / "walk.npz", walk[:5000])
    arguments = ["run", "walk.npz", "--out", "out", "--adaptation", "naive", "--save-adapted", "mine.safetensors"]
    assert main(arguments) == 0
    trained, adapted = (replay(Odometer(which), clip[:1200]) for which in (model, load_model("mine.safetensors")))
    assert 0 < np.abs(trained["velocity"] - adapted["velocity"]).max() < 1
