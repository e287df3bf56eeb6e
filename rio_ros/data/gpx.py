"""Writing a track as GPX 1.1, which map programs open."""

from pathlib import Path

import numpy as np

from rio_ros.core.arrays import Array
from rio_ros.data.atomic import staged

EARLIEST_S, LATEST_S = 1e9, 4e9  # stamps between these are taken as Unix time: 2001 to 2096
HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="rio_ros" xmlns="http://www.topografix.com/GPX/1/1">
<trk>
"""


def write_gpx(path: Path, time: Array, places: Array, tracks: Array) -> None:
    """`places` (N, 3) are latitude, longitude and altitude. Each of the `tracks` (N,) becomes a segment."""
    with staged(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(HEAD)
        for rows in np.split(np.arange(len(time)), np.flatnonzero(np.diff(tracks)) + 1):
            file.write("<trkseg>\n")
            for stamp, (latitude, longitude, altitude) in zip(time[rows].tolist(), places[rows].tolist(), strict=True):
                dated = EARLIEST_S < stamp < LATEST_S
                date = f"<time>{np.datetime64(round(stamp * 1000), 'ms')}Z</time>" if dated else ""
                file.write(
                    f'<trkpt lat="{latitude:.8f}" lon="{longitude:.8f}"><ele>{altitude:.2f}</ele>{date}</trkpt>\n'
                )
            file.write("</trkseg>\n")
        file.write("</trk>\n</gpx>\n")
