import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from rigs import drive, saved

from rio_ros.cli.main import main
from rio_ros.core import backbones
from rio_ros.core.arrays import CHI2_95
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.inference.uncertainty import Uncertainty
from rio_ros.core.report import Report
from rio_ros.core.rotations import planar
from rio_ros.core.validation.settings import InputSettings
from rio_ros.data.model_files import load_model
from rio_ros.learning import fitting
from rio_ros.learning.batches import Batches
from rio_ros.learning.calibration import errors_per_second
from rio_ros.learning.cluster import Cluster
from rio_ros.learning.config import TrainingConfig
from rio_ros.learning.examples import examples_from
from rio_ros.learning.objective import objective

TINY = ["--members", "1", "--width", "8", "--clips", "2"]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return str(saved(drive(100, name="<b>drive"), tmp_path_factory.mktemp("drive")))


def weights(path):
    return load_model(path).network.state_dict()


def test_a_vehicle_model_is_refined_for_one_rig(bag, tmp_path, capsys):
    out = tmp_path / "rig.safetensors"
    assert main(["train", bag, "--from", "vehicle", "--out", str(out), "--steps", "200"]) == 0
    errors = load_model(out).history["errors"]
    assert errors["this model"] < errors["the starting model"]
    assert main(["train", bag, "--from", "auto", "--out", str(tmp_path / "other.safetensors")]) == 1
    assert "--from pedestrian, vehicle" in capsys.readouterr().err


def test_one_command_learns_a_robot(bag, tmp_path, capsys):
    assert main(["train", bag, "--out", str(tmp_path / "robot.safetensors"), *TINY, "--steps", "150"]) == 0
    model = load_model(tmp_path / "robot.safetensors")
    errors = model.history["errors"]
    assert errors["this model"] < errors["a constant forward speed"] / 2
    assert model.network.rigid and not model.policy.learns_course
    assert 0 < model.calibration.variance_scale != 1 and 2 < model.calibration.top_speed < 4
    assert "rigidly" in capsys.readouterr().out
    card = (tmp_path / "robot.card.md").read_text()
    assert r"| \<b\>drive | training | 1.3 |" in card and "Only 1 minutes" in card
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "robot.card.md",
        "robot.safetensors",
        "robot.training.json",
    ]


def test_a_useless_result_says_so(bag, tmp_path, capsys):
    main(["train", bag, "--out", str(tmp_path / "m.safetensors"), "--from", "pedestrian", "--minutes", "1e-9"])
    said = capsys.readouterr().out
    assert "no better than a constant forward speed" in said and "for the starting model" in said
    assert load_model(tmp_path / "m.safetensors").history["recipe"]["steps"] == 1


