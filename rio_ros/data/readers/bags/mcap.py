"""MCAP files (mcap.dev/spec), whole or cut short.

The `mcap` package refuses a file that was never closed and stops at a damaged chunk, so only the tests use it.
"""

import struct
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

from rio_ros.data.readers.bags.storage import Message, Topic, check_block, unpack

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, CHUNK_INDEX, STATISTICS = 2, 3, 4, 5, 6, 8, 11
RECORD = struct.Struct("<BQ")  # opcode, length
MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, log time
FOOTER_TAIL = struct.Struct("<Q12x8s")  # where the summary starts, magic
HARMLESS_OVERLAP_NS = 50_000_000  # a recorder's threads leave this much between the topics of neighbouring chunks


class Chunk(NamedTuple):
    start: int  # ns, of its earliest message
    end: int
    offset: int  # in the file


class Mcap:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = self.ros1 = False
        self._size = path.stat().st_size
        self._schemas: dict[int, tuple[str, str]] = {}  # type, definition
        self._channels: dict[int, tuple[str, int]] = {}  # topic, schema
        self._counts: Counter[int] = Counter()
        self._chunk_channels: dict[int, tuple[int, ...]] = {}  # by the chunk's offset
        self._chunks: set[Chunk] = set()

        self._survey(self._summary_start())
        if self.damaged or not (self._schemas and self._channels and self._counts):
            self._counts.clear()
            self._chunks.clear()
            self._survey(len(MAGIC))
        self.topics = [
            Topic(name, *self._schemas.get(schema, ("", "")), self._counts[channel])
            for channel, (name, schema) in self._channels.items()
        ]

    def messages(self, topic: str) -> Iterator[Message]:
        wanted = {channel for channel, (name, _) in self._channels.items() if name == topic}
        chunks = sorted(c for c in self._chunks if not wanted.isdisjoint(self._chunk_channels.get(c.offset, wanted)))
        groups = _overlapping(chunks)
        if len(groups) == len(chunks) and chunks == sorted(chunks, key=attrgetter("offset")):
            return self._messages(wanted, len(MAGIC))
        return chain.from_iterable(self._merged(group, wanted) for group in groups)

    def _messages(self, wanted: set[int], offset: int, one_chunk: bool = False) -> Iterator[Message]:
        for opcode, body in self._records(offset, wanted, one_chunk):
            if opcode == MESSAGE:
                channel, time = MESSAGE_HEAD.unpack_from(body)
                if channel in wanted:
                    yield time, body[MESSAGE_HEAD.size :]

    def _merged(self, chunks: list[Chunk], wanted: set[int]) -> Iterator[Message]:
        """Overlapping chunks by time. If the recorder's clock went back within one, they keep the file's order."""

        def read(chunk: Chunk) -> Iterator[Message]:
            return self._messages(wanted, chunk.offset, one_chunk=True)

        if len(chunks) == 1 or any(a[0] > b[0] for chunk in chunks for a, b in pairwise(read(chunk))):
            yield from chain.from_iterable(map(read, sorted(chunks, key=attrgetter("offset"))))
            return
        waiting: list[Message] = []
        for chunk in chunks:
            ready = bisect_left(waiting, chunk.start, key=itemgetter(0))
            yield from waiting[:ready]
            waiting = sorted([*waiting[ready:], *read(chunk)], key=itemgetter(0))
        yield from waiting

    def _summary_start(self) -> int:
        with self.path.open("rb") as file:
            file.seek(max(0, self._size - FOOTER_TAIL.size))
            start, magic = FOOTER_TAIL.unpack(file.read().rjust(FOOTER_TAIL.size))
        return int(start) if magic == MAGIC and 0 < start < self._size else len(MAGIC)

    def _survey(self, start: int) -> None:
        """Learn the topics from the summary or, from the file's start, by counting."""
        for opcode, body in self._records(start):
            key = int.from_bytes(body[:2], "little")
            if opcode == MESSAGE:
                self._counts[key] += 1
            elif opcode == SCHEMA:
                name, encoding, definition = _strings(body, 2, 3)
                self.ros1 |= encoding == "ros1msg"
                self._schemas[key] = name.replace("/", "/msg/") if name.count("/") == 1 else name, definition
            elif opcode == CHANNEL:
                self._channels[key] = _strings(body, 4, 1)[0], int.from_bytes(body[2:4], "little")
            elif opcode == STATISTICS and start != len(MAGIC):
                self._counts = Counter(_channel_map(body, 42))
            elif opcode == CHUNK_INDEX:
                self._chunks.add(chunk := Chunk(*struct.unpack_from("<3Q", body)))
                if channels := tuple(_channel_map(body, 32)):
                    self._chunk_channels[chunk.offset] = channels

    def _records(
        self, offset: int, wanted: set[int] | None = None, one_chunk: bool = False
    ) -> Iterator[tuple[int, bytes]]:
        """Records in file order, those within chunks too. Chunks known to hold no wanted channel are skipped."""
        with self.path.open("rb") as file:
            while offset + RECORD.size <= self._size:
                file.seek(offset)
                opcode, length = RECORD.unpack(file.read(RECORD.size))
                if opcode == FOOTER:
                    return
                if not opcode:  # a power cut leaves zeros
                    break
                channels, start = self._chunk_channels.get(offset), offset
                offset += RECORD.size + length
                missing = max(0, offset - self._size)
                if opcode == CHUNK and not (wanted and channels and wanted.isdisjoint(channels)):
                    check_block(length - missing)
                    chunk = file.read(length - missing)
                    if wanted is None and len(chunk) >= 16:  # a survey, for want of an index
                        earliest, latest = struct.unpack_from("<2Q", chunk)
                        self._chunks.add(Chunk(earliest, latest, start))
                    yield from self._chunk_records(chunk, whole=not missing)
                    if one_chunk:
                        return
                elif opcode in (SCHEMA, CHANNEL, MESSAGE, CHUNK_INDEX, STATISTICS) and not missing:
                    check_block(length)
                    yield opcode, file.read(length)
        self.damaged = True

    def _chunk_records(self, chunk: bytes, whole: bool) -> Iterator[tuple[int, bytes]]:
        if len(chunk) < 40:
            return
        size, checksum, name_length = struct.unpack_from("<QII", chunk, 16)
        content = unpack(chunk[40 + name_length :], _strings(chunk, 28, 1)[0])
        if whole and (len(content) != size or checksum not in (0, zlib.crc32(content))):
            self.damaged = True
            return
        offset, end = 0, len(content)
        while offset + RECORD.size <= end:
            opcode, length = RECORD.unpack_from(content, offset)
            start = offset + RECORD.size
            offset = start + length
            if offset > end or not opcode:
                self.damaged = True
                return
            yield opcode, content[start:offset]


def _overlapping(chunks: list[Chunk]) -> list[list[Chunk]]:
    """Chunks in order of their starts, grouped where they cover the same time."""
    groups: list[list[Chunk]] = []
    end = 0
    for chunk in chunks:
        if not groups or chunk.start > end - HARMLESS_OVERLAP_NS:
            groups.append([])
        groups[-1].append(chunk)
        end = max(end, chunk.end)
    return groups


def _strings(body: bytes, offset: int, count: int) -> list[str]:
    strings = []
    for _ in range(count):
        end = offset + 4 + int.from_bytes(body[offset : offset + 4], "little")
        strings.append(body[offset + 4 : end].decode(errors="replace"))
        offset = end
    return strings


def _channel_map(body: bytes, offset: int) -> dict[int, int]:
    (length,) = struct.unpack_from("<I", body, offset)
    return dict(struct.iter_unpack("<HQ", body[offset + 4 : offset + 4 + length]))
