"""Tables whose rows are of several kinds, one for each sensor or device, told apart by one cell."""

import re
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import IO

from rio_ros.core.errors import RioError
from rio_ros.data.readers.tables.cells import number
from rio_ros.data.readers.tables.columns import plain
from rio_ros.data.readers.tables.sensors import named_kind, read_header
from rio_ros.data.readers.tables.table import Table

MOST_KINDS = 64
DEVICE_NUMBER = re.compile("(?:sensor|device|imu|node)(?:id|no|nr|number|index|type)?|id?|instance")
QUOTED = re.compile("'(.*)'")


def split(table: Table, scratch: Callable[[], Path]) -> list[Table]:
    """One table for each kind of row, or just `table`."""
    names, vectors = read_header(table)
    whole = {"gyro", "accel"} <= {vector.kind for vector in vectors}
    column = next((column for column in range(table.width) if _tells_kinds(table, names, column, whole)), None)
    if column is None:
        return [table]

    folder, files = Path(tempfile.mkdtemp(dir=scratch())), dict[str, tuple[str, IO[str]]]()
    key_of = lru_cache(MOST_KINDS)(plain)
    with ExitStack() as stack:
        for line, cells in table.rows():
            kind = cells[column] if column < len(cells) else ""
            if (key := key_of(kind)) and key not in files and len(files) < MOST_KINDS:
                files[key] = kind, stack.enter_context((folder / str(len(files))).open("w", encoding="utf-8"))
                header = _own_header(table, kind, column)
                files[key][1].writelines(f"{above}\n" for above in ([header] if header else table.lines_above))
            if key in files:
                files[key][1].write(line + "\n")
    tables = []
    for _, (kind, file) in sorted(files.items()):
        with suppress(RioError):  # a kind that holds no numbers
            tables.append(Table(Path(file.name), table.notes, f"the {kind} rows of {table.name}", kind))
    return tables


def _tells_kinds(table: Table, names: list[str], column: int, whole: bool) -> bool:
    """Whether its cells name sensors, or take turns as the devices of one log do."""
    cells = table.preview(column)
    kinds = set(cells)
    if not 0 < len(kinds) <= MOST_KINDS or "" in kinds:
        return False
    is_text = all(number(kind) is None for kind in kinds)
    if is_text and (any(named_kind(plain(kind)) for kind in kinds) and not whole):
        return True
    if is_text and all(_own_header(table, kind, column) for kind in kinds):
        return True
    take_turns = sum(cell != following for cell, following in pairwise(cells)) > 0.3 * len(cells) > 3 * len(kinds)
    return take_turns and (is_text or (column < len(names) and bool(DEVICE_NUMBER.fullmatch(plain(names[column])))))


def _own_header(table: Table, kind: str, column: int) -> str:
    """The line above the data that has this kind where its rows do, and names their cells. It may be in a comment."""
    for line in table.lines_above if plain(kind) else ():
        for text in (line.lstrip("#% "), *QUOTED.findall(line)):
            cells = table.split(text)
            if len(cells) > max(3, column) and plain(cells[column]) == plain(kind):
                return text
    return ""
