"""Where the shipped models, launch files and configuration are, however the package was installed."""

from pathlib import Path

from rio_ros.core.errors import RioError

_PACKAGE = Path(__file__).absolute().parent.parent


def shipped(folder: str) -> Path:
    """The copy of `models`, `launch` or `config` that belongs to the running code."""
    # Editable and --symlink-install builds run the checkout's code through a link.
    checkout = _PACKAGE.resolve().parent
    if (checkout / "package.xml").is_file() and (checkout / folder).is_dir():
        return checkout / folder
    # pip and colcon put the code some levels under a prefix, and the data in that prefix's share/.
    for prefix in (*_PACKAGE.parents, *_PACKAGE.resolve().parents):
        installed = prefix / "share" / "rio_ros" / folder
        if installed.is_dir():
            return installed
    raise RioError(f"The {folder} folder of rio_ros is missing from the installation at {_PACKAGE}. Install it again.")
