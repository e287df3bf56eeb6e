"""What a column's name says it holds, and in which unit."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate, zip_longest
from typing import NamedTuple

from rio_ros.core.arrays import DEGREE, GRAVITY

# Names and units are matched without case, spaces and punctuation, so "Acc_X [m/s^2]" is "accxms2".
ACCEL_UNITS = {
    **dict.fromkeys(("ms2", "mps2", "mss", "msec2", "mpss"), 1.0),
    **dict.fromkeys(("g", "gs"), GRAVITY),
    "mg": GRAVITY / 1000,
    "fts2": 0.3048,
}
GYRO_UNITS = {
    **dict.fromkeys(("rads", "rads1", "radps", "radsec", "radpers"), 1.0),
    **dict.fromkeys(("degs", "degs1", "degps", "degsec", "degpers", "degreess", "dps", "deg"), DEGREE),
    "mdps": DEGREE / 1000,
    "mrads": 1e-3,
    "rpm": 6 * DEGREE,
}
NOT_READINGS = re.compile("bias|cov|std|var|offset|error|angularacc|mag|accuracy")
GRAVITY_FREE = re.compile("lin|user|free|dyn")
BRACKETS = re.compile(r"[(\[].*[)\]]")


class Quantity(NamedTuple):
    names: str  # a regular expression for the name without its axis and unit
    units: dict[str, float]  # factors to SI
    axes: str = "xyz"


ACCEL = Quantity(r".*acc.*|(imu\d*|raw)?a(rss|raw)?", ACCEL_UNITS)
GYRO = Quantity(r".*(gyr|ang(ular)?(vel|rate|speed)|rot(ation)?rate|omega).*|(imu\d*|raw)?[gw](rss|raw)?", GYRO_UNITS)
ORIENTATION = Quantity(r".*orientation|(imu)?q(uat(ernion)?)?", {}, "xyzw")


class Vector(NamedTuple):
    columns: list[int]
    scales: list[float]
    name: str


def plain(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).lower().replace("°", "deg").replace("μ", "u")
    return re.sub(r"[\W_]", "", name)


def spellings(name: str) -> tuple[str, str]:
    """As it is, and without whatever it has in brackets."""
    return plain(name), plain(BRACKETS.sub("", name))


def headers(above: list[list[str]]) -> Iterator[list[str]]:
    """Ways to read the lines above the data as names: with a row of units below or of groups above, or one alone."""
    if len(above) > 1 and sum(map(bool, above[-2])) > 1:
        padded = above[-2] + [""] * (len(above[-1]) - len(above[-2]))
        upper: Iterator[str] = accumulate(padded, lambda last, name: name or last)  # a name spans its group
        yield [f"{name} [{detail}]" for name, detail in zip_longest(upper, above[-1], fillvalue="")]
    yield from reversed(above)


def find_vectors(names: list[str], quantity: Quantity) -> list[Vector]:
    """The complete sets of columns for this quantity, those likely to include gravity first."""
    axis, unit = f"(?P<axis>[{quantity.axes}])(?:axis)?", f"(?P<unit>{'|'.join(quantity.units)})"
    patterns = (
        f"(?P<name>{quantity.names}){axis}{unit}?(?:raw)?",
        f"{axis}(?P<name>{quantity.names}){unit}",
        f"{axis}(?P<name>{quantity.names}){unit}?",
        f"(?P<name>){axis}{unit}",  # the unit alone tells, as in "X (rad/s)"
    )
    sets: dict[str, dict[str, tuple[int, float]]] = {}
    for column, name in enumerate(names):
        matches = (re.fullmatch(pattern, text) for text in spellings(name[:200]) for pattern in patterns)
        found = next(filter(None, matches), None)
        if found and not NOT_READINGS.search(found["name"]):
            axes = sets.setdefault(found["name"], {})
            if found["axis"] in axes:  # a second sensor under the same names
                axes = sets.setdefault(f"{found['name']} again", {})
            axes.setdefault(found["axis"], (column, quantity.units.get(found["unit"], 1.0)))
    vectors = [
        Vector([axes[axis][0] for axis in quantity.axes], [axes[axis][1] for axis in quantity.axes], name)
        for name, axes in sets.items()
        if len(axes) == len(quantity.axes)
    ]
    return sorted(vectors, key=lambda vector: bool(GRAVITY_FREE.search(vector.name)))
