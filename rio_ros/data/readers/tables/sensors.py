"""Which sensor each set of columns holds, and in which unit."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rio_ros.core.arrays import DEGREE, GRAVITY, Array
from rio_ros.data.readers.tables.columns import Axes, find_axes, headers, plain, unit_in, words
from rio_ros.data.readers.tables.table import Table
from rio_ros.data.readers.tables.vendors import Vendor, vendor_of

type Kind = Literal["gyro", "accel", "gravity"]

# Each unit's factor to SI, and its plain spellings.
_ACCEL = {
    "m/s²": (1.0, "ms2 mps2 mss msec2 mpss mpers2 meterspersecondsquared"),
    "g": (GRAVITY, "g gs"),
    "milli-g": (GRAVITY / 1000, "mg millig"),
    "ft/s²": (0.3048, "fts2 ftss"),
    "cm/s²": (0.01, "cms2 cmss"),
    "mm/s²": (0.001, "mms2 mmss"),
}
_GYRO = {
    "rad/s": (1.0, "rads rads1 radps radsec radpers radpersec radianss radianspersecond"),
    "deg/s": (DEGREE, "degs degs1 degps degsec degpers degpersec degreess degreessec degreespersecond dps"),
    "millidegrees/s": (DEGREE / 1000, "mdps mdegs"),
    "mrad/s": (1e-3, "mrads"),
    "rpm": (6 * DEGREE, "rpm"),
}
UNITS = {text: (name, scale) for name, (scale, texts) in (_ACCEL | _GYRO).items() for text in texts.split()}
ACCEL_UNITS = {text for text, (name, _) in UNITS.items() if name in _ACCEL}
GYRO_UNITS = UNITS.keys() - ACCEL_UNITS
GAUSS = {"g", "gs", "mg"}  # also a magnetometer's units, so they do not tell the sensor
ANGLE_UNITS = {"deg": "degs", "rad": "rads"}  # as a gyro's unit is often shortened

NAMES: dict[Kind, re.Pattern[str]] = {
    "gyro": re.compile("gyr(?:o(?:scope)?)?|ang(?:ular|le)?(?:vel(?:ocity)?|rate|speed)|rot(?:ation)?rate|omega"),
    "accel": re.compile("acc(?!uracy)(?:e(?:l(?:eration|erometer)?)?)?(?:.*grav(?:ity)?)?|gforce|specificforce"),
    "gravity": re.compile("grav(?:ity)?"),
}
SHORT_NAMES: dict[Kind, re.Pattern[str]] = {
    "accel": re.compile("(?:imu|raw)?(?:ax?|xa)"),
    "gyro": re.compile("(?:imu|raw)?(?:[gw]x?|x[gw])|rates?"),
}
NOT_READINGS = re.compile(
    r"bias\w*|drift|cov\w*|std\w*|var|variance|sigma|offset|err(or)?|accuracy|mag|magn\w*|min|max|pos|position"
)
NOT_READINGS_WITHIN = re.compile("bias|covariance|ang(?:ular)?acc|magnet|(?:gyro?|acc|accel)angle")
WITHOUT_GRAVITY = re.compile(r"\b(?:lin(?:ear)?\b|lin(?:ear)?acc|user ?acc|free|dyn|without|no ?grav|exclud)")
SECOND_CHOICE = re.compile("uncal|raw|unfilt")
NOT_BODY_FRAME = re.compile("world|earth|global")
SPECIFICATION = re.compile("range|scale|bias|noise|offset|sensitiv|resol|thresh|lsb|calib", re.IGNORECASE)
NO_NAME = re.compile(r"(?:axis|values?|data|field|raw)*")
TWO_SENSORS = 7  # columns; in a narrower table, its name also says what it holds
NAMINGS = ("xyz", "012", "123", ("roll", "pitch", "yaw"))


@dataclass(frozen=True, eq=False)
class Vector:
    """Three columns of one sensor."""

    table: Table
    names: list[str]  # of all the table's columns
    columns: list[int]
    kind: Kind
    stem: str  # its plain name, from the header or else from the file
    units: list[str]  # of each axis; empty where none is declared
    vendor: Vendor

    @property
    def label(self) -> str:
        return ", ".join(self.names[column] for column in self.columns)

    @property
    def device(self) -> str:
        """What is left of its name without the sensor's, which tells one IMU from another."""
        return re.sub("|".join([*(name.pattern for name in NAMES.values()), "linear|^[agw]|[agw]$"]), "", self.stem)

    @property
    def without_gravity(self) -> bool:
        """By its name. In a ROS message, linear_acceleration includes gravity."""
        in_message = "linearacceleration" in self.stem and "angularvelocity" in "".join(map(plain, self.names))
        name = f"{self.names[self.columns[0]]} {self.table.label if len(self.names) < TWO_SENSORS else ''}"
        named = WITHOUT_GRAVITY.search(" ".join(words(name))) and not in_message
        return bool(named or re.fullmatch(self.vendor.without_gravity, self.stem))

    @cached_property
    def preview(self) -> Array:
        """(n, 3): its first readings, as written."""
        values = self.table.first_numbers(self.columns, self.columns)
        return np.asarray(values[np.isfinite(values).all(axis=1)])

    @property
    def size(self) -> float:
        """The usual length of those."""
        return float(np.median(np.linalg.norm(self.preview, axis=1))) if len(self.preview) else 0.0

    @property
    def rank(self) -> tuple[bool, ...]:
        """Lower is better."""
        lengths = np.linalg.norm(self.preview, axis=1)
        is_gravity = self.kind == "gyro" and any(np.allclose(lengths, size, rtol=0.03) for size in (1, GRAVITY))
        doubts = is_gravity or not self.preview.any(), NOT_BODY_FRAME.search(self.stem), SECOND_CHOICE.search(self.stem)
        return tuple(map(bool, doubts))


