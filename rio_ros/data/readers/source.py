"""What a format's reader hands to the functions that users call."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from rio_ros.core.errors import RioError
from rio_ros.core.readings import Readings
from rio_ros.core.samples import Samples
from rio_ros.data.recording import Reference


class Offer(NamedTuple):
    """One topic, array or table of a sensor beside the IMU."""

    name: str
    read: Callable[[], Readings]
    rank: int | None = 0  # "auto" takes the lowest, and never one with None


@dataclass(frozen=True)
class Source:
    chunks: Iterable[Samples]
    length: int  # samples in all chunks
    reference: Callable[[str], Reference | None]  # reads the one of this name, or "auto"
    offers: Callable[[str], list[Offer]] = lambda _: []  # of the side sensor of this name


def in_memory(samples: Samples, own_reference: Callable[[], Reference] | None = None) -> Source:
    """The source of a format that is read whole."""
    return Source(samples.chunks(), len(samples), only_reference(own_reference))


def only_reference(own_reference: Callable[[], Reference] | None) -> Callable[[str], Reference | None]:
    """For a format that has at most one reference, which is then a dataset's own."""

    def reference(name: str) -> Reference | None:
        found = replace(own_reference(), published=True) if own_reference else None
        if name == "auto" or (found and found.source == name):
            return found
        remedy = f"Use its own, {found.source}, or give" if found else "It has none of its own, so give"
        raise RioError(f"There is no reference or file called {name}. {remedy} the path of a TUM file.")

    return reference
