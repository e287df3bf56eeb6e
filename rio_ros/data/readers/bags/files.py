"""Which files make up a bag, and the container that reads each."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from rio_ros.core.errors import RioError
from rio_ros.data.readers import limits
from rio_ros.data.readers.bags import mcap, ros1, sqlite
from rio_ros.data.readers.bags.storage import OPENERS, UNPACKING_ERRORS, ZSTD_MAGIC, Storage

CONTAINERS: dict[bytes, Callable[[Path], Storage]] = {
    mcap.MAGIC: mcap.Mcap,
    ros1.MAGIC: ros1.Ros1Bag,
    sqlite.MAGIC: sqlite.Sqlite,
}
PART_NAME = re.compile(r"(?P<bag>.*)_(?P<number>\d+)\.\D.*")
LYRICAL_PART_NAME = re.compile(r"(?P<number>\d+)_(?P<bag>.*)_\d{4}_\d\d_\d\d-\d\d_\d\d_\d\d\.\D.*")
DATE = re.compile(r"\d{4}(-\d\d){5}")  # ROS 1 puts each part's start into its name
LISTED_PART = re.compile(r"^ +- (?!path:)(.+\.(?:db3|mcap))(?:\.zstd)?$", re.MULTILINE)
SUFFIXES = (".bag", ".mcap", ".db3", ".zstd", ".active")


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def find_parts(path: Path) -> list[Path]:
    """The bag files at `path` in order, or none. metadata.yaml is not needed: a crash leaves it absent or stale."""
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    parts = list(filter(_is_part, files))
    # Playing a compressed bag leaves each part unpacked beside it.
    parts = [part for part in parts if part.with_name(f"{part.name}.zstd") not in parts]
    if len(parts) < 2:
        return parts
    matches = {part: LYRICAL_PART_NAME.fullmatch(part.name) or PART_NAME.fullmatch(part.name) for part in parts}
    found = {part: match for part, match in matches.items() if match}
    numbered = {int(match["number"]): part for part, match in found.items()}
    if len(numbered) < len(parts) or len({DATE.sub("", match["bag"]) for match in found.values()}) > 1:
        names = ", ".join(part.name for part in parts[:5])
        raise RioError(f"The folder holds several bags ({names}). Give each as an input of its own.")
    return [numbered[number] for number in sorted(numbered)]


def lost_parts(path: Path) -> list[str]:
    """A note for each file that a bag's folder should have and that cannot be read."""
    files = [file for file in sorted(path.glob("[!.]*")) if file.suffix in SUFFIXES and file.is_file()]
    notes = [f"Skipped {file.name}, which is empty or damaged." for file in files if not _is_part(file)]
    if (path / "metadata.yaml").is_file():
        with (path / "metadata.yaml").open(encoding="utf-8", errors="replace") as metadata:
            listed = {Path(name).name for name in LISTED_PART.findall(metadata.read(limits.MIB))}
        absent = listed - {file.name.removesuffix(".zstd") for file in files}
        notes += [f"metadata.yaml lists {name}, which is missing." for name in sorted(absent)]
    return notes


def _is_part(file: Path) -> bool:
    return file.is_file() and first_bytes(file).startswith((*CONTAINERS, ZSTD_MAGIC))


def open_part(path: Path, scratch: Callable[[], Path]) -> Storage:
    if first_bytes(path).startswith(ZSTD_MAGIC):
        path = _unpacked(path, Path(tempfile.mkdtemp(dir=scratch())) / path.stem)
    elif (log := path.with_name(f"{path.name}-wal")).is_file() and log.stat().st_size:
        # After a crash, sqlite's log holds the last messages. Merging it writes, so that is done on a copy.
        shutil.copyfile(log, scratch() / log.name)
        path = shutil.copyfile(path, scratch() / path.name)
        with closing(sqlite3.connect(path)) as database, suppress(sqlite3.DatabaseError):
            database.execute("PRAGMA wal_checkpoint")
    for magic, container in CONTAINERS.items():
        if first_bytes(path).startswith(magic):
            return container(path)
    raise RioError(f"{path.name} is compressed with zstd, but no bag could be unpacked from it. Unpack it yourself.")


def _unpacked(path: Path, target: Path) -> Path:
    """As much as can be unpacked. The container notices if that is not all."""
    with OPENERS["zstd"](path) as packed, target.open("wb") as file:
        while True:
            try:
                piece = packed.read(limits.MIB // 16)
            except UNPACKING_ERRORS:
                piece = b""
            if not piece:
                return target
            file.write(piece)
            limits.check_expansion(path.name, path.stat().st_size, file.tell())
