import os
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

NAME = "rio_ros"
PIP_ONLY = ("torch", "numba", "rosbags", "pyulog", "vqf", "safetensors")  # rosdep has none, or too old a release


def refuse_wrong_interpreter() -> None:
    """colcon installs no dependencies, and ties the executables to the interpreter that runs it."""
    missing = [name for name in PIP_ONLY if find_spec(name) is None]
    if missing and "COLCON" in os.environ and {"install", "develop"} & set(sys.argv):
        sys.exit(
            f"{NAME} would run with {sys.executable}, which lacks {', '.join(missing)}. Activate a virtual "
            "environment that has them and build with `python -m colcon build`: plain `colcon build` "
            "bypasses the environment. See docs/install.md."
        )


def shared(folder: str) -> tuple[str, list[str]]:
    return f"share/{NAME}/{folder}", sorted(str(path) for path in Path(folder).glob("*.*"))


refuse_wrong_interpreter()
manifest = ElementTree.parse("package.xml")

setup(
    name=NAME,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    maintainer=manifest.findtext("maintainer"),
    license=manifest.findtext("license"),
    python_requires=">=3.12",  # a node runs in its distro's Python, and this is Jazzy's
    packages=find_namespace_packages(include=[NAME, f"{NAME}.*"], exclude=["*.__pycache__"]),
    package_data={"": ["py.typed", "*.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *map(shared, ("models", "launch", "config")),
    ],
    # What apt provides may be as old as on Ubuntu 24.04, which Jazzy runs on.
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "h5py>=3.10; python_version < '3.15'",  # no wheel there yet, and only RoNIN's files need it
        "jinja2>=3.1",
        "lz4>=4.0",
        "matplotlib>=3.6",
        "numba>=0.68",
        "numpy>=1.26",
        "pillow>=10.1",
        "pymap3d>=3.2",
        "pyulog>=1.3",
        "rosbags>=0.11",
        "safetensors>=0.8",
        "scipy>=1.11",
        "torch>=2.16",
        "tqdm>=4.66",
        "vqf>=2.1",
    ],
    extras_require={
        "test": ["hypothesis", "mcap", "pandas", "pytest>=9", "pytest-xdist", "pyyaml", "setuptools>=77,<80"],
        "lint": ["mypy~=2.5.0", "ruff~=0.17.8"],
    },
    entry_points={"console_scripts": ["rio = rio_ros.cli.main:main", "rio_node = rio_ros.ros.main:main"]},
)
