"""Finding the columns that belong together, and the unit that a name declares."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, takewhile, zip_longest
from typing import NamedTuple

from rio_ros.core.errors import RioError

BRACKETS = re.compile(r"[(\[].*[)\]]")
INDEX = re.compile(r"[(\[]([0-3])[)\]]")
WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
LONGEST_NAME = 200
LONGEST_UNIT = 4  # words, as in "meters per second squared"
HEADER_ROWS = 4


class Axes(NamedTuple):
    """Columns whose names differ only in the axis."""

    columns: list[int]
    stem: str  # the plain name without the axis
    tail: str  # the part of the stem that follows the axis


def _ascii(name: str) -> str:
    return unicodedata.normalize("NFKC", name[:LONGEST_NAME].replace("º", "°")).replace("°", " deg ").replace("μ", "u")


def plain(name: str) -> str:
    """Without case, spaces and punctuation, so "Acc_X [m/s^2]" is "accxms2"."""
    return re.sub(r"[\W_]", "", _ascii(name).lower())


def words(name: str) -> list[str]:
    return [word.lower() for word in WORDS.findall(_ascii(name))]


def spellings(name: str) -> tuple[str, str]:
    """Plain: without whatever it has in brackets but an index, and whole."""
    return plain(BRACKETS.sub("", INDEX.sub(r"\1", name[:LONGEST_NAME]))), plain(name)


def common_start(first: str, second: str) -> int:
    """In characters."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))


def unit_in(name: str, units: Collection[str], tail: str = "") -> str:
    """The longest of `units` that words of the name spell, or else its `tail`. Empty if there is none."""
    parts = words(name)
    runs = ("".join(parts[i : i + n]) for i in range(len(parts)) for n in range(1, LONGEST_UNIT + 1))
    bracketed = map(plain, re.findall(r"[(\[]([^)\]]*)", name[:LONGEST_NAME]))
    return max((run for run in (*bracketed, *runs, tail) if run in units), key=len, default="")


def headers(above: list[list[str]]) -> Iterator[list[str]]:
    """Ways to read the lines above the data as names: one alone, or with a row of units below or of groups above."""
    yield from reversed(above)
    for row in reversed(above[-HEADER_ROWS:-1]):
        if sum(map(bool, row)) > 1:
            padded = row + [""] * (len(above[-1]) - len(row))
            upper: Iterator[str] = accumulate(padded, lambda last, name: name or last)  # a name spans its group
            yield [f"{name} [{detail}]" for name, detail in zip_longest(upper, above[-1], fillvalue="")]


def find_axes(names: list[str], *namings: Sequence[str]) -> list[Axes]:
    """Each complete set of columns, by the first of the `namings` that fits, such as "xyz" or "012"."""
    spelled, found = [spellings(name) for name in names], []
    used: set[int] = set()
    for naming in namings:
        axis = re.compile("|".join(naming))
        for spelling in range(2):
            sets: dict[tuple[str, str], dict[str, list[int]]] = {}
            for column, text in enumerate(both[spelling] for both in spelled):
                for at in axis.finditer(text) if column not in used else ():
                    sets.setdefault((text[: at.start()], text[at.end() :]), {}).setdefault(at[0], []).append(column)
            for (head, tail), by_axis in sets.items():
                # A second sensor under the same names gives a second set.
                for columns in zip(*(by_axis.get(name, []) for name in naming), strict=False):
                    if used.isdisjoint(columns):
                        used.update(columns)
                        found.append(Axes(list(columns), head + tail, tail))
    return sorted(found)


def named_columns(wanted: str, names: list[str], count: int, option: str) -> list[int] | None:
    """The columns that an option lists by name or by number from 1, or None if this table lacks one."""
    listed = [name.strip() for name in wanted.split(",")] if count > 1 else [wanted.strip()]
    if len(set(listed)) != count or len(listed) != count:
        raise RioError(f"{option} takes {count} different columns with commas between them, not {wanted!r}.")
    columns = []
    for name in listed:
        spelled = [column for column, other in enumerate(names) if plain(name) in spellings(other)]
        numbered = [int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(names) else []
        columns += ([names.index(name)] if name in names and not numbered else numbered or spelled)[:1]
    return columns if len(columns) == count else None
