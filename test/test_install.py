"""Every way of installing gives a package that works away from the checkout.

Each install goes into a new virtual environment that borrows this one's dependencies, so nothing is downloaded.
"""

import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from rio_ros import __version__

ROOT = Path(__file__).parent.parent
SHIPPED = ("models", "launch", "config")
LOCATE = f"import rio_ros.data.locations as here; print(here.__file__, *map(here.shipped, {SHIPPED}), sep='\\n')"
needs_colcon = pytest.mark.skipif(find_spec("colcon_ros") is None, reason="colcon is not installed")


def run(*command, cwd, check=True):
    borrowed = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if Path(entry).resolve() != ROOT]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(borrowed)}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def make_environment(prefix, without=()):
    """A virtual environment with this one's packages, but not with rio_ros."""
    venv.create(prefix, symlinks=True)
    (prefix / "COLCON_IGNORE").touch()
    (site,) = prefix.glob("lib/python*/site-packages")
    folders = [Path(entry) for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    for number, folder in enumerate(filter(Path.is_dir, folders)):
        borrowed = prefix / f"borrowed-{number}"
        borrowed.mkdir()
        for entry in folder.iterdir():
            if not any(name in entry.name for name in ("rio_ros", "rio-ros", *without)):
                (borrowed / entry.name).symlink_to(entry)
        (site / f"borrowed-{number}.pth").write_text(f"{borrowed}\n")
    return prefix / "bin/python"


@pytest.fixture
def source(tmp_path):
    """A copy of the package in a colcon workspace."""
    copy = tmp_path / "workspace/src/rio_ros"
    for folder in ("rio_ros", "resource", *SHIPPED):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("package.xml", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


def check_install(tmp_path, walk, python, commands, code_under, prelude=(), tracks=False):
    empty = tmp_path / "empty"
    empty.mkdir()
    code, *folders = map(Path, run(*prelude, python, "-c", LOCATE, cwd=empty).stdout.splitlines())
    assert code.is_relative_to(code_under)
    for name, folder in zip(SHIPPED, folders, strict=True):
        assert folder.is_relative_to(tmp_path)
        assert {file.name for file in folder.glob("*.*")} == {file.name for file in (ROOT / name).glob("*.*")}
    assert (code.parent.parent / "evaluation/report.html").is_file()
    assert os.access(commands / "rio_node", os.X_OK)
    assert __version__ in run(*prelude, commands / "rio", "--version", cwd=empty).stdout
    if not tracks:  # each new install compiles the filter anew
        return

    np.savez(tmp_path / "walk.npz", time=walk.time[:3000], gyro=walk.gyro[:3000], accel=walk.accel[:3000])
    run(*prelude, commands / "rio", "run", tmp_path / "walk.npz", "--out", ".", "--adaptation", "off", cwd=empty)
    assert 5 < np.linalg.norm(np.loadtxt(empty / "walk.tum")[-1, 1:3]) < 25  # it walked 14 m


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_pip(form, source, tmp_path, walk):
    python = make_environment(tmp_path / "env")
    if form == "git":
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            run("git", *command, cwd=source)
        wanted = f"git+{source.as_uri()}"
    else:
        run(python, "-c", f"import setuptools.build_meta as m; m.build_{form}({str(tmp_path / 'dist')!r})", cwd=source)
        (wanted,) = (tmp_path / "dist").iterdir()
    run(python, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", wanted, cwd=tmp_path)
    source.rename(tmp_path / "out-of-reach")
    check_install(tmp_path, walk, python, python.parent, tmp_path / "env")


@needs_colcon
@pytest.mark.parametrize("options", [[], ["--symlink-install"]], ids=["copy", "symlink"])
def test_colcon(options, source, tmp_path, walk):
    python, workspace = make_environment(tmp_path / "env"), tmp_path / "workspace"
    run(python, "-m", "colcon", "build", *options, cwd=workspace)
    prefix = workspace / "install/rio_ros"
    for name in ("ament_index/resource_index/packages/rio_ros", "rio_ros/package.xml", "rio_ros/launch/rio.launch.py"):
        assert (prefix / "share" / name).exists()
    sourced = ("bash", "-c", 'source "$0" && exec "$@"', workspace / "install/local_setup.bash")
    check_install(
        tmp_path, walk, python, prefix / "lib/rio_ros", workspace if options else prefix, sourced, not options
    )


@needs_colcon
def test_colcon_outside_the_environment_with_torch_fails_with_the_remedy(source, tmp_path):
    system_python = make_environment(tmp_path / "system", without=["torch"])
    result = run(system_python, "-m", "colcon", "build", cwd=tmp_path / "workspace", check=False)
    assert result.returncode != 0
    assert "lacks torch" in result.stderr
    assert "python -m colcon build" in result.stderr


def test_the_versions_agree():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text()
