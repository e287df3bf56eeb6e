"""Imports go one way, and the command line starts without the heavy libraries."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BELOW = {
    "core": set(),
    "data": {"core"},
    "evaluation": {"core", "data"},
    "learning": {"core", "data", "evaluation"},
    "cli": {"core", "data", "evaluation", "learning", "ros"},  # to listen to a live topic
    "ros": {"core", "data", "evaluation", "learning"},
}
ROS = re.compile(r"rclpy|bond|ament_index_python|launch|launch_ros|\w+_(msgs|srvs|interfaces)")


def imports(folder):
    """Every (file, dotted name) imported under a folder of the package, inside functions too."""
    for file in (ROOT / "rio_ros" / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file.name, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file.name, [*node.module.split("."), alias.name]) for alias in node.names)


def test_every_folder_is_a_known_layer():
    assert {file.parent.name for file in (ROOT / "rio_ros").glob("*/*.py")} == set(BELOW)


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below_it(layer):
    allowed = BELOW[layer] | {layer, "__version__"}
    assert [(file, name) for file, name in imports(layer) if name[0] == "rio_ros" and name[1] not in allowed] == []


@pytest.mark.parametrize("layer", sorted(set(BELOW) - {"ros"}))
def test_only_the_node_imports_ros(layer):
    assert [(file, name) for file, name in imports(layer) if ROS.fullmatch(name[0])] == []


def test_the_core_touches_no_files():
    file_libraries = {"pathlib", "os", "shutil", "tempfile", "safetensors", "rosbags", "h5py"}
    assert [(file, name) for file, name in imports("core") if name[0] in file_libraries] == []


def test_the_declared_dependencies_are_the_imported_ones():
    requirements = re.search(r"install_requires=(\[.*?\])", (ROOT / "setup.py").read_text(), re.DOTALL)[1]
    declared = {re.match(r"\w+", requirement)[0] for requirement in ast.literal_eval(requirements)}
    imported = {name[0] for _, name in imports("") if not ROS.fullmatch(name[0])}
    standard = sys.stdlib_module_names | {"compression"}  # new in Python 3.14
    assert imported - standard - {"rio_ros"} == {{"pillow": "PIL"}.get(name, name) for name in declared}


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["eval", "--help"], 0), (["run"], 2)])
def test_help_and_usage_errors_import_nothing_heavy(arguments, status):
    command = [sys.executable, "-X", "importtime", "-m", "rio_ros", *arguments]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
    assert result.returncode == status
    assert "argparse" in imported
    assert not imported & {"torch", "scipy", "matplotlib", "rosbags", "rclpy"}


def test_the_entry_point_can_limit_numpys_threads_before_it_is_imported():
    code = "import sys, rio_ros.cli.main; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
