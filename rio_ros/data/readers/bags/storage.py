"""What the three containers have in common."""

import bz2
import io
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import lz4.frame

from rio_ros.core.errors import RioError
from rio_ros.data.readers.limits import MAX_BLOCK_BYTES, MIB

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
OPENERS: dict[str, Callable[..., io.BufferedIOBase]] = {"bz2": bz2.open, "lz4": lz4.frame.open, "zstd": zstd.open}
UNPACKING_ERRORS = (EOFError, OSError, RuntimeError, zstd.ZstdError)

Message = tuple[int, bytes]  # receive time in ns, serialised message


class Topic(NamedTuple):
    name: str
    type: str  # as ROS 2 spells it: sensor_msgs/msg/Imu
    definition: str  # empty where the bag stores none
    messages: int


class Storage(Protocol):
    """One file of a bag."""

    path: Path
    topics: list[Topic]
    ros1: bool  # its messages are serialised as in ROS 1, not in CDR
    damaged: bool  # some of it could not be read

    def messages(self, topic: str) -> Iterator[Message]:
        """In the order of recording."""


def check_block(size: int) -> None:
    if size > MAX_BLOCK_BYTES:
        raise RioError(
            f"The bag has a chunk or message over the limit of {MAX_BLOCK_BYTES // MIB} MiB. "
            "Rewrite it with only the topics that are needed."
        )


def unpack(packed: bytes, compression: str) -> bytes:
    """A chunk's content, or nothing if it is damaged."""
    if compression in ("", "none"):
        return packed
    if compression not in OPENERS:
        raise RioError(f"The bag is compressed with {compression[:20]!r}. Rewrite it with zstd, lz4, bz2 or none.")
    content = io.BytesIO()
    try:
        with OPENERS[compression](io.BytesIO(packed)) as file:
            while piece := file.read(MIB):
                content.write(piece)
                check_block(content.tell())
    except UNPACKING_ERRORS:
        return b""
    return content.getvalue()
