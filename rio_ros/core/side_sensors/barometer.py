"""From pressure to the height gained, less what doors and weather add.

A door changes the pressure faster than the accelerometer says that the body rose. Weather changes it more slowly than
stairs do, so slow changes are put down to it for as long as the height stays near one floor. In wind, the height
is held at that floor until it has clearly left it.
"""

import math

import numpy as np

from rio_ros.core import tokens
from rio_ros.core.arrays import STEP_S, Array
from rio_ros.core.compiled import compiled, kernel
from rio_ros.core.estimation.state import Record
from rio_ros.core.preprocessing.hacf import Steps
from rio_ros.core.report import Notice
from rio_ros.core.side_sensors.schedule import SILENCE_S, record
from rio_ros.core.side_sensors.sensor import OWN_TROUBLE, Sensor

DOOR = OWN_TROUBLE
SCALE_HEIGHT = 8581.0  # m, of dry air at 20 °C
BANDWIDTH = 1.0  # rad/s, of the tracking filter
START_S = 2.0  # over which the pressure at a height of zero is averaged
DOOR_MISS, DOOR_SIGMAS = 0.6, 3.0  # m and usual misses by which a reading must surprise that filter
DOOR_S, DOOR_JUMP = 4.0, 1.2  # what is left of the surprise after so many s is a door's if it is over so many m
FELT_CLIMB, FELT_MEMORY_S = 0.3, 0.5  # m/s and s
MISS_MEMORY_S = 10.0
FASTEST_WEATHER = 0.01  # m/s, which is 4 hPa an hour
FLOOR_REACH = 0.9  # m from the floor, beyond which the body climbs
CALM, WINDY, WIND_MEMORY_S = 0.17, 0.25, 30.0  # m RMS of the tracking filter's misses, and s
WINDY_REACH, WINDY_SMOOTHING_S = 2.0, 3.0  # m and s
SETTLING_S, SETTLED = 2.5, 0.25  # a climb ends when the height is within so many m of its mean over so many s

ALTIMETER = record(
    [
        ("altitude", "f8"),  # m, by the pressure
        ("rate", "f8"),  # m/s
        ("misses", "f8"),  # m², the recent mean square of the tracking filter's
        ("calm_misses", "f8"),  # those before a door
        ("height", "f8"),  # m since the start
        ("climb", "f8"),  # m/s, its mean over the last seconds
        ("offset", "f8"),  # m of altitude at a height of zero
        ("felt_climb", "f8"),  # m/s gained lately, by the accelerometer
        ("door_s", "f8"),  # for how much longer the height ignores the pressure
        ("floor", "f8"),
        ("mean_height", "f8"),
        ("climbing_s", "f8"),  # for how much longer
        ("gusts", "f8"),  # m², the misses' mean square over a longer time
        ("shown", "f8"),  # m: the height, held at the floor in wind
        ("running_s", "f8"),
    ]
)


class Barometer(Sensor):
    name = "barometer"
    sizes = (30e3, 120e3)  # Pa
    other_units = {"hPa": 100.0, "kPa": 1000.0}  # noqa: RUF012
    least_scatter, wild_scatter = 1.0, 30.0
    events = {DOOR: Notice("jump", "The pressure jumped, as at a door, and the height did not follow it.")}  # noqa: RUF012

    def restart(self, *, new_track: bool) -> None:
        super().restart(new_track=new_track)
        if new_track:
            self._altimeter = np.zeros(1, ALTIMETER)

    def _fill(self, due: Array, steps: Steps, rows: Array) -> None:
        heights = np.empty(len(due))
        follow(self._altimeter, due, steps.tokens[:, tokens.INTEGRALS][:, 1, 2].astype(float), heights)
        rows["has_height"], rows["height"] = due["taken"], heights


