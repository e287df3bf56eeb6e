"""Outputs appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rio_ros.core.errors import RioError


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """A temporary folder on the file system that `target` will be on."""
    check_writable(target)
    with tempfile.TemporaryDirectory(dir=_nearest_folder(target), prefix=".rio-") as folder:
        try:
            yield Path(folder)
        except OSError as error:
            if error.errno and ".rio-" in str(error.filename or ".rio-"):  # a failed write names a draft, or no file
                error.filename = str(target.parent)
            raise


def move_into_place(draft: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if draft.is_dir() and target.exists():  # a folder cannot be renamed onto anything
        target.rename(Path(tempfile.mkdtemp(dir=draft.parent)) / target.name)
    os.replace(draft, target)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path of the same name to write, which replaces `target` if the block succeeds."""
    with draft_folder(target) as folder:
        yield folder / target.name
        move_into_place(folder / target.name, target)


def check_writable(target: Path) -> None:
    """Refuse now a target that `staged` would fail on after long work."""
    nearest = _nearest_folder(target)
    if not nearest.is_dir():
        raise RioError(f"{nearest} is a file, so nothing can be written in it. Name a folder.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise RioError(f"{target} cannot be written in {nearest}: {error.strerror}. Choose another path.") from error


def _nearest_folder(target: Path) -> Path:
    return next(folder for folder in target.absolute().parents if os.access(folder, os.F_OK))
