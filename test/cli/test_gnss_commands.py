"""A phone's export with GNSS, through the commands, the example and the manual's Python."""

import runpy
from xml.etree import ElementTree

import numpy as np
import pymap3d
import pytest
from manual import ROOT, blocks

from rio_ros import Odometer
from rio_ros.cli.main import main
from rio_ros.core.arrays import resampled
from rio_ros.core.rotations import yawed
from rio_ros.core.simulation import simulate_walk
from rio_ros.data.readers import read_track

SAMPLES, POSITION, _ = simulate_walk(70, 50)
TRUTH, EPOCH, ORIGIN = yawed(POSITION, 1.0), 1_750_000_000, (52.37, 4.89, 45.0)
GPX = "{http://www.topografix.com/GPX/1/1}"


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    """As Sensor Logger writes it on Android, with no reception from 45 s to 60 s."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "walk").mkdir()

    def write(name, header, rows, *columns):
        time = SAMPLES.time[rows]
        table = np.column_stack([(EPOCH + time) * 1e9, time, *columns])
        formats = ["%d"] + ["%.9f"] * (table.shape[1] - 1)
        np.savetxt(f"walk/{name}.csv", table, formats, ",", header=f"time,seconds_elapsed,{header}", comments="")

    write("Gyroscope", "z,y,x", slice(None), SAMPLES.gyro[:, ::-1])
    write("TotalAcceleration", "z,y,x", slice(None), SAMPLES.accel[:, ::-1])
    rows = np.r_[0:45, 60:70] * 50
    noisy = TRUTH[rows] + np.random.default_rng(0).normal(0, 0.3, (len(rows), 3))
    places = pymap3d.enu2geodetic(*noisy.T, *ORIGIN)
    write("Location", "horizontalAccuracy,latitude,longitude,altitude", rows, np.ones(len(rows)), *places)


def gpx_errors(path):
    points = list(ElementTree.parse(path).iter(f"{GPX}trkpt"))
    time = np.array([point.findtext(f"{GPX}time").removesuffix("Z") for point in points], "datetime64[ms]")
    places = np.array([(point.get("lat"), point.get("lon"), point.findtext(f"{GPX}ele")) for point in points], float)
    truth = resampled(time.astype(float) / 1000 - EPOCH, SAMPLES.time, TRUTH)
    return np.linalg.norm(np.column_stack(pymap3d.geodetic2enu(*places.T, *ORIGIN)) - truth, axis=1)


def test_run_writes_the_map_track_and_a_gpx_and_leaves_odom_alone(tmp_path, capsys):
    origin = "52.37 4.89 45"
    assert main(["run", "walk", "--out", "placed", "--no-plot", "--gnss", "auto", "--map-origin", origin]) == 0
    said = capsys.readouterr().err
    assert "52.370000000 4.890000000 45.000" in said and "GNSS gave no fix" in said
    assert main(["run", "walk", "--out", "plain", "--no-plot"]) == 0
    assert (tmp_path / "placed/walk.csv").read_bytes() == (tmp_path / "plain/walk.csv").read_bytes()
    assert read_track("placed/walk.map.tum").position[-1] == pytest.approx(TRUTH[-1], abs=1.5)
    errors = gpx_errors("placed/walk.gpx")
    assert len(errors) == 70 and errors.max() < 4


def test_a_wrong_origin_is_refused_and_nothing_is_written(tmp_path, capsys):
    assert main(["run", "walk", "--out", "out", "--gnss", "auto", "--map-origin", "Amsterdam"]) == 1
    assert "latitude and longitude" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_example(capsys):
    runpy.run_path(ROOT / "examples/phone_walk.py")["main"]("walk", "walk.gpx")
    assert gpx_errors("walk.gpx").max() < 4 and "m north of the start" in capsys.readouterr().out


def test_the_manuals_python():
    poses, gnss = blocks(ROOT / "docs/fixes.md", "python")
    names = {
        "odometer": Odometer(),
        "samples": SAMPLES[:100],
        "time": 0,
        "x": 5,
        "y": 6,
        "z": 7,
        "covariance": np.eye(3),
    }
    exec(poses, names)
    assert names["in_map"]["position"][0] == pytest.approx([5, 6, 7], abs=0.1)
    names |= {"odometer": Odometer(), "latitude": 48.8585, "longitude": 2.2946, "altitude": 81}
    exec(gnss, names)
    assert names["places"][0] == pytest.approx([48.8585, 2.2946, 81], rel=1e-3)
