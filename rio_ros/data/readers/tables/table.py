"""A text table as people and spreadsheets save it: any separator, titles above and junk between the rows."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.readers import limits
from rio_ros.data.readers.tables.cells import as_milliseconds, number

SEPARATORS = ("\t", ";", ",", None)  # commas late, as they may be decimal; None is any run of spaces
SPACED_CELL = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")  # a unit in brackets stays with its name
HEAD_LINES = 500
PREVIEW_ROWS, SEARCHED_LINES = 300, 50_000
BLOCK_CHARACTERS = 2**18
JUNK_LINES, JUNK_SHARE = 20, 0.05  # beyond both, unreadable lines are no longer accidents
HOPELESS_LINES = 10_000


class Table:
    """`name` is for messages, and `label` may say which sensor it holds. Both are the file's by default."""

    def __init__(self, path: Path, notes: list[str], name: str = "", label: str = "", fewest: int = 3) -> None:
        self._fewest = fewest  # numbers in a row of data
        self.path, self.notes, self.name, self.label = path, notes, name or path.name, label or path.stem
        limits.check_size(self.name, path.stat().st_size)
        with path.open("rb") as file:
            if b"\0" in file.read(512):
                raise RioError(f"{self.name} is not a bag, an .npz, a zip or UTF-8 text. Save tables as CSV in UTF-8.")
        lines = list(islice(chain.from_iterable(self._blocks()), HEAD_LINES))
        rows, found = self._find_separator(lines)
        self.width = sorted(_filled_width(rows[i]) for i in found)[len(found) // 2]
        self._start = _first_row(rows, found, self.width)
        self.lines_above = lines[: self._start]
        self.above = [row for row in rows[: self._start] if any(row)]  # titles, names and units
        self.titles = [
            line for line, row in zip(self.lines_above, rows, strict=False) if sum(map(bool, row)) < self.width
        ]
        self.head = [rows[i] for i in found if i >= self._start]  # the first rows of data
        self._widest = max([self.width, *map(len, self.above[-1:])])
        self._first_rows: dict[tuple[int, ...], list[list[str]]] = {(): self.head}
        self._unpadded = {column for column in range(self.width) if _has_unpadded_milliseconds(self.preview(column))}

    def preview(self, column: int) -> list[str]:
        return [row[column] for row in self.head if column < len(row)]

    def fits(self, names: list[str]) -> bool:
        """Whether these can be its columns' names. Between spaces, a name of two words would shift the rest."""
        return len(names) >= self.width if self._separator else len(names) == self.width

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each line below the header, and its cells."""
        lines = islice(chain.from_iterable(self._blocks()), self._start, None)
        return ((line, self.split(line)) for line in lines if not line.startswith(("#", "%")))

    def first_numbers(self, columns: Sequence[int], filled: Sequence[int] = ()) -> Array:
        """Of the first rows that have something in the columns `filled`, with NaN where there is no number."""
        if (key := tuple(filled)) not in self._first_rows:
            rows = (cells for _, cells in islice(self.rows(), SEARCHED_LINES) if len(cells) > max(key))
            self._first_rows[key] = list(islice((row for row in rows if all(row[i] for i in key)), PREVIEW_ROWS))
        cells = [[self._number(row, column) for column in columns] for row in self._first_rows[key]]
        return np.array(cells, float).reshape(len(cells), len(columns))

    def numbers(self, columns: Sequence[int], optional: Sequence[int] = (), blank: Sequence[int] = ()) -> Array:
        """One row per line that has a number in all `columns`. The `optional` ones follow, NaN where they have none.

        A line that is empty in the columns `blank` and fills others belongs to another topic, and is passed over.
        """
        stray = self._stray_mark(columns)
        parts, rows, line_number = [np.empty((0, len(columns) + len(optional)))], 0, 0
        skipped, first_skipped = 0, ""
        for block in self._blocks():
            lines = block[max(0, self._start - line_number) :]
            line_number += len(block)
            values = self._parse_clean(lines, [*columns, *optional], stray)
            if values is None:
                values, faults = self._parse_each(lines, line_number - len(lines) + 1, columns, optional, blank, stray)
                skipped += len(faults)
                first_skipped = first_skipped or next(iter(faults), "")
            parts.append(values)
            rows += len(values)
            limits.check_rows(self.name, rows)
            if skipped > rows + HOPELESS_LINES:
                break
        if not rows and (empty := [column + 1 for column in columns if not any(self.preview(column))]):
            raise RioError(f"Column {empty[0]} of {self.name} is empty. Record or export it again with those values.")
        if skipped > JUNK_LINES + JUNK_SHARE * rows or not rows:
            raise RioError(
                f"Many lines of {self.name} cannot be read: {first_skipped}. "
                "Save plain numbers without thousands separators, and dates as 2024-01-31 12:00:00.000."
            )
        note = f"Skipped {skipped} unreadable lines of {self.name}; the first: {first_skipped}."
        if skipped and note not in self.notes:
            self.notes.append(note)
        return np.concatenate(parts)

    def _find_separator(self, lines: list[str]) -> tuple[list[list[str]], list[int]]:
        """The lines as cells, and which of them are data, by the first separator that makes many of them so."""
        options = []
        for self._separator in SEPARATORS:
            if self._separator and not any(self._separator in line for line in lines):
                continue
            rows = [self.split(line.lstrip("#% ")) for line in lines]
            found = [
                i for i, row in enumerate(rows) if not lines[i].startswith(("#", "%")) and _is_data(row, self._fewest)
            ]
            if 2 * len(found) > len(lines):
                return rows, found
            options.append((self._separator, rows, found))
        self._separator, rows, found = max(options, key=lambda option: len(option[2]))
        if not found:
            first = next((line.strip() for line in lines if line.strip()), "")
            what = f"Its first line is {first[:100]!r}." if first else "It is empty."
            raise RioError(f"{self.name} has no rows of numbers. {what} Record or export it again.")
        return rows, found

    def _number(self, cells: list[str], column: int) -> float | None:
        if column >= len(cells):
            return None
        return number(as_milliseconds(cells[column]) if column in self._unpadded else cells[column])

    def _blocks(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            while text := file.read(BLOCK_CHARACTERS):
                text += file.readline(limits.MAX_LINE_CHARACTERS + 1)
                lines = text.replace("\0", "?").removesuffix("\n").split("\n")  # a power cut leaves zeros
                if max(map(len, lines)) > limits.MAX_LINE_CHARACTERS:
                    raise RioError(
                        f"{self.name} has a line over the limit of {limits.MAX_LINE_CHARACTERS:,} characters. "
                        "Save it as CSV, with one sample per line."
                    )
                yield lines

    def split(self, line: str) -> list[str]:
        if self._separator is None:
            return SPACED_CELL.findall(line)
        if '"' not in line:
            return list(map(str.strip, line.split(self._separator)))
        return [cell.strip() for cell in next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))]

    def _stray_mark(self, columns: Sequence[int]) -> str:
        """Of comma and point, the one that is not this table's decimal mark, and so would separate thousands."""
        cells = [cell for column in columns for cell in self.preview(column) if ":" not in cell and number(cell)]
        comma, point = (next((cell for cell in cells if mark in cell), None) for mark in ",.")
        if comma and point:
            raise RioError(
                f"{self.name} has both {comma!r} and {point!r}, so one mark may separate thousands. "
                "Save it with one decimal mark and no thousands separators."
            )
        return "." if comma else "," if point else "\0"

    def _parse_clean(self, lines: list[str], columns: list[int], stray: str) -> Array | None:
        """The fast way, for a block of whole rows of plain numbers."""
        if not lines or not lines[0].strip():
            return None
        if self._separator != ",":
            if any(stray in line for line in lines):
                return None
            lines = [line.replace(",", ".") for line in lines]
        widths = {line.count(self._separator) + 1 if self._separator else len(line.split()) for line in lines}
        quoted_cells = '"' in lines[0]
        if len(widths) == 1 and not quoted_cells and _filled_width(self.split(lines[0])) <= self._widest:
            with suppress(ValueError, IndexError):
                return np.loadtxt(lines, delimiter=self._separator, usecols=columns, comments=None, ndmin=2)
        return None

    def _parse_each(
        self,
        lines: list[str],
        first_number: int,
        columns: Sequence[int],
        optional: Sequence[int],
        blank: Sequence[int],
        stray: str,
    ) -> tuple[Array, list[str]]:
        rows, faults, wanted = [], [], (*columns, *optional)
        for line_number, line in enumerate(lines, first_number):
            if not line.strip() or line.startswith("# "):
                continue
            cells = self.split(line)
            is_blank = blank and not any(cells[column] for column in blank if column < len(cells))
            if is_blank and any(cell for column, cell in enumerate(cells) if column not in columns):
                continue
            if _filled_width(cells) > self._widest:
                faults.append(f"line {line_number} has {len(cells)} cells where {self._widest} are expected")
                continue
            texts = [cells[column] if column < len(cells) else "" for column in wanted]
            row = [
                None if stray in text and ":" not in text else self._number(cells, column)
                for text, column in zip(texts, wanted, strict=True)
            ]
            if None in row[: len(columns)]:
                bad = row.index(None)
                faults.append(f"line {line_number} has {texts[bad][:40]!r} in column {columns[bad] + 1}")
            else:
                rows.append([math.nan if value is None else value for value in row])
        return np.array(rows).reshape(-1, len(columns) + len(optional)), faults


def _filled_width(cells: list[str]) -> int:
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell), 0)


