import re
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rio_ros.cli.main import main
from rio_ros.core.arrays import GRAVITY
from rio_ros.core.odometer import Odometer
from rio_ros.core.settings import Settings
from rio_ros.core.simulation import sense, simulate_walk
from rio_ros.evaluation.health import examine
from rio_ros.evaluation.health_tracking import Tracking

WALK = simulate_walk(10)[0]
LABELS = ["rate", "jitter", "gaps", "units", "gravity", "noise", "bias", "saturation", "platform", "motion", "computer"]


@pytest.fixture
def doctor(tmp_path, capsys):
    def doctor(samples, *options):
        np.savez(tmp_path / "walk.npz", time=samples.time, gyro=samples.gyro, accel=samples.accel)
        status = main(["doctor", str(tmp_path / "walk.npz"), *options])
        return status, capsys.readouterr().out

    return doctor


def row(text, label):
    return re.search(rf"^[ !] {label} .*", text, re.MULTILINE)[0]


def numbers(text, label):
    return [float(number) for number in re.findall(r"[-+]?\d+\.\d+", row(text, label))]


def test_a_clean_walk_is_measured_and_found_usable(doctor):
    status, text = doctor(WALK)
    assert status == 0
    assert re.findall(r"^[ !] (\w+)", text, re.MULTILINE) == LABELS
    assert numbers(text, "rate") == [200]
    assert numbers(text, "gravity") == pytest.approx([GRAVITY], abs=0.01)
    assert numbers(text, "noise") == pytest.approx([0.001, 0.015], rel=0.15)
    assert not any(row(text, label).startswith("!") for label in LABELS[:8])
    assert re.search(r"Verdict: usable.*\nParameters: the defaults are right.\n$", text)


def test_the_suggested_options_can_be_pasted(doctor):
    other = replace(WALK, gyro=np.degrees(WALK.gyro), accel=WALK.accel / GRAVITY)
    _, text = doctor(other)
    options = shlex.split(re.search(r"Parameters for rio run: (.*)", text)[1])
    assert options == ["--accel-unit", "g", "--gyro-unit", "deg/s"]
    status, again = doctor(other, *options)
    assert status == 0
    assert row(again, "noise") == row(text, "noise") == row(doctor(WALK)[1], "noise")


def test_a_poor_sensor_is_warned_about(doctor):
    time = WALK.time + np.random.default_rng(0).uniform(-0.001, 0.001, len(WALK)) + 2 * (WALK.time > 7)
    accel = 1.06 * WALK.accel * np.where(WALK.time > 5, 1 + 1.2 * np.sin(12 * WALK.time) ** 9, 1)[:, None]
    poor = replace(WALK, time=time, gyro=WALK.gyro + np.radians([0, 0, 4]), accel=accel.clip(-19.6, 19.6))
    status, text = doctor(poor)
    assert status == 0
    assert numbers(text, "jitter") == pytest.approx([0.82], abs=0.05)
    assert numbers(text, "bias") == pytest.approx([0, 0, 4], abs=0.02)
    assert "clips at 19.6" in row(text, "saturation")
    assert "warnings on gaps, gravity, bias, saturation" in text


def test_what_was_not_seen_is_not_claimed(doctor):
    assert "not measured" in row(doctor(WALK[1000:])[1], "bias")
    still = doctor(WALK[:600])[1]
    assert "not judged" in row(still, "motion")
    assert row(still, "platform").startswith("!")
    assert "presumed" in row(still, "units")


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        (WALK[::20], "10 Hz"),
        (replace(WALK, accel=WALK.accel - [0, 0, GRAVITY]), "no gravity"),
        (replace(WALK, time=0 * WALK.time), "do not advance"),
        (replace(WALK, gyro=np.nan * WALK.gyro), "NaN"),
        (WALK[:1], "Record for longer"),
    ],
)
def test_an_unusable_sensor_exits_non_zero_with_the_cause(doctor, samples, words):
    status, text = doctor(samples)
    assert status == 1
    assert re.search(f"Verdict: not usable.*{words}", text)


