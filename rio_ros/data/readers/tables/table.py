"""A text table as people and spreadsheets save it: any separator, titles above and junk between the rows."""

import csv
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.data.readers import limits
from rio_ros.data.readers.tables.cells import number

SEPARATORS = ("\t", ";", ",", None)  # commas late, as they may be decimal; None is any run of spaces
HEAD_LINES = 200
BLOCK_CHARACTERS = 2**18
JUNK_LINES, JUNK_SHARE = 20, 0.05  # beyond both, unreadable lines are no longer accidents
HOPELESS_LINES = 10_000


class Table:
    def __init__(self, path: Path, notes: list[str]) -> None:
        self.path = path
        self.notes = notes
        limits.check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            if b"\0" in file.read(512):
                raise RioError(f"{path.name} is not a bag, an .npz, a zip or UTF-8 text. Save tables as CSV in UTF-8.")
        lines = list(islice((line for block in self._blocks() for line in block), HEAD_LINES))
        for self._separator in SEPARATORS:
            rows = [self._split(line.lstrip("#% ")) for line in lines]
            found = [i for i, row in enumerate(rows) if not lines[i].startswith("#") and _is_data(row)]
            if found:
                break
        else:
            first = next((line.strip() for line in lines if line.strip()), "")
            what = f"Its first line is {first[:100]!r}." if first else "It is empty."
            raise RioError(f"{path.name} has no rows of numbers. {what} Record or export it again.")
        self.width = sorted(_filled_width(rows[i]) for i in found)[len(found) // 2]
        self._start = next(i for i in found if _filled_width(rows[i]) > 0.7 * self.width)  # titles may hold numbers
        self.above = [row for row in rows[: self._start] if any(row)]  # titles, names and units
        self.head = [rows[i] for i in found if i >= self._start]  # the first rows of data
        self._widest = max([self.width, *map(len, self.above[-1:])])

    def preview(self, column: int) -> list[str]:
        return [row[column] for row in self.head if column < len(row)]

    def numbers(self, columns: Sequence[int], optional: Sequence[int] = ()) -> Array:
        """One row per line that has a number in all `columns`. The `optional` ones follow, NaN where they have none."""
        stray = self._stray_mark(columns)
        parts, rows, line_number = [np.empty((0, len(columns) + len(optional)))], 0, 0
        skipped, first_skipped = 0, ""
        for block in self._blocks():
            lines = block[max(0, self._start - line_number) :]
            line_number += len(block)
            values = self._parse_clean(lines, [*columns, *optional], stray)
            if values is None:
                values, faults = self._parse_each(lines, line_number - len(lines) + 1, columns, optional, stray)
                skipped += len(faults)
                first_skipped = first_skipped or next(iter(faults), "")
            parts.append(values)
            rows += len(values)
            limits.check_rows(self.path.name, rows)
            if skipped > rows + HOPELESS_LINES:
                break
        if skipped > JUNK_LINES + JUNK_SHARE * rows or not rows:
            raise RioError(
                f"Many lines of {self.path.name} cannot be read: {first_skipped}. "
                "Save plain numbers without thousands separators, and dates as 2024-01-31 12:00:00.000."
            )
        if skipped:
            self.notes.append(f"Skipped {skipped} unreadable lines of {self.path.name}; the first: {first_skipped}.")
        return np.concatenate(parts)

    def _blocks(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            while text := file.read(BLOCK_CHARACTERS):
                text += file.readline(limits.MAX_LINE_CHARACTERS + 1)
                lines = text.replace("\0", "?").removesuffix("\n").split("\n")  # a power cut leaves zeros
                if max(map(len, lines)) > limits.MAX_LINE_CHARACTERS:
                    raise RioError(
                        f"{self.path.name} has a line over the limit of {limits.MAX_LINE_CHARACTERS:,} characters. "
                        "Save it as CSV, with one sample per line."
                    )
                yield lines

    def _split(self, line: str) -> list[str]:
        if self._separator is None:
            return line.split()
        return [cell.strip() for cell in next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))]

    def _stray_mark(self, columns: Sequence[int]) -> str:
        """Of comma and point, the one that is not this table's decimal mark, and so would separate thousands."""
        cells = [cell for column in columns for cell in self.preview(column) if ":" not in cell and number(cell)]
        comma, point = (next((cell for cell in cells if mark in cell), None) for mark in ",.")
        if comma and point:
            raise RioError(
                f"{self.path.name} has both {comma!r} and {point!r}, so one mark may separate thousands. "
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
        if len(widths) == 1 and not quoted_cells and _filled_width(self._split(lines[0])) <= self._widest:
            with suppress(ValueError, IndexError):
                return np.loadtxt(lines, delimiter=self._separator, usecols=columns, comments=None, ndmin=2)
        return None

    def _parse_each(
        self, lines: list[str], first_number: int, columns: Sequence[int], optional: Sequence[int], stray: str
    ) -> tuple[Array, list[str]]:
        rows, faults = [], []
        for line_number, line in enumerate(lines, first_number):
            if not line.strip() or line.startswith("# "):
                continue
            cells = self._split(line)
            if _filled_width(cells) > self._widest:
                faults.append(f"line {line_number} has {len(cells)} cells where {self._widest} are expected")
                continue
            texts = [cells[column] if column < len(cells) else "" for column in (*columns, *optional)]
            row = [None if stray in text and ":" not in text else number(text) for text in texts]
            if None in row[: len(columns)]:
                bad = row.index(None)
                faults.append(f"line {line_number} has {texts[bad][:40]!r} in column {columns[bad] + 1}")
            else:
                rows.append([math.nan if value is None else value for value in row])
        return np.array(rows).reshape(-1, len(columns) + len(optional)), faults


def _filled_width(cells: list[str]) -> int:
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell), 0)


def _is_data(cells: list[str]) -> bool:
    numbers = sum(number(cell) is not None for cell in cells)
    return numbers >= 3 and 2 * numbers >= sum(map(bool, cells))
