"""ROS 2 sqlite3 files, whole or cut short."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from rio_ros.data.readers.bags.storage import Message, Topic

MAGIC = b"SQLite format 3\0"


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = False
        tables = {name for (name,) in self._rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
        self.topics: list[Topic] = []
        if not tables >= {"topics", "messages"}:
            return
        definitions: dict[str, str] = {}
        if "message_definitions" in tables:  # since Iron
            definitions = dict(self._rows("SELECT topic_type, encoded_message_definition FROM message_definitions"))
        counts = Counter(self._rows("SELECT topic_id FROM messages"))
        self.topics = [
            Topic(name, kind, str(definitions.get(kind) or ""), counts[key,])
            for key, name, kind in self._rows(
                "SELECT id, name, type FROM topics WHERE typeof(name) = 'text' AND typeof(type) = 'text'"
            )
        ]

    def messages(self, topic: str) -> Iterator[Message]:
        # The lost part of a page that was cut reads as rows of NULL, and what follows those is half zeros.
        wanted = "typeof(topic_id) = 'null' OR topic_id IN (SELECT id FROM topics WHERE name = ?)"
        for time, data in self._rows(f"SELECT timestamp, data FROM messages WHERE {wanted} ORDER BY id", topic):
            if not (isinstance(time, int) and isinstance(data, bytes)):
                self.damaged = True
                return
            yield time, data

    def _rows(self, query: str, *parameters: str) -> Iterator[Any]:
        """The rows up to the first damaged page."""
        # Immutable, so that nothing is written beside the bag.
        with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?immutable=1", uri=True)) as database:
            try:
                # Without this, sqlite refuses a file that is shorter than its header says.
                database.execute("PRAGMA writable_schema = ON")
                for row in database.execute(query, parameters):  # noqa: UP028 (`yield from` would close it twice)
                    yield row
            except sqlite3.DatabaseError:
                self.damaged = True
