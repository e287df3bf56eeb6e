"""Any recording in, whatever its format. Samples are passed on as recorded: the core checks them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.readers import formats, limits
from rio_ros.data.readers.opening import input_name, opening
from rio_ros.data.readers.source import Source
from rio_ros.data.recording import Recording

__all__ = ["Stream", "input_name", "read_recording", "stream_recording"]


@dataclass
class Stream:
    """Iterating opens the input and yields its samples in chunks."""

    path: Path
    topic: str | None = None
    length: int = 0  # samples in all, known from the first chunk on
    notes: list[str] = field(default_factory=list)  # complete after the last chunk

    @property
    def name(self) -> str:
        return input_name(self.path)

    def __iter__(self) -> Iterator[Samples]:
        self.notes.clear()
        with opening(self.path) as scratch:
            source = formats.pick(self.path, self.topic, scratch, self.notes)
            self.length = source.length
            yield from _chunks(source)


def stream_recording(path: str | Path, *, topic: str | None = None) -> Stream:
    """The IMU samples in chunks. A bag of any size takes the same memory."""
    return Stream(Path(path), topic)


def read_recording(path: str | Path, *, topic: str | None = None, reference: str | Path | None = None) -> Recording:
    """A whole recording.

    `reference` is None to read none, "auto" for the only candidate if there is one, or else a topic, a tf child
    frame or the path of a TUM file.
    """
    path = Path(path)
    notes: list[str] = []
    with opening(path) as scratch:
        source = formats.pick(path, topic, scratch, notes)
        limits.check_rows("The recording", source.length)
        track = None if reference is None else source.reference(str(reference))
        return Recording(input_name(path), Samples.join(list(_chunks(source))), track, notes)


def _chunks(source: Source) -> Iterator[Samples]:
    chunks = filter(len, source.chunks)
    first = next(chunks, None)
    if first is None:
        raise RioError("It holds no IMU samples that can be read. Record or export it again.")
    yield first
    yield from chunks
