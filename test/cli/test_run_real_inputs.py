"""Real bags and exports end as their list in RIO_TEST_DATA says."""

import json
import re

import numpy as np
import pytest

from rio_ros.cli.main import main

# What each case must say, as regular expressions.
SAYS = {
    "microstrain-still": ["Using the Imu topic /imu/data"],
    "husky-gravity-on-y": [],
    "rostopic-csv-repeated-rows": ["repeat", "4 Hz"],
    "ardrone-gaps": ["gap"],
    "quaternion-disagrees": ["quaternion"],
    "jackal-sim-time": [],
    "mavros-bursts": [],
    "ros1-unindexed-empty": ["unindexed", "no messages"],
    "vectornav-mcap-no-footer": ["nested", "truncated", "gap"],
    "turtlebot3-mcap": ["20 Hz"],
    "bno085-zero-stamps-no-gravity": ["gravity", "stamps are zero", "10 Hz"],
    "jetacker-all-zero": ["all zero"],
    "jetacker-empty-topic": ["/imu/data_raw exists but is empty"],
    "ros2-echo-warning-only": ["does not appear to be published"],
    "zstd-db3-no-imu": ["no Imu topic", "/rosout"],
    "split-db3-no-imu": ["5 files", "no Imu topic", "AAA"],
    "livox-csv-in-g": ["9.80665"],
    "rostopic-csv-deg-per-s": [r"(9\.\d|10) Hz"],
    "sensorlogger-android-a": ["TotalAcceleration"],
    "sensorlogger-android-b": ["TotalAcceleration"],
    "sensorlogger-ios": ["negated"],
    "phyphox-walk": ["by time"],
    "ros2-echo-csv": [],
    "tumvi-csv": [],
    "euroc-csv-spreadsheet": ["Skipped 7 "],
    "dataset-ridi": [],
    "dataset-oxiod": ["100 Hz"],
    "dataset-tlio-layout": ["fit the body frame"],
    "dataset-euroc": [],
}
STILL_S = {"microstrain-still": 6, "sensorlogger-android-a": 17, "ros2-echo-csv": 13}


@pytest.mark.parametrize("name", SAYS)
def test_a_real_input_ends_as_it_should(real_data, tmp_path, capsys, name):
    cases = {case["name"]: case for case in json.loads((real_data / "inputs/cases.json").read_text())}
    assert set(cases) == set(SAYS)
    case = cases[name]
    status = main(["run", str(real_data / "inputs" / name / case["input"]), "--out", str(tmp_path)])
    said = capsys.readouterr().err.replace(name, "")
    assert status == (case["expected_outcome"] == "refusal"), said
    assert [pattern for pattern in SAYS[name] if not re.search(pattern, said)] == [], said
    if status:
        assert list(tmp_path.iterdir()) == []
        return

    assert ("9.80665" in said) == (name == "livox-csv-in-g")
    assert "deg/s" not in said
    track = np.loadtxt(next(tmp_path.glob("*.csv")), delimiter=",", skiprows=1)
    time = track[:, 0] - track[0, 0]
    assert np.isfinite(track).all()
    assert time[-1] == pytest.approx(case["duration_s"], abs=1.5)
    assert np.linalg.norm(track[time <= STILL_S.get(name, 0), 1:4], axis=1).max() < 0.1