@pytest.mark.parametrize(
    ("platforms", "unfamiliar", "status", "words"),
    [
        ([""] * 40 + ["foot"] * 160, 0, 0, r"  platform   a foot\n.* 0% .*Verdict: usable\.\n"),
        (["carried"] * 120 + ["vehicle"] * 80, 0, 0, r"by a person \(60%\), a ground vehicle \(40%\)"),
        (["vehicle"] * 200, 60, 0, r"! motion .*30%.*rio train.*warnings on motion"),
        (["vehicle"] * 200, 200, 1, "not usable.*cannot track"),
        ([""] * 100 + ["other"] * 100, 0, 1, "! platform   neither.*not usable.*cannot track"),
        ([""] * 200, 0, 0, "! platform   not known.*warnings on platform"),
    ],
)
def test_the_platform_is_named_and_an_untracked_one_is_not_usable(
    doctor, monkeypatch, platforms, unfamiliar, status, words
):
    states = np.zeros(200, [("at_rest", "?"), ("unfamiliar", "?"), ("platform", "U7")])
    states["platform"], states["unfamiliar"][:unfamiliar] = platforms, True
    monkeypatch.setattr(Odometer, "push", lambda *_: states[:0])
    monkeypatch.setattr(Odometer, "finish", lambda *_: states)
    result = doctor(WALK)
    assert result[0] == status
    assert re.search(words, result[1], re.DOTALL)


def test_a_sensor_that_stays_broken_is_not_usable(doctor):
    status, text = doctor(replace(WALK, gyro=WALK.gyro[np.arange(len(WALK)).clip(0, 1200)]))
    assert status == 1
    assert "gyro is frozen" in row(text, "sensor")
    assert "Verdict: not usable. The gyro is frozen, from 6 s" in text


def test_a_mirrored_axis_gets_its_option(doctor):
    time = np.arange(2000) / 100
    waving = Rotation.from_euler("ZYX", np.sin(time[:, None] * [0.7, 1.1, 1.6]))
    samples = sense(time, np.zeros((2000, 3)), waving, np.random.default_rng(0))
    assert "rio run: --invert-axis gyro_y\n" in doctor(replace(samples, gyro=samples.gyro * [1, -1, 1]))[1]


def test_the_findings_do_not_depend_on_the_chunks():
    whole, parts = (
        examine((WALK[start : start + size] for start in range(0, len(WALK), size)), "pedestrian", Settings()).findings
        for size in (len(WALK), 70)
    )
    assert [finding for finding in whole if finding not in parts and finding.label != "computer"] == []


def test_a_refused_input_is_examined_without_torch(tmp_path):
    np.savez(tmp_path / "slow.npz", time=WALK.time[::20], gyro=WALK.gyro[::20], accel=WALK.accel[::20])
    code = "import sys; from rio_ros.cli.main import main; print(main(sys.argv[1:]), 'torch' in sys.modules)"
    command = [sys.executable, "-c", code, "doctor", tmp_path / "slow.npz"]
    assert subprocess.check_output(command, text=True).endswith("1 False\n")


@pytest.mark.parametrize(("frozen", "status", "words"), [(0.2, 0, "--adaptation off"), (1.5, 1, "cannot keep up")])
def test_a_slow_computer_is_told_what_to_do(doctor, monkeypatch, frozen, status, words):
    monkeypatch.setattr(Tracking, "_load", lambda *given: frozen if given[-1].adaptation == "off" else 2.0)
    result = doctor(WALK)
    assert result[0] == status
    assert words in result[1]


def test_a_topic_without_ros_and_a_missing_file_each_get_their_message(monkeypatch, capsys, tmp_path):
    monkeypatch.delitem(sys.modules, "rio_ros.ros.listen", raising=False)
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert main(["doctor", "/imu/data"]) == 1
    assert "source ROS 2" in capsys.readouterr().err
    for missing in ("walk.bag", str(tmp_path / "walk")):
        assert main(["doctor", missing]) == 1
        assert "needs ROS" not in capsys.readouterr().err
