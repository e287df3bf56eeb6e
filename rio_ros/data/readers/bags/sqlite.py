"""ROS 2 sqlite3 files, whole, damaged or cut short."""

import sqlite3
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

from rio_ros.data.readers.bags.storage import Message, Topic

MAGIC = b"SQLite format 3\0"
LARGEST_ID = 2**48


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = self.ros1 = False
        tables = {name for (name,) in self._rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
        self.topics: list[Topic] = []
        if not tables >= {"topics", "messages"}:
            return
        definitions: dict[str, str] = {}
        if "message_definitions" in tables:  # since Iron
            definitions = dict(self._rows("SELECT topic_type, encoded_message_definition FROM message_definitions"))
        counts = Counter(map(itemgetter(1), self._message_rows("topic_id")))
        self.topics = [
            Topic(name, kind, str(definitions.get(kind) or ""), counts[key])
            for key, name, kind in self._rows(
                "SELECT id, name, type FROM topics WHERE typeof(name) = 'text' AND typeof(type) = 'text'"
            )
        ]

    def messages(self, topic: str) -> Iterator[Message]:
        # The lost part of a page reads as rows of NULL. In a file that was cut there, what follows is half zeros.
        wanted = "typeof(topic_id) = 'null' OR topic_id IN (SELECT id FROM topics WHERE name = :topic)"
        for _, time, data in self._message_rows("timestamp, data", wanted, topic):
            if isinstance(time, int) and isinstance(data, bytes):
                yield time, data
            else:
                self.damaged = True
                if any(self.path.stat().st_size % size for (size,) in self._rows("PRAGMA page_size")):
                    return

    def _message_rows(self, columns: str, wanted: str = "1", topic: str = "") -> Iterator[Any]:
        """The id and `columns` of the wanted rows, in order, reading on past damaged pages."""
        query = f"SELECT id, {columns} FROM messages WHERE id >= :start AND ({wanted}) ORDER BY id"
        single = f"SELECT id, {columns}, ({wanted}) FROM messages WHERE id >= :start ORDER BY id LIMIT 1"

        def row_from(start: int) -> list[Any] | None:
            """A list of one row, or of none past the end. None where a page is damaged."""
            try:
                return database.execute(single, {"start": start, "topic": topic}).fetchall()
            except sqlite3.DatabaseError:
                return None

        start = 0
        with self._connection() as database:
            while start < LARGEST_ID:
                try:
                    for row in database.execute(query, {"start": start, "topic": topic}):
                        start = max(start, row[0] + 1)
                        yield row
                    return
                except sqlite3.DatabaseError:
                    self.damaged = True
                # Row by row up to the damage, then in growing strides over it, then back to where it ends.
                while (rows := row_from(start)) and rows[0][0] >= start:
                    start = rows[0][0] + 1
                    if rows[0][-1]:
                        yield rows[0][:-1]
                lost, beyond = start, start + 1
                while beyond < LARGEST_ID and row_from(beyond) is None:
                    lost, beyond = beyond, beyond + 1 + (beyond - start) // 8
                if beyond >= LARGEST_ID or rows == []:
                    return
                start = lost + 1 + bisect_left(range(lost + 1, beyond), True, key=lambda at: row_from(at) is not None)

    def _rows(self, query: str) -> Iterator[Any]:
        """The rows up to the first damaged page."""
        with self._connection() as database:
            try:
                for row in database.execute(query):  # noqa: UP028 (`yield from` would close it twice)
                    yield row
            except sqlite3.DatabaseError:
                self.damaged = True

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        # Immutable, so that nothing is written beside the bag.
        with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?immutable=1", uri=True)) as database:
            with suppress(sqlite3.DatabaseError):  # the queries will fail too
                # Without this, sqlite refuses a file that is shorter than its header says.
                database.execute("PRAGMA writable_schema = ON")
            yield database
