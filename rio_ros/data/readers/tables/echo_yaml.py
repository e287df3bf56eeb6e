"""The YAML that `ros2 topic echo` and `rostopic echo` print, as a table with one row for each message.

They write one value to a line, which is read many times faster than by a YAML parser, and past a cut or a warning.
"""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rio_ros.data.readers import limits

LINE = re.compile(r"( *)(?:- |(\w+):(?: |$))(.*)")
HEAD_CHARACTERS = 2**15
NAMING_MESSAGES = 3  # the first may be cut


def matches(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(HEAD_CHARACTERS)
    return bool(
        re.search(r"^\w+:\s*$", head, re.MULTILINE) and re.search(r"^(?: *- | *\w+: ).*\n---$", head, re.MULTILINE)
    )


def as_table(path: Path, target: Path) -> Path:
    limits.check_size(path.name, path.stat().st_size)
    names = max(map(list[str], islice(_messages(path), NAMING_MESSAGES)), key=len, default=list[str]())
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(names)
        writer.writerows([message.get(name, "") for name in names] for message in _messages(path))
    return target


def _messages(path: Path) -> Iterator[dict[str, str]]:
    """Each one's values by names such as `header.stamp.sec` and `orientation_covariance0`."""
    message: dict[str, str] = {}
    keys, name, index = list[str](), "", 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if line.startswith("---"):
                yield message
                message = {}
            elif found := LINE.match(line):
                indent, key, value = found.groups()
                if key:
                    keys[len(indent) // 2 :] = [key]
                    name, index = ".".join(keys), 0
                if key and not value.startswith("["):
                    message |= {name: value} if value.strip() else {}
                    continue
                for item in value.strip("[] ").split(","):
                    message[f"{name}{index}"] = item
                    index += 1