def read_header(table: Table) -> tuple[list[str], list[Vector]]:
    """The reading of the lines above the data that explains the most, and the sensors that it names."""
    options = [(names, _vectors(table, names)) for names in headers(table.above)]

    def explained(option: tuple[list[str], list[Vector]]) -> tuple[int, int, bool]:
        kinds, declared = {vector.kind for vector in option[1]}, sum(all(vector.units) for vector in option[1])
        return len(kinds), declared, len(option[0]) >= table.width

    names, vectors = max(options, key=explained, default=([], []))
    if not vectors and len(names) < table.width:  # a title at most
        names = _assumed_names(table)
        vectors = _vectors(table, names)
    return names, vectors


def named_kind(name: str) -> Kind | None:
    """The sensor that a plain name ends with, as a file called gyro_test_accelerometer holds an accelerometer."""
    found = [(at.end(), -at.start(), kind) for kind, pattern in NAMES.items() for at in pattern.finditer(name)]
    return max(found)[2] if found and not NOT_READINGS_WITHIN.search(name) else None


def vector_of(table: Table, names: list[str], axes: Axes, kind: Kind) -> Vector:
    vendor = vendor_of([plain(name) for name in names])
    stem = plain(table.label) if _is_nameless(axes) else axes.stem
    known = GYRO_UNITS | ANGLE_UNITS.keys() if kind == "gyro" else ACCEL_UNITS
    declared = [unit_in(names[column], known, axes.tail) for column in axes.columns]
    default = _unit_in_titles(table, kind) or {"gyro": vendor.gyro_unit, "accel": vendor.accel_unit}.get(kind, "")
    units = [ANGLE_UNITS.get(unit, unit) or default for unit in declared]
    return Vector(table, names, axes.columns, kind, stem, units, vendor)


def _vectors(table: Table, names: list[str]) -> list[Vector]:
    vendor = vendor_of([plain(name) for name in names])
    kinds = ((axes, _kind(table, names[axes.columns[0]], axes, vendor)) for axes in find_axes(names, *NAMINGS))
    return [vector_of(table, names, axes, kind) for axes, kind in kinds if kind]


def _kind(table: Table, name: str, axes: Axes, vendor: Vendor) -> Kind | None:
    """By the unit first, then by the name, and for a bare x, y and z by the table's name."""
    parts = words(name)
    if re.fullmatch(vendor.accel, axes.stem):
        return "accel"
    if NOT_READINGS_WITHIN.search(axes.stem) or any(map(NOT_READINGS.fullmatch, parts)):
        return None
    nameless = _is_nameless(axes)
    kind = named_kind(plain(table.label) if nameless else axes.stem)
    if nameless and not kind and NOT_READINGS_WITHIN.search(plain(table.label)):
        return None
    if unit_in(name, GYRO_UNITS - {"rpm"}):
        return "gyro"
    if unit_in(name, ACCEL_UNITS if nameless else ACCEL_UNITS - GAUSS):
        is_gravity = kind == "gravity" or (table.width < TWO_SENSORS and named_kind(plain(table.label)) == "gravity")
        return "gravity" if is_gravity else "accel"
    if kind or nameless:
        return kind
    if parts[:1] == ["b"] or "angle" in parts:  # EuRoC's biases are b_w and b_a
        return None
    if axes.stem == "g" and unit_in(name.partition("x")[2] or name.partition("X")[2], GAUSS):
        return "accel"
    return next((kind for kind, pattern in SHORT_NAMES.items() if any(map(pattern.fullmatch, parts))), None)


def _is_nameless(axes: Axes) -> bool:
    unit = axes.tail.removeprefix("axis")
    return bool(NO_NAME.fullmatch(axes.stem.removesuffix(unit) if unit in UNITS else axes.stem))


def _unit_in_titles(table: Table, kind: Kind) -> str:
    """From a line such as "# accel in mg, gyro in deg/s". A number first, as in "range 16 g", makes it no unit."""
    for title in table.titles:
        for part in re.split(r"[,;|]|\band\b", title[:1000]):
            named = re.search(rf"(?:{NAMES[kind].pattern})(?:\D|(?<=[s^-])\d)*", part.lower())
            if (
                named
                and not SPECIFICATION.search(part)
                and (unit := unit_in(named[0], GYRO_UNITS if kind == "gyro" else ACCEL_UNITS))
            ):
                return unit
    return ""


def _assumed_names(table: Table) -> list[str]:
    """For a table with no header. In one named after its sensor, the first three columns that vary are x, y and z."""
    names = [f"column {number}" for number in range(1, table.width + 1)]
    if named_kind(plain(table.label)):
        steps = np.diff(table.first_numbers(range(table.width)), axis=0)
        varying = np.flatnonzero(np.sum(steps < 0, axis=0) > 0.05 * len(steps))
        if 3 <= len(varying) < 6 or (len(varying) >= 6 and "uncal" in plain(table.label)):  # its biases follow
            for column, axis in zip(varying, "xyz", strict=False):
                names[column] = axis
    return names
