"""A phone walk with GNSS, as a GPX file: python examples/phone_walk.py walk.zip walk.gpx

Record with Sensor Logger or phyphox, with the gyroscope, the accelerometer and the location turned on.
"""

import sys
from pathlib import Path

from rio_ros import Odometer, read_recording
from rio_ros.core.fixes import GnssLocalizer
from rio_ros.core.odometer import replay
from rio_ros.data.gpx import write_gpx


def main(export: str, gpx: str) -> None:
    recording = read_recording(export, gnss="auto")
    if "gnss" not in recording.sensors:
        sys.exit(f"{export} holds no location. Turn it on in the app, and record again.")
    odometer = Odometer()
    localizer = GnssLocalizer(odometer.report)
    localizer.observe(recording.sensors["gnss"])

    in_map = localizer.push(replay(odometer, recording.samples))[::20]  # one state a second
    write_gpx(Path(gpx), in_map["time"], localizer.geodetic(in_map["position"]), in_map["track"])
    east, north, _ = in_map["position"][-1]
    print(*odometer.report.remarks(), f"Ended {east:.0f} m east and {north:.0f} m north of the start.", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
