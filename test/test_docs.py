"""The commands and the Python that the manual shows, run as written on stand-ins for the files that it names."""

import importlib
import re
from importlib.util import find_spec

import pytest
from manual import PAGES, RIO, ROOT, blocks, commands, is_live
from stand_ins import provide

from rio_ros.cli.main import main
from rio_ros.core import backbones
from rio_ros.core.model import Model
from rio_ros.core.odometer import Odometer, replay
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.model_files import load_model, save_model


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(RIO, [page]))], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands(RIO, [page]):
        if not is_live(arguments):  # those run among the node's tests
            provide(tmp_path, arguments)
            assert main(arguments + ["--steps", "2"] * (arguments[0] == "train")) == 0, arguments


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    provide(tmp_path, ["walk.mcap"])
    names = {}
    exec(blocks(ROOT / "docs/architecture.md", "python")[0], names)
    assert len(names["states"]) == pytest.approx(45 * 20, abs=2)

    names["odometer"].reset()
    names |= {"time": 0, "x": 5, "y": 6, "z": 7, "covariance": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}
    exec(blocks(ROOT / "docs/fixes.md", "python")[0], names)
    assert names["in_map"]["position"][0] == pytest.approx([5, 6, 7], abs=0.1)


def test_the_benchmarks_that_it_names_can_be_imported():
    names = {name for page in PAGES for name in re.findall(r"python -m benchmarks\.(\w+)", page.read_text())}
    assert "paper" in names
    for name in names:
        if find_spec({"node": "rclpy", "node_endurance": "rclpy", "reading": "h5py"}.get(name, "rio_ros")):
            assert importlib.import_module(f"benchmarks.{name}").main


def test_the_example_backbone_is_one_new_file(monkeypatch, tmp_path):
    (tmp_path / "third.py").write_text(blocks(ROOT / "docs/architecture.md", "python")[1])
    monkeypatch.setattr(backbones, "__path__", [*backbones.__path__, str(tmp_path)])
    save_model(Model(backbones.named("third")(3)), tmp_path / "third.safetensors")
    odometer = Odometer(load_model(tmp_path / "third.safetensors"), Settings(adaptation="naive"))
    assert replay(odometer, simulate_walk(15)[0])["updates"][-1] == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
