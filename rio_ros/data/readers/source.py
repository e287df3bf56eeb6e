"""What a format's reader hands to the functions that users call."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rio_ros.core.errors import RioError
from rio_ros.core.samples import Samples
from rio_ros.data.recording import Reference

CHUNK_SAMPLES = 16_384


@dataclass(frozen=True)
class Source:
    chunks: Iterable[Samples]
    length: int  # samples in all chunks
    reference: Callable[[str], Reference | None]  # reads the one of this name, or "auto"


def in_memory(samples: Samples, own_reference: Callable[[], Reference] | None = None) -> Source:
    """The source of a format that is read whole and has at most one reference."""

    def reference(name: str) -> Reference | None:
        found = own_reference() if own_reference else None
        if name == "auto" or (found and found.source == name):
            return found
        remedy = f"Use its own, {found.source}, or give" if found else "It has none of its own, so give"
        raise RioError(f"There is no reference or file called {name}. {remedy} the path of a TUM file.")

    chunks = (samples[start : start + CHUNK_SAMPLES] for start in range(0, len(samples), CHUNK_SAMPLES))
    return Source(chunks, len(samples), reference)
