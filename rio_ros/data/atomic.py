"""Outputs appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rio_ros.core.errors import RioError


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path of the same name to write, which replaces `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".rio-") as folder:
        draft = Path(folder) / target.name
        yield draft
        os.replace(draft, target)


def check_writable(target: Path) -> None:
    """Refuse now a target that `staged` would fail on after long work."""
    nearest = next(folder for folder in target.absolute().parents if os.access(folder, os.F_OK))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise RioError(f"{target} cannot be written in {nearest}: {error.strerror}. Choose another path.") from error