def _first_row(rows: list[list[str]], data: list[int], width: int) -> int:
    """Where the data starts. A title may hold numbers too, but a short row below the header is another topic's."""
    first = start = next(i for i in data if _filled_width(rows[i]) > 0.7 * width)
    while start and (start - 1 in data or _is_sparse(rows[start - 1])):
        start -= 1
    return start if start and sum(map(bool, rows[start - 1])) > 0.7 * width else first


def _is_sparse(cells: list[str]) -> bool:
    return "" in cells and any(cells) and all(number(cell) is not None for cell in cells if cell)


def _has_unpadded_milliseconds(cells: list[str]) -> bool:
    """Whether times of day run in better order when the digits after the point count milliseconds."""
    if not (cells and ":" in cells[0]) or len({len(cell.rpartition(".")[2]) for cell in cells}) == 1:
        return False
    as_written, as_counts = (np.array([number(read(cell)) for cell in cells], float) for read in (str, as_milliseconds))
    return bool(np.sum(np.diff(as_counts) < 0) < np.sum(np.diff(as_written) < 0))


def _is_data(cells: list[str], fewest: int) -> bool:
    numbers = sum(number(cell) is not None for cell in cells if cell)
    return numbers >= fewest and 2 * numbers >= sum(map(bool, cells))