@compiled
def follow(altimeters: Array, due: Array, felt_climb: Array, heights: Array) -> None:
    """Fills `heights`, and marks in `due` the steps at which a door is found."""
    altimeter = altimeters[0]
    for row in range(len(due)):
        step = due[row]
        altimeter.felt_climb += STEP_S / FELT_MEMORY_S * (felt_climb[row] - altimeter.felt_climb)
        if step.taken:
            _track(altimeter, step)
            _hold_floor(altimeter, min(step.span_s, SILENCE_S))
        heights[row] = altimeter.shown


@kernel
def _track(altimeter: Record, step: Record) -> None:
    """An alpha-beta filter of the altitude. The height follows it, except at a door."""
    told, span_s = -SCALE_HEIGHT * math.log(step.value[0]), step.span_s
    altimeter.running_s += min(span_s, START_S)
    if altimeter.running_s <= START_S:
        altimeter.offset += min(span_s, START_S) / altimeter.running_s * (told - altimeter.offset)
        altimeter.altitude = altimeter.offset
        return
    if span_s > SILENCE_S:  # the body may have changed floor meanwhile
        altimeter.altitude, altimeter.rate, altimeter.door_s = told, 0.0, 0.0
    miss, keep = told - altimeter.altitude - altimeter.rate * span_s, math.exp(-BANDWIDTH * span_s)
    altimeter.altitude = told - keep**2 * miss
    altimeter.rate += (1 - keep) ** 2 / span_s * miss

    surprise = DOOR_MISS**2 + DOOR_SIGMAS**2 * altimeter.misses
    altimeter.misses += min(span_s / min(altimeter.running_s, MISS_MEMORY_S), 1.0) * (
        min(miss**2, surprise) - altimeter.misses
    )
    if abs(altimeter.felt_climb) > FELT_CLIMB:
        altimeter.door_s = 0.0
    elif altimeter.door_s > 0:
        altimeter.door_s -= span_s
        altimeter.height += altimeter.climb * span_s
        jump = altimeter.altitude - altimeter.offset - altimeter.height
        if altimeter.door_s <= 0 and abs(jump) > DOOR_JUMP + DOOR_SIGMAS * math.sqrt(altimeter.calm_misses):
            altimeter.offset, altimeter.rate, step.trouble = altimeter.offset + jump, altimeter.climb, DOOR
    elif miss**2 > surprise and altimeter.gusts < CALM**2:  # a gust taken for a door would leave a lasting error
        altimeter.door_s, altimeter.calm_misses = DOOR_S, altimeter.misses
    if altimeter.door_s <= 0:
        altimeter.climb += min(span_s / DOOR_S, 1.0) * (altimeter.rate - altimeter.climb)
        altimeter.height = altimeter.altitude - altimeter.offset + altimeter.climb * step.age_s


@kernel
def _hold_floor(altimeter: Record, span_s: float) -> None:
    altimeter.mean_height += (1 - math.exp(-span_s / SETTLING_S)) * (altimeter.height - altimeter.mean_height)
    altimeter.climbing_s -= span_s
    share = span_s / min(altimeter.running_s, WIND_MEMORY_S)
    altimeter.gusts += min(share, 1.0) * (altimeter.misses - altimeter.gusts)
    wind = min(max((math.sqrt(altimeter.gusts) - CALM) / (WINDY - CALM), 0.0), 1.0)
    above = altimeter.mean_height - altimeter.floor
    moving = abs(altimeter.height - altimeter.mean_height) > SETTLED
    if abs(above) > FLOOR_REACH + wind * (WINDY_REACH - FLOOR_REACH) or (altimeter.climbing_s > 0 and moving):
        altimeter.climbing_s = SETTLING_S
    if altimeter.climbing_s > 0:
        altimeter.floor = altimeter.mean_height
    else:
        weather = min(max(above, -FASTEST_WEATHER * span_s), FASTEST_WEATHER * span_s)
        altimeter.offset += weather
        altimeter.height -= weather
        altimeter.mean_height -= weather
    target = altimeter.height + wind * (altimeter.floor - altimeter.height)
    altimeter.shown += span_s / (span_s + wind * WINDY_SMOOTHING_S) * (target - altimeter.shown)
