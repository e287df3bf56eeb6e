import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from rio_ros.core import tokens as rows
from rio_ros.core.arrays import GRAVITY
from rio_ros.core.errors import RioError
from rio_ros.core.inference.ensemble import Ensemble
from rio_ros.core.inference.vehicle import predict_speeds
from rio_ros.core.preprocessing.hacf import align
from rio_ros.core.preprocessing.vibration import Vibration
from rio_ros.core.samples import Segment
from rio_ros.core.simulation import simulate_drive, simulate_walk
from rio_ros.data.model_files import load_model, save_model, shipped_models
from rio_ros.learning.card import card_path


@pytest.fixture
def saved(model, tmp_path):
    save_model(replace(model, course=(0.5, 0.25, 0.0)), tmp_path / "mine.safetensors")
    return tmp_path / "mine.safetensors"


def test_a_model_comes_back_whole(model, saved):
    again = load_model(saved)
    assert (again.policy, again.calibration, again.history) == (model.policy, model.calibration, model.history)
    assert (again.name, again.course) == ("mine", (0.5, 0.25, 0.0))
    torch.testing.assert_close(again.network.state_dict(), model.network.state_dict(), rtol=0, atol=0)


def test_a_stored_format_1_model_still_means_the_same():
    """Never regenerate this file. It stands for the models that users have saved."""
    stored = load_model(Path(__file__).parent / "stored/format-1.safetensors")
    assert (stored.calibration.variance_scale, stored.course) == (2, (1, 0, 0))
    (steps,) = align([Segment(simulate_walk(8)[0], 200, "track")])
    assert Ensemble(stored.network).push(steps.tokens).velocity[-1] == pytest.approx(
        [0.0223, -0.012, -0.0273], abs=2e-4
    )


def test_a_stored_format_2_vehicle_still_means_the_same():
    """Never regenerate this file either."""
    stored = load_model(Path(__file__).parent / "stored/format-2.safetensors")
    (steps,) = align([Segment(simulate_drive(12)[0], 200, "track")])
    speeds = predict_speeds(stored, Vibration().push(steps.tokens))
    assert stored.scale_sigma == 0.4
    assert [column[-1] for column in speeds[:3]] == pytest.approx([4.0997, 0.2124, 0.3074], abs=2e-4)


@pytest.mark.parametrize("name", shipped_models())
def test_each_shipped_model_loads_has_a_card_and_never_changes(name):
    path = shipped_models()[name]
    assert path.stat().st_size < 10e6 and "## Terms" in card_path(path).read_text()
    with pytest.raises(RioError, match="shipped"):
        save_model(load_model(name), path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:],
        lambda data: data.replace(b"rio_ros", b"other__"),
        lambda data: data.replace(b'members\\": 3', b'members\\": 9'),
    ],
)
def test_a_damaged_model_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(RioError, match="damaged"):
        load_model(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    with safe_open(saved, "pt") as file:
        description = json.loads(file.metadata()["rio_ros"])
    save_file({"new": torch.ones(1)}, saved, {"rio_ros": json.dumps(description | {"format": 99})})
    with pytest.raises(RioError, match="Upgrade"):
        load_model(saved)


def test_another_kind_of_file_is_never_overwritten(model, tmp_path):
    (tmp_path / "walk.bag").write_text("precious")
    with pytest.raises(RioError, match="not a model"):
        save_model(model, tmp_path / "walk.bag")
    assert (tmp_path / "walk.bag").read_text() == "precious"


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model_state_dict": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(RioError, match="plain weights"):
        load_model(tmp_path / "trap.pt")
    assert not (tmp_path / "ran").exists()


def convolution(inputs, outputs, kernel, stride=1):
    norm = nn.BatchNorm1d(outputs)
    for values in (norm.weight.data, norm.running_var):
        values.uniform_(0.5, 1.5)
    for values in (norm.bias.data, norm.running_mean):
        values.normal_(0, 0.2)
    return nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False), norm


class RoninBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, outputs // inputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3)
        self.downsample = nn.Sequential(*convolution(inputs, outputs, 1, 2)) if outputs > inputs else nn.Identity()

    def forward(self, signal):
        return (self.bn2(self.conv2(self.bn1(self.conv1(signal)).relu())) + self.downsample(signal)).relu()


def test_ronins_checkpoint_gives_ronins_velocity(tmp_path):
    """The published file is not at hand, so this builds one with its layers and key names."""
    torch.manual_seed(0)
    sizes = [(64, 64), (64, 128), (128, 256), (256, 512)]
    dense = [
        nn.Linear(896, 512),
        nn.ReLU(),
        nn.Dropout(),
        nn.Linear(512, 512),
        nn.ReLU(),
        nn.Dropout(),
        nn.Linear(512, 2),
    ]
    theirs = nn.Sequential()
    theirs.input_block = nn.Sequential(*convolution(6, 64, 7, 2), nn.ReLU(), nn.MaxPool1d(3, 2, 1))
    theirs.residual_groups = nn.Sequential(*(nn.Sequential(RoninBlock(a, b), RoninBlock(b, b)) for a, b in sizes))
    theirs.output_block = nn.Sequential()
    theirs.output_block.transition = nn.Sequential(*convolution(512, 128, 1), nn.Flatten())
    theirs.output_block.fc = nn.Sequential(*dense)
    assert len(theirs.state_dict()) == 132
    torch.save({"model_state_dict": theirs.state_dict(), "optimizer_state_dict": {}, "epoch": 9}, tmp_path / "ronin.pt")

    tokens = np.random.default_rng(0).normal(0, 3, (20, rows.ROWS, 3)).astype(np.float32)
    window = np.hstack(
        [tokens[:, rows.GYRO].reshape(200, 3), tokens[:, rows.ACCEL].reshape(200, 3) + np.array([0, 0, GRAVITY])]
    )
    expected = theirs.eval()(torch.tensor(window.T[None]).float()).detach().numpy()[0]
    velocity = Ensemble(load_model(tmp_path / "ronin.pt").network).push(tokens).velocity[-1]
    assert velocity == pytest.approx([*expected, 0], abs=1e-5)
