"""The parameter file, the manual and the launch files agree with the declarations."""

import ast
from dataclasses import fields
from pathlib import Path

import manual
import pytest
import yaml

from rio_ros.core.errors import RioError
from rio_ros.ros import reference
from rio_ros.ros.settings import NodeSettings, ReplaySettings

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/node.md").read_text(encoding="utf-8")
REMEDY = "run `python -m rio_ros.ros.reference`"


def launch_arguments(name):
    """Read from the source, since the launch system is not everywhere that the tests are."""
    assignments = (
        node for node in ast.parse((ROOT / "launch" / name).read_text()).body if isinstance(node, ast.Assign)
    )
    table = next(node.value for node in assignments if node.targets[0].id == "ARGUMENTS")
    return {key.value: value.elts for key, value in zip(table.keys, table.values, strict=True)}


def test_the_parameter_file_holds_every_default():
    text = (ROOT / "config/rio.yaml").read_text(encoding="utf-8")
    assert text == reference.parameter_file(), REMEDY
    assert yaml.safe_load(text)["/**"]["ros__parameters"] == {each.name: each.default for each in reference.NODE_FIELDS}


def test_the_manual_describes_every_parameter_and_launch_argument():
    assert reference.with_tables(MANUAL) == MANUAL, REMEDY
    declared = [each.name for each in (*reference.NODE_FIELDS, *fields(ReplaySettings))]
    assert [name for name in (*declared, *launch_arguments("rio.launch.py")) if f"| `{name}` |" not in MANUAL] == []


@pytest.mark.parametrize("command", list(manual.commands("ros2 launch rio_ros")), ids=" ".join)
def test_the_manual_launches_with_arguments_that_exist(command):
    file, *given = command
    known = launch_arguments("rio.launch.py") | launch_arguments(file)
    assert {argument.partition(":=")[0] for argument in given} <= set(known)


def test_the_replay_launch_file_offers_the_players_settings():
    arguments = launch_arguments("replay.launch.py")
    assert list(arguments) == [each.name for each in fields(ReplaySettings)]
    for declared in fields(ReplaySettings):
        default, kind, description = arguments[declared.name]
        assert (kind.id, description.value) == (type(declared.default).__name__, declared.metadata["description"])
        assert (default.value or "") == str(declared.default).lower()


@pytest.mark.parametrize(
    "values", [{"odom_frame": ""}, {"base_frame": "odom"}, {"base_frame": "/base_link"}, {"mounting": "0 0 0 0 0 0"}]
)
def test_frames_that_cannot_work_are_refused(values):
    with pytest.raises(RioError, match="base_frame"):
        NodeSettings(**values)
