"""The commands and the Python that the manual shows, run as written on stand-ins for the files that it names."""

import re
import shlex
from pathlib import Path

import pytest

from rio_ros.cli.main import build_parser, main
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.bag_writer import write_bag
from rio_ros.data.recording import Reference

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("models/*.md")),
]
BAGS = ("walk.mcap", "walk.bag", "my_bag", "robot_bag", "drive", "second_drive")
# These name a live topic, a dataset or another program's output. Their syntax is checked, and other tests run the like.
NO_STAND_IN = re.compile(
    r"/imu/data|/mocap/pose|/lidar/odom|ronin|corpus|CORPUS|recorded_bag|vio\.tum|walk\.zip|mine\."
)


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)


def rio_commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    found = (
        re.match(r" *(?:scripts/rio|ros2 run rio_ros rio|rio|torchrun .* -m rio_ros) (.*)", line) for line in lines
    )
    return [match[1] for match in found if match]


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    samples, position, orientation = simulate_walk(45, rate=50)
    for name in BAGS:
        write_bag(folder / name, samples, Reference(samples.time, position, orientation))
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if rio_commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, stand_ins, monkeypatch):
    monkeypatch.chdir(stand_ins)
    for command in rio_commands(page):
        arguments = shlex.split(command, comments=True)
        build_parser().parse_args(arguments)
        if not NO_STAND_IN.search(command):
            assert main(arguments + ["--steps", "2"] * (arguments[0] == "train")) == 0, command


def test_the_python_example_runs(stand_ins, monkeypatch):
    monkeypatch.chdir(stand_ins)
    names = {}
    exec(blocks(ROOT / "docs/architecture.md", "python")[0], names)
    assert len(names["states"]) == pytest.approx(45 * 20, abs=2)


def test_the_example_backbone_is_one_new_file(stand_ins, monkeypatch, tmp_path):
    from rio_ros.core import backbones
    from rio_ros.core.model import Model
    from rio_ros.core.odometer import Odometer, replay
    from rio_ros.core.settings import Settings
    from rio_ros.data.model_files import load_model, save_model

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
