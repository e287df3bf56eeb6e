"""A bag's topics and messages, whatever its container and however many files it has."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from rio_ros.core.errors import RioError
from rio_ros.data.readers.bags.files import open_part
from rio_ros.data.readers.bags.storage import ZSTD_MAGIC, Message, Topic, unpack

IDL_SEPARATOR = "=" * 80 + "\nIDL: "
LISTED_TOPICS = 30


class Bag:
    def __init__(self, parts: list[Path], scratch: Callable[[], Path], notes: list[str]) -> None:
        self.notes = notes
        self._parts = [open_part(part, scratch) for part in parts]
        self.ros1 = self._parts[0].ros1
        self.topics: dict[str, Topic] = {}
        for topic in chain.from_iterable(part.topics for part in self._parts):
            earlier = self.topics.get(topic.name, topic._replace(messages=0))
            self.topics[topic.name] = earlier._replace(messages=earlier.messages + topic.messages)
        if len(parts) > 1:
            notes.append(f"Read {len(parts)} files as one bag, from {parts[0].name} to {parts[-1].name}.")
        if not any(topic.messages for topic in self.topics.values()):
            if any(part.damaged for part in self._parts):
                raise RioError(
                    "The bag is unindexed or cut short (the recording was not closed) and holds no messages that "
                    "can be recovered. Copy or record it again."
                )
            raise RioError(f"The bag is empty: it holds no messages. {self.listing()} Record it again.")

    def find(self, name: str) -> Topic | None:
        """The topic of this name, with or without the leading slash."""
        return self.topics.get(name) or self.topics.get(f"/{name}") or self.topics.get(name.lstrip("/"))

    def listing(self) -> str:
        names = [f"{topic.name} ({topic.type})" for topic in islice(self.topics.values(), LISTED_TOPICS)]
        more = f" and {len(self.topics) - len(names)} more" if len(self.topics) > len(names) else ""
        return f"Its topics: {', '.join(names) or 'none'}{more}."

    def messages(self, topic: Topic) -> Iterator[Message]:
        for part in self._parts:
            for message in part.messages(topic.name):
                if not self.ros1 and message[1].startswith(ZSTD_MAGIC):  # compressed message by message
                    yield message[0], unpack(message[1], "zstd")
                else:
                    yield message
            if part.damaged:
                self.note(f"{part.path.name} is truncated, unindexed or damaged. Its intact messages were read.")

    def decoded(self, topic: Topic) -> Iterator[tuple[float, Any]]:
        """Receive time in s and message, one by one."""
        types = self.types(topic)
        deserialize = types.deserialize_ros1 if self.ros1 else types.deserialize_cdr
        skipped = 0
        for time, data in self.messages(topic):
            try:
                yield time / 1e9, deserialize(data, topic.type)
            except SerdeError:
                skipped += 1
        self.note_skipped(topic, skipped)

    def note_skipped(self, topic: Topic, count: int) -> None:
        if count:
            self.note(f"Skipped {count} messages on {topic.name} that could not be decoded.")

    def note(self, note: str) -> None:
        if note not in self.notes:  # a topic may be read twice
            self.notes.append(note)

    def types(self, topic: Topic) -> Typestore:
        """The topic's type as ROS defines it, or else as the bag does."""
        standard = get_typestore(Stores.ROS1_NOETIC if self.ros1 else Stores.ROS2_HUMBLE)
        if topic.type in standard.fielddefs or not topic.definition:
            return standard
        types = get_typestore(Stores.EMPTY)
        try:
            if topic.definition.startswith(IDL_SEPARATOR):
                definitions = {}
                for section in topic.definition.split(IDL_SEPARATOR)[1:]:
                    definitions.update(get_types_from_idl(section.partition("\n")[2]))
            else:
                definitions = get_types_from_msg(topic.definition, topic.type)
            types.register(definitions)
            types.get_msgdef(topic.type)  # builds the decoder, where a definition that merely parses can still fail
        except Exception as error:
            raise RioError(f"The bag's definition of {topic.type} cannot be parsed. Choose another topic.") from error
        return types
