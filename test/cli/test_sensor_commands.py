"""The sensors beside the IMU through each command, and the example."""

import json
import runpy
import sys

import numpy as np
import pytest
from manual import ROOT

from rio_ros.cli.main import main
from rio_ros.core.simulation import simulate_drive

sys.path.append(str(ROOT / "test/data"))
from made_bags import EPOCH, Maker

SAMPLES, PLACES, _ = simulate_drive(40, 50, speeds=[(3, 2.0)], corners=[(20, 90)])
DISTANCE = np.linalg.norm(np.diff(PLACES[::50], axis=0), axis=1).sum() + 2


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    maker, speed = Maker(), np.linalg.norm(np.gradient(PLACES, SAMPLES.time, axis=0), axis=1)
    for row, time in enumerate(EPOCH + SAMPLES.time):
        maker.add("/imu", time, maker.imu(time, SAMPLES.gyro[row], SAMPLES.accel[row], flags=(-1, 0, 0)))
        if row % 5 == 0:
            maker.add("/odom", time, maker.twist(time, speed[row] * (not 1500 < row < 1650)))
            maker.add("/baro", time, maker.pressure(time, 1e5 - row / 40))
    folder = tmp_path_factory.mktemp("robot")
    np.savetxt(folder / "truth.tum", np.c_[EPOCH + SAMPLES.time, PLACES, np.tile([0, 0, 0, 1], (len(PLACES), 1))])
    return maker.write(folder / "robot")


def test_run_uses_only_what_is_asked_for(bag, tmp_path, capsys):
    assert main(["run", str(bag), "--out", str(tmp_path), "--no-plot"]) == 0
    assert "wheels" not in capsys.readouterr().err and abs(np.loadtxt(tmp_path / "robot.tum")[-1, 3]) < 1
    options = ["--wheels", "auto", "--barometer", "/baro", "--magnetometer", "auto"]
    assert main(["run", str(bag), "--out", str(tmp_path), "--no-plot", *options]) == 0
    said = capsys.readouterr().err
    assert "wheels from /odom" in said and "The wheels slip" in said and "Found no magnetometer" in said
    assert np.loadtxt(tmp_path / "robot.tum")[-1, 3] == pytest.approx(4, abs=0.5)
    assert main(["run", str(bag), "--out", str(tmp_path), "--wheels", "/wheel_odom"]) == 1
    assert "Choose /odom" in capsys.readouterr().err


def test_eval_scores_with_them(bag, tmp_path, capsys):
    arguments = ["eval", str(bag), "--reference", str(bag.parent / "truth.tum"), "--out", str(tmp_path)]
    assert main([*arguments, "--wheels", "auto"]) == 0
    assert "The wheels slip" in capsys.readouterr().err
    assert '"wheels": "auto"' in json.dumps(json.loads((tmp_path / "metrics.json").read_text()))


def test_eval_scores_the_map_track_with_gnss(tmp_path):
    time, places = SAMPLES.time[::50], PLACES[::50]
    arrays = {"time": SAMPLES.time, "gyro": SAMPLES.gyro, "accel": SAMPLES.accel}
    fixes = np.c_[places[:, 1] / 110_574, 10 + places[:, 0] / 111_320, 0 * time]
    np.savez(tmp_path / "drive.npz", **arrays, ref_time=SAMPLES.time, ref_position=PLACES, gnss_time=time, gnss=fixes)
    assert main(["eval", str(tmp_path / "drive.npz"), "--gnss", "auto", "--out", str(tmp_path / "out")]) == 0
    (track,) = tmp_path.glob("out/tracks/*/drive.map.tum")
    assert np.loadtxt(track)[-1, 1:3] == pytest.approx(PLACES[-1, :2], abs=5)


def test_doctor_points_them_out(bag, capsys):
    main(["doctor", str(bag)])
    said = capsys.readouterr().out
    assert "/odom can give the speed: add --wheels auto" in said and "--barometer auto" in said
    assert "--magnetometer" not in said


def test_the_example_of_a_wheeled_robot(bag, capsys):
    runpy.run_path(str(ROOT / "examples/wheeled_robot.py"))["main"](str(bag), "/odom")
    *remarks, last = capsys.readouterr().out.splitlines()
    assert float(last.split()[1]) == pytest.approx(DISTANCE, rel=0.04) and "slip" in " ".join(remarks)