@pytest.mark.parametrize("command", [["train", "--out"], ["run", "--out", "tracks", "--save-adapted"]])
def test_a_model_that_could_not_be_saved_is_refused_before_any_input_is_read(command, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main([*command, str(tmp_path / "file/models/m.safetensors"), str(tmp_path / "absent.npz")]) == 1
    assert "nothing can be written in it" in capsys.readouterr().err


def test_a_killed_training_resumes_and_spares_the_old_model(bag, tmp_path, monkeypatch, capsys):
    command = ["train", bag, *TINY, "--steps", "12", "--out"]
    main([*command, str(tmp_path / "whole.safetensors")])
    out = tmp_path / "cut.safetensors"
    main(["train", bag, *TINY, "--steps", "1", "--out", str(out)])
    old = out.read_bytes()
    monkeypatch.setattr(fitting, "CHECKPOINT_EVERY_S", 0)
    steps = []

    def dying(*args, **options):
        steps.append(None)
        if len(steps) == 8:
            raise KeyboardInterrupt
        return objective(*args, **options)

    monkeypatch.setattr(fitting, "objective", dying)
    assert main([*command, str(out)]) == 130
    assert out.read_bytes() == old
    assert main([*command, str(out)]) == 0
    assert "Resuming" in capsys.readouterr().err and len(steps) == 12 + 1
    torch.testing.assert_close(weights(out), weights(tmp_path / "whole.safetensors"), rtol=0, atol=0)


def test_a_recording_without_a_reference_teaches_through_the_equivariance_loss(tmp_path):
    (blind,), _ = examples_from(replace(drive(), reference=None), InputSettings())
    torch.manual_seed(0)
    network = backbones.named("streaming")(1, 16)
    network.head.bias.data[..., 0] = 1  # always 1 m/s along x, whichever way the input is turned
    network.rigid = True
    batches = Batches([blind], network, 0)

    def inconsistency():
        return objective(network, batches.at(999), joint=True) - objective(network, batches.at(999), joint=False)

    before = inconsistency()
    fitting.fit_network(network, batches, TrainingConfig(steps=40), Cluster(), None, lambda *_: None)
    assert inconsistency() < before - 0.3


@pytest.mark.parametrize(("backbone", "used"), [("recurrent", False), ("streaming", True)])
def test_such_a_recording_is_used_where_it_can_teach(bag, tmp_path, capsys, backbone, used):
    blind, out = saved(replace(drive(seed=1, name="blind"), reference=None), tmp_path), tmp_path / "m.safetensors"
    assert main(["train", bag, str(blind), "--out", str(out), *TINY, "--steps", "2", "--backbone", backbone]) == 0
    assert ("blind" in load_model(out).history["training"]) == used
    assert ("Left out: blind" in capsys.readouterr().err) != used


def test_no_reference_at_all_is_refused(tmp_path, capsys):
    blind = saved(replace(drive(), reference=None), tmp_path)
    assert main(["train", str(blind), "--out", str(tmp_path / "m.safetensors")]) == 1
    assert "--reference" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [blind]


@pytest.mark.parametrize("name", ["m.safetensors", "m.card.md", "m.training.json"])
def test_a_file_of_the_users_is_not_replaced(bag, tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    command = ["train", bag, *TINY, "--steps", "1", "--out", str(tmp_path / "m.safetensors")]
    assert main(command) == 1 and "--overwrite" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert main([*command, "--overwrite"]) == 0 and main(command) == 0


def test_a_model_of_other_recordings_is_not_replaced(bag, tmp_path):
    options = [*TINY, "--steps", "1", "--out", str(tmp_path / "m.safetensors")]
    assert main(["train", "--reference", "auto", bag, *options]) == 0
    assert main(["train", str(saved(drive(seed=1), tmp_path)), *options]) == 1


@pytest.mark.parametrize(
    "references", [["1.tum", "2.tum"], ["1.tum", "--reference", "2.tum"], ["second.tum", "first.tum"]]
)
def test_each_input_gets_its_own_reference(tmp_path, monkeypatch, capsys, references):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(("first", "second"), 1):
        recording = drive(30 * number, 2 * number, name)
        saved(replace(recording, reference=None), tmp_path)
        track = recording.reference
        for stem in (number, name):
            np.savetxt(f"{stem}.tum", np.column_stack([track.time, track.position, track.orientation]))
    command = ["train", "first.npz", "second.npz", *TINY, "--steps", "1", "--out", "m.safetensors", "--reference"]
    assert main([*command, *references]) == 0
    history = load_model("m.safetensors").history
    assert (history["validation"], history["training"]) == ({"first": 0.5}, {"second": 1.0})
    assert history["errors"]["a constant forward speed"] < 0.45
    assert main([*command, *references, "1.tum"]) == 1
    assert "3 references for 2 recordings" in capsys.readouterr().err


def test_a_source_that_was_left_out_calibrates(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for seed in range(2):
        saved(drive(40, seed, f"slow-{seed}"), tmp_path)
    saved(drive(40, 2, "fast-0", speed=3), tmp_path)
    command = ["train", "slow-0.npz", "fast-0.npz", "--val", "slow-1.npz", *TINY, "--steps", "30", "--out"]
    assert main([*command, "peer.safetensors", "--without", "fast"]) == 0
    assert main([*command, "m.safetensors", "--calibrate-with", "peer.safetensors"]) == 0
    peer, model = load_model("peer.safetensors"), load_model("m.safetensors")
    assert list(peer.history["training"]) == ["slow"]
    (fast,), _ = examples_from(drive(40, 2, speed=3), InputSettings())
    prediction = Ensemble(peer.network).push(fast.tokens)
    squares = np.abs(errors_per_second(planar(prediction.velocity), fast)[0]) ** 2
    own, taught = (Uncertainty(m.calibration, Report()).push(prediction, fast.at_rest).variance for m in (peer, model))
    assert np.mean(squares < CHI2_95 * own[:, 0]) < 0.5 and np.mean(squares < CHI2_95 * taught[:, 0]) > 0.8
    assert main([*command, "other.safetensors", "--calibrate-with", "m.safetensors"]) == 1
    assert main([*command, "other.safetensors", "--without", "fsat"]) == 1
    said = capsys.readouterr().err
    assert "trained on every source" in said and "fsat matches no input" in said


def test_two_processes_match_one(bag, tmp_path):
    command = ["train", bag, *TINY, "--steps", "10", "--out"]
    main([*command, str(tmp_path / "one.safetensors")])
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
    subprocess.run([*torchrun, "-m", "rio_ros", *command, tmp_path / "two.safetensors"], check=True, timeout=200)
    one, two = (
        torch.cat([w.flatten() for w in weights(tmp_path / f"{n}.safetensors").values()]) for n in ("one", "two")
    )
    assert (one - two).norm() < 0.01 * one.norm()
