"""`rio run` with a teacher or fixes, and `rio eval --teach-until`."""

import json
import subprocess
import sys

import numpy as np
import pytest
from taught_rig import rig

from rio_ros.cli.main import main
from rio_ros.data.bag_writer import write_bag
from rio_ros.data.model_files import load_model, shipped_models
from rio_ros.data.npz_writer import write_npz
from rio_ros.data.readers import read_track
from rio_ros.data.tracks import write_tum

RIG = rig(40)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_npz(tmp_path / "rig.npz", RIG.samples, RIG.reference)
    write_npz(tmp_path / "bare.npz", RIG.samples)


def test_run_learns_from_a_bags_topic_and_saves_the_model(tmp_path, capsys):
    write_bag(tmp_path / "bag", RIG.samples, RIG.reference)
    options = ["--teach-until", "24", "--adaptation", "off", "--save-adapted", "mine.safetensors"]
    assert main(["run", "bag", "--out", "out", *options]) == 0
    assert "Learned from" in capsys.readouterr().err
    assert 10 < load_model("mine.safetensors").history["taught_s"] < 24


def test_eval_scores_the_outage_with_and_without_teaching(tmp_path):
    assert main(["eval", "rig.npz", "--out", "out", "--teach-until", "30"]) == 0
    scores = json.loads((tmp_path / "out/metrics.json").read_text())["recordings"][0]["scores"]
    untaught, taught = scores["auto-causal"], scores["auto-causal-taught"]
    assert taught["vel_m_s"] < untaught["vel_m_s"]
    assert 12 < taught["path_m"] < 22


def test_fixes_give_a_map_track_and_leave_the_odom_track_alone(tmp_path, capsys):
    poses, every = RIG.reference, slice(40, None, 60)
    position = poses.position[every].copy()
    position[5] += 500
    write_tum(tmp_path / "fixes.tum", poses.time[every], position, poses.orientation[every])
    assert main(["run", "rig.npz", "--out", "fixed", "--fixes", "fixes.tum", "--fix-sigma", "0.1"]) == 0
    assert "fix was rejected" in capsys.readouterr().err
    assert main(["run", "rig.npz", "--out", "plain"]) == 0
    assert (tmp_path / "fixed/rig.csv").read_bytes() == (tmp_path / "plain/rig.csv").read_bytes()
    placed = read_track(tmp_path / "fixed/rig.map.csv")
    truth = poses.position[poses.time.searchsorted(placed.time).clip(max=len(poses.time) - 1)]
    assert np.linalg.norm(placed.position - truth, axis=1).mean() < 1.5


def test_one_fix_is_enough(tmp_path):
    (tmp_path / "fix.tum").write_text("1 100 200 0 0 0 0 1\n")
    assert main(["run", "rig.npz", "--out", "out", "--fixes", "fix.tum"]) == 0
    np.testing.assert_allclose(read_track(tmp_path / "out/rig.map.tum").position[0], [100, 200, 0], atol=0.1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "bare.npz", "--teach-until", "9"], "no reference to learn from"),
        (["run", "rig.npz", "--teacher", "/lidar/odom"], "no reference or file called /lidar/odom"),
        (["run", "rig.npz", "--fixes", "missing.tum"], "missing.tum"),
        (["run", "rig.npz", "--teach-until", "-1"], "teach_until cannot be"),
        (["run", "rig.npz", "--save-adapted", str(shipped_models()["pedestrian"])], "shipped model"),
        (["eval", "rig.npz", "--teach-until", "300"], "nothing to score"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing(arguments, cause, tmp_path, capsys):
    assert main([*arguments, "--out", "out"]) != 0
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*"))


def test_without_a_teacher_the_training_code_is_not_imported():
    command = [sys.executable, "-X", "importtime", "-m", "rio_ros", "run", "bare.npz", "--out", "out"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "rio_ros.core.odometer" in imports
    assert "rio_ros.learning.teaching" not in imports
