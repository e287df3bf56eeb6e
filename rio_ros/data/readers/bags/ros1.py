"""ROS 1 bags (wiki.ros.org/Bags/Format/2.0), indexed or not."""

import io
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from rio_ros.data.readers.bags.storage import Message, Topic, check_block, unpack

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, BAG_HEADER, INDEX, CHUNK, CHUNK_INFO, CONNECTION = (bytes([opcode]) for opcode in range(2, 8))
MAX_HEADER_BYTES = 65_536
LENGTH = struct.Struct("<I")
PAIR = struct.Struct("<II")

Fields = dict[bytes, bytes]


class Ros1Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged, self.ros1 = False, True
        self._size = path.stat().st_size
        self._connections: dict[int, tuple[str, str, str]] = {}  # topic, type, definition
        self._counts: Counter[int] = Counter()
        self._chunk_connections: dict[int, tuple[int, ...]] = {}  # by the chunk's offset

        header: Fields = next((fields for fields, _ in self._records(len(MAGIC))), {})
        index_start = _number(header, b"index_pos")
        self.damaged = not 0 < index_start <= self._size
        if not self.damaged:
            self._survey(index_start)
            self.damaged |= len(self._chunk_connections) != _number(header, b"chunk_count")
        if self.damaged:
            self._survey(len(MAGIC))
        self.topics = [Topic(*details, self._counts[key]) for key, details in self._connections.items()]

    def messages(self, topic: str) -> Iterator[Message]:
        wanted = {key for key, details in self._connections.items() if details[0] == topic}
        for fields, data in self._records(len(MAGIC), wanted):
            if fields[b"op"] == MESSAGE and _number(fields, b"conn") in wanted:
                if len(fields.get(b"time", b"")) != PAIR.size:
                    self.damaged = True
                    continue
                seconds, nanoseconds = PAIR.unpack(fields[b"time"])
                yield seconds * 10**9 + nanoseconds, data

    def _survey(self, start: int) -> None:
        """Learn the topics from the index or, from the file's start, by counting."""
        self._counts.clear()
        for fields, data in self._records(start):
            if fields[b"op"] == MESSAGE:
                self._counts[_number(fields, b"conn")] += 1
            elif fields[b"op"] == CONNECTION:
                about = _fields(data)
                topic, kind, definition = (
                    text.decode(errors="replace")
                    for text in (fields[b"topic"], about[b"type"], about.get(b"message_definition", b""))
                )
                self._connections[_number(fields, b"conn")] = topic, kind.replace("/", "/msg/"), definition
            elif fields[b"op"] == CHUNK_INFO and start != len(MAGIC):
                counts = dict(PAIR.iter_unpack(data))
                self._counts.update(counts)
                self._chunk_connections[_number(fields, b"chunk_pos")] = tuple(counts)

    def _records(self, offset: int, wanted: set[int] | None = None) -> Iterator[tuple[Fields, bytes]]:
        """Records in file order, those within chunks too. Chunks known to hold no wanted connection are skipped."""
        with self.path.open("rb") as file:
            for start, fields, length, whole in self._walk(file, offset, self._size):
                known = self._chunk_connections.get(start)
                if fields[b"op"] == INDEX or (wanted and known and wanted.isdisjoint(known)):
                    continue
                check_block(length)
                if fields[b"op"] == CHUNK:
                    content = unpack(file.read(length), fields[b"compression"].decode(errors="replace"))
                    self.damaged |= len(content) != _number(fields, b"size")
                    chunk = io.BytesIO(content)
                    for _, inner, size, complete in self._walk(chunk, 0, len(content)):
                        if complete:
                            yield inner, chunk.read(size)
                elif whole:  # the messages of a chunk that was never closed lie here too
                    yield fields, file.read(length)

    def _walk(self, file: IO[bytes], offset: int, end: int) -> Iterator[tuple[int, Fields, int, bool]]:
        """Each record's offset, header, data length and whether it is whole, with the file placed at its data."""
        while offset < end:
            file.seek(offset)
            header_length = int.from_bytes(file.read(4), "little")
            data_start = offset + header_length + 8
            if header_length > MAX_HEADER_BYTES or data_start > end:
                break
            fields = _fields(file.read(header_length))
            if b"op" not in fields:
                break
            length = int.from_bytes(file.read(4), "little")
            yield offset, fields, min(length, end - data_start), data_start + length <= end
            offset = data_start + length
        self.damaged |= offset != end


def _fields(header: bytes) -> Fields:
    fields, offset, end = {}, 0, len(header) - 4
    while offset < end:
        start = offset + 4
        offset = start + LENGTH.unpack_from(header, offset)[0]
        name, _, value = header[start:offset].partition(b"=")
        fields[name] = value
    return fields


def _number(fields: Fields, name: bytes) -> int:
    return int.from_bytes(fields.get(name, b""), "little")
