"""A command replaces only its own earlier results for the same input, unless it is told to overwrite."""

import hashlib
import json
import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from rio_ros import __version__
from rio_ros.core.errors import RioError
from rio_ros.data.atomic import check_writable, draft_folder, move_into_place, staged

HASHED_BYTES = 2**20  # at each end of an input, which may be a bag of any size
MOST_HASHED_FILES = 1000
INPUTS, FILES = "input_digests", "file_digests"


class Results:
    """The files that a command is about to write. Making one refuses, before any work, whatever would be lost.

    `record` is a JSON file that is written with the `targets` and holds their digests and those of the `inputs`.
    Where an earlier release left no digests, `is_own` says which existing files are results for these inputs.
    `protected` paths are read besides the inputs. Neither kind is ever replaced.
    """

    def __init__(
        self,
        record: Path,
        targets: Sequence[Path],
        inputs: Sequence[Path],
        *,
        overwrite: bool = False,
        is_own: Callable[[Path], bool] = lambda _: False,
        protected: Sequence[Path] = (),
    ) -> None:
        self.record, self.targets, self._overwrite, self._is_own = record, list(targets), overwrite, is_own
        written = {path.resolve() for path in (record, *targets)}
        check_replaceable([record, *targets], [*inputs, *protected])
        written |= {(record.parent / name).resolve() for name in read_record(record).get(FILES, {})}
        self._inputs = {path: set(_input_digests(path, written)) for path in inputs}
        self.check()
        check_writable(record)

    def check(self) -> None:
        earlier = read_record(self.record)
        for path in (*self.targets, self.record):
            if self._overwrite or not path.exists() or (path.is_file() and not path.stat().st_size):
                continue
            if FILES not in earlier:
                cause = "" if self._is_own(path) else "exists, and is not this command's result for the same input"
            elif path != self.record and self._key(path) not in earlier[FILES]:
                cause = "exists, and is not this command's result"
            elif not self._has_inputs_of(earlier):
                cause = "is the result for another input, or for one that has changed since"
            elif path != self.record and earlier[FILES][self._key(path)] != digest_of(path):
                cause = "has been changed since it was written"
            else:
                cause = ""
            if cause:
                raise RioError(f"{path} {cause}. Write somewhere else, or give --overwrite to replace it.")

    @contextmanager
    def writing(self, details: Mapping[str, Any] | None = None) -> Iterator[Path]:
        """Yield a folder that stands in for the record's. What is written there is committed if the block succeeds."""
        with draft_folder(self.record) as folder:
            yield folder
            self.commit(self.drafts_in(folder), details or {})

    def drafts_in(self, folder: Path) -> dict[Path, Path]:
        """By target, the drafts in a folder that stands in for the record's."""
        within = (path for path in self.targets if path.is_relative_to(self.record.parent))
        drafts = {path: folder / path.relative_to(self.record.parent) for path in within}
        return {path: draft for path, draft in drafts.items() if draft.exists()}

    def commit(self, drafts: Mapping[Path, Path], details: Mapping[str, Any], unused: Container[Path] = ()) -> None:
        """Move each target's draft into place, and write the record with `details`. `unused` inputs gave no result."""
        self.check()  # the work may have taken hours
        earlier = read_record(self.record)
        files = earlier.get(FILES, {}) if self._has_inputs_of(earlier) else {}
        files |= {self._key(path): digest_of(draft) for path, draft in drafts.items()}
        inputs = sorted({digest for path, digests in self._inputs.items() if path not in unused for digest in digests})
        content = {"rio": __version__, **details, INPUTS: inputs, FILES: files}
        with staged(self.record) as record:
            record.write_text(json.dumps(content, indent=2, default=str) + "\n")
            for path, draft in drafts.items():
                move_into_place(draft, path)

    def _has_inputs_of(self, record: dict[str, Any]) -> bool:
        return set(record.get(INPUTS, ())) <= set().union(*self._inputs.values())

    def _key(self, path: Path) -> str:
        return os.path.relpath(path, self.record.parent)


def check_replaceable(targets: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse what not even --overwrite replaces: an input, or a folder that holds more than a bag."""
    existing = {path.resolve() for path in targets if path.exists()}
    for path in inputs if existing else ():
        if not existing.isdisjoint([path.resolve(), *path.resolve().parents]):
            raise RioError(f"The result would overwrite the input {path}. Write it somewhere else.")
    for path in filter(Path.is_dir, targets):
        if any(file.name != "metadata.yaml" and file.suffix not in (".db3", ".mcap") for file in path.iterdir()):
            raise RioError(f"{path} already exists, as a folder with other files in it. Choose another name.")


def read_record(path: Path) -> dict[str, Any]:
    """Empty unless rio wrote it."""
    with suppress(OSError, ValueError):
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and "rio" in content:
            return content
    return {}


def was_input(typed: str, path: Path) -> bool:
    """Whether an input's path, as it was typed in some working folder, can mean `path`."""
    parts = tuple(part for part in Path(typed).parts if part != "..")
    tails = (full.parts[len(full.parts) - len(parts) :] for full in (path.absolute(), path.resolve()))
    return bool(typed) and (Path(typed).resolve() == path.resolve() or parts in tails)


def digest_of(path: Path) -> str:
    """Of a file's content, or of all the files in a folder."""
    digest = hashlib.sha256()
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:32]


def _input_digests(path: Path, written: set[Path]) -> Iterator[str]:
    """One for each file, so that an input stays the same when it is moved, or when files are added to its folder."""
    within = (file for depth in range(3) for file in sorted(path.glob("[!.]*/" * depth + "[!.]*")))
    for file in islice(filter(os.path.isfile, [path, *within]), MOST_HASHED_FILES):
        if written.isdisjoint([file.resolve(), *file.resolve().parents]):
            with suppress(OSError), file.open("rb") as content:  # the reader reports what cannot be read
                size, start = file.stat().st_size, content.read(HASHED_BYTES)
                content.seek(max(len(start), size - HASHED_BYTES))
                yield hashlib.sha256(b"%d %b%b" % (size, start, content.read(HASHED_BYTES))).hexdigest()[:32]
