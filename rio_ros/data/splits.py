"""From the folders that a user names to the recordings in them, following a dataset's own splits."""

import sys
from collections.abc import Iterable
from pathlib import Path

from rio_ros.core.errors import RioError

SPLITS = ("train", "val", "test", "test_seen", "test_unseen")
# RoNIN's and RIDI's lists, whose names go on after the split's, and TLIO's.
_LIST_PATTERNS = ("list_{}*.txt", "lists/list_{}*.txt", "{}_list.txt")


def expand_inputs(paths: Iterable[Path], split: str) -> list[Path]:
    """The recordings meant by `paths`, each once.

    A dataset root gives the sequences on its list for `split`, or what its folder of that name holds.
    A folder of `.npz` files gives them all. Anything else is one recording, whatever the split.
    """
    found = (recording for path in paths for recording in _expand(Path(path), split))
    return list({recording.resolve(): recording for recording in found}.values())


def splits_of(root: Path) -> list[str]:
    """The splits that a dataset root defines; none for any other path."""
    return [split for split in SPLITS if _lists(root, split) or _in_folder(root / split)]


def _expand(path: Path, split: str) -> list[Path]:
    available = splits_of(path)
    if not available:
        return _in_folder(path) or [path]
    if split not in available:
        raise RioError(f"{path} has no {split} split. Choose from {', '.join(available)}, or name the recordings.")
    return _listed(path, _lists(path, split)) if _lists(path, split) else _in_folder(path / split)


def _lists(root: Path, split: str) -> list[Path]:
    return sorted(file for pattern in _LIST_PATTERNS for file in root.glob(pattern.format(split)))


def _in_folder(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.npz"))


def _listed(root: Path, lists: list[Path]) -> list[Path]:
    # RoNIN's archives unpack into one folder each, so sequences may lie a level down.
    folders = {folder.name: folder for pattern in ("*/*", "*") for folder in root.glob(pattern) if folder.is_dir()}
    lines = (line for file in lists for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines())
    names = [name for line in lines if (name := line.split(",")[0].strip()) and not name.startswith("#")]
    missing = [name for name in names if name not in folders]
    if len(missing) == len(names):
        raise RioError(f"No sequence listed in {lists[0]} is under {root}. Unpack the dataset there.")
    if missing:  # RoNIN's own download lacks one
        print(
            f"{root}: {len(missing)} of {len(names)} listed sequences are absent: {', '.join(missing)}.",
            file=sys.stderr,
        )
    return [folders[name] for name in names if name in folders]
