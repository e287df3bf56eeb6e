"""Picks the reader by what a path holds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from rio_ros.data.readers import npz
from rio_ros.data.readers.bags import files, imu, references
from rio_ros.data.readers.bags.bag import Bag
from rio_ros.data.readers.source import Source


def pick(path: Path, topic: str | None, scratch: Callable[[], Path], notes: list[str]) -> Source:
    if parts := files.find_parts(path):
        bag = Bag(parts, scratch, notes)
        chosen = imu.choose(bag, topic)
        return Source(imu.chunks(bag, chosen), chosen.messages, partial(references.read, bag))
    return npz.read(path)
