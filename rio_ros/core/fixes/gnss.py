"""GNSS fixes, on a map whose x is east, y north and z up from an origin on the WGS 84 ellipsoid."""

import math
from typing import NamedTuple

import numpy as np
import pymap3d
from numpy.typing import ArrayLike

from rio_ros.core.arrays import Array
from rio_ros.core.errors import RioError
from rio_ros.core.fixes.alignment import TOP_SPEED, Match
from rio_ros.core.fixes.localizer import LARGEST, Fix, Localizer
from rio_ros.core.readings import Readings
from rio_ros.core.report import Report
from rio_ros.core.vectors import vector

DEFAULT_VARIANCES = (3.0**2, 3.0**2, 6.0**2)  # m², for a receiver that states none
UNKNOWN_HEIGHT_VARIANCE = 1000.0**2
LASTING_SHARE = 0.4  # of the variance: satellites, reflections and the receiver's own filter change slowly
PATIENCE_S = 10.0  # reflections off buildings can mislead a receiver for seconds
SILENT_S = 5.0
FROZEN_S, FROZEN_M = 3.0, 5.0
LARGEST_ALTITUDE = 1e5  # m


class Geodetic(NamedTuple):
    latitude: float  # degrees
    longitude: float
    altitude: float  # m

    def __str__(self) -> str:
        return f"{self.latitude:.9f} {self.longitude:.9f} {self.altitude:.3f}"

    @property
    def is_valid(self) -> bool:
        return abs(self.latitude) <= 90 and abs(self.longitude) <= 360 and abs(self.altitude) < LARGEST_ALTITUDE


def parse_origin(text: str) -> Geodetic | None:
    """None for an empty text."""
    try:
        origin = Geodetic(*map(float, text.replace(",", " ").split())) if text else None
    except (TypeError, ValueError):
        origin = Geodetic(math.nan, math.nan, math.nan)
    if origin and not origin.is_valid:
        raise RioError(
            f"The map's origin cannot be {text!r}. Give latitude and longitude in degrees and the altitude in m, "
            "such as '48.8584 2.2945 80'."
        )
    return origin


class GnssLocalizer(Localizer):
    """Without an `origin`, the first fix that the next one bears out becomes it."""

    def __init__(self, report: Report, origin: tuple[float, float, float] | None = None) -> None:
        super().__init__(report)
        self.origin = origin and Geodetic(*origin)
        self.silent_s = 0.0  # since the latest usable fix, at the latest state
        self._unconfirmed: tuple[Geodetic, Fix] | None = None
        self._heard: Match | None = None  # the latest fix that differed from the one before
        self._heard_at = math.nan

    def gnss(
        self,
        time: float,
        latitude: float,
        longitude: float,
        altitude: float = math.nan,
        covariance: ArrayLike | None = None,
        antenna: ArrayLike = (0.0, 0.0, 0.0),
    ) -> None:
        """Degrees and m, with a (3, 3) covariance in east, north and up. `antenna` is in m in the IMU's frame."""
        spread = np.diag(DEFAULT_VARIANCES) if covariance is None else np.array(covariance, float)
        if spread.shape != (3, 3):
            raise RioError("A GNSS fix needs a 3 by 3 covariance, or none.")
        for axis in np.flatnonzero(~(spread.diagonal() > 0)):
            spread[axis], spread[:, axis], spread[axis, axis] = 0, 0, DEFAULT_VARIANCES[axis]
        if math.isnan(altitude):
            altitude = self.origin.altitude if self.origin else 0.0
            spread[2], spread[:, 2], spread[2, 2] = 0, 0, UNKNOWN_HEIGHT_VARIANCE
        place = Geodetic(latitude, longitude, altitude)
        if not (latitude or longitude):  # some drivers send this with a good status while they search
            return
        if not (place.is_valid and abs(time) < LARGEST):
            self._ignore("fix_invalid", "its time, latitude, longitude or altitude is impossible. Check its source.")
            return
        arm = vector(np.array(antenna, float).tolist())
        fix = Fix(time, np.zeros(3), spread, arm=arm, lasting=LASTING_SHARE, patience_s=PATIENCE_S)
        if not self.origin:
            first, self._unconfirmed = self._unconfirmed, (place, fix)
            reach = first and TOP_SPEED * (1 + abs(time - first[1].time))
            if not (first and reach and math.hypot(*pymap3d.geodetic2enu(*place, *first[0])) < reach):
                return
            self.origin = first[0]
            self._add(first[1])
        self._add(fix._replace(position=np.array(pymap3d.geodetic2enu(*place, *self.origin))))

    def observe(self, readings: Readings, antenna: ArrayLike | None = None) -> None:
        """A recording's GNSS, as `read_recording(path, gnss="auto").sensors["gnss"]` holds it."""
        antenna = readings.offset if antenna is None else antenna
        for time, (latitude, longitude, altitude, *spread) in zip(readings.time, readings.values.tolist(), strict=True):
            if not math.isnan(latitude):
                self.gnss(time, latitude, longitude, altitude, np.reshape(spread, (3, 3)), antenna)

    def push(self, states: Array) -> Array:
        in_map = super().push(states)
        if len(states):
            self._listen(float(states["time"][-1]))
        return in_map

    def geodetic(self, position: Array) -> Array:
        """(..., 3) positions on the map as latitude, longitude and altitude."""
        if not self.origin:
            raise RioError("The map has no origin yet. Give one, or two GNSS fixes.")
        return np.stack(pymap3d.enu2geodetic(*np.moveaxis(position, -1, 0), *self.origin), axis=-1)

    def _listen(self, now: float) -> None:
        was_silent, self.silent_s = self.silent_s > SILENT_S, now - self._heard_at
        if self.silent_s > SILENT_S and not was_silent:
            message = f"GNSS gave no fix for over {SILENT_S:.0f} s from {self._heard_at:.1f} s, and the IMU carried on."
            self._report.say("gnss_silent", message)

    def _is_frozen(self, fix: Fix, match: Match) -> bool:
        """A repeated place says nothing new, and while the body moves it is wrong."""
        if not fix.lasting:
            return False
        self._listen(fix.time)
        self._heard_at, self.silent_s = fix.time, 0.0
        in_map, in_odom, _ = match.since(self._heard or match)
        if not self._heard or in_map or not self.map_to_odom:
            self._heard = match
            return False
        if abs(in_odom) > FROZEN_M and fix.time - self._heard.time > FROZEN_S:
            self._ignore("fix_frozen", "GNSS is frozen. It repeats one place while the IMU moves. Check the receiver.")
        return True
