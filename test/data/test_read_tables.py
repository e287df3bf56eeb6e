import re
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_bags import EPOCH, assert_same, random_samples

from rio_ros import RioError
from rio_ros.data.readers import read_recording

SAMPLES = random_samples()
HEADER = "time,gyro_x,gyro_y,gyro_z,accel_x,accel_y,accel_z"
G = 9.80665


def table(header=HEADER, time=SAMPLES.time, gyro=SAMPLES.gyro, accel=SAMPLES.accel):
    rows = (",".join(map(str, [stamp, *a, *b])) for stamp, a, b in zip(time, gyro, accel, strict=True))
    return "\n".join([header, *rows]) + "\n"


def read(folder, text):
    (folder / "imu.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_recording(folder / "imu.csv")


def each_line(change):
    return lambda text: "\n".join(map(change, text.splitlines()))


def decimal_commas(text, separator=";"):
    return text.replace(",", separator).replace(".", ",")


SAVED_AS = {
    "plain": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: "sep=;\n" + text.replace(",", ";"),
    "decimal commas": decimal_commas,
    "tabs and decimal commas": lambda text: decimal_commas(text, "\t"),
    "spaces": lambda text: "# " + text.replace(",", "   "),
    "space after commas": lambda text: text.replace(",", ", "),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted decimal commas": each_line(lambda line: '"' + decimal_commas(line, '","') + '"'),
    "reversed": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "text column": each_line(lambda line: f'"left, right",{line},'),
    "titles": lambda text: "My walk\nBias,0.1,0.2,0.3\n\n" + text,
    "group row": lambda text: text.replace(HEADER, ",Gyroscope,,,Accelerometer,,\nTime,X,Y,Z,X,Y,Z"),
    "empty rows": lambda text: text.replace("\n", "\n\n", 9) + ",,,,,,\n  \n",
    "typographic minus": lambda text: text.replace(",-", ",−"),
}


@pytest.mark.parametrize("change", SAVED_AS)
def test_tables_as_people_save_them(tmp_path, change):
    assert_same(read(tmp_path, SAVED_AS[change](table())).samples, SAMPLES)


@pytest.mark.parametrize(
    ("time", "gyro", "accel", "ticks", "per_rad", "per_ms2"),
    [
        ("t", "g{}", "a{}", 1, 1, 1),
        ("#timestamp [ns]", "w_RS_S_{} [rad s^-1]", "a_RS_S_{} [m s^-2]", 1e9, 1, 1),
        ("Time (ms)", "Gyroscope {} (°/s)", "Accelerometer {} (g)", 1e3, 180 / np.pi, 1 / G),
        ("time_us", "gyr_{}_dps", "acc_{}_mg", 1e6, 180 / np.pi, 1000 / G),
        ("Time (µs)", "{}gyro", "{}acc", 1e6, 1, 1),
        ("millis", "Angular Velocity {}", "Linear Acceleration {} (m/s²)", 1e3, 1, 1),
        ("timestamp", "w{}", "Acc{}", 1e3, 1, 1),
        ("timestamp", "omega_{}", "a_{}", 1e9, 1, 1),
    ],
)
def test_column_names_and_the_units_they_declare(tmp_path, time, gyro, accel, ticks, per_rad, per_ms2):
    header = ",".join([time, *map(gyro.format, "xyz"), *map(accel.format, "xyz")])
    recording = read(tmp_path, table(header, SAMPLES.time * ticks, SAMPLES.gyro * per_rad, SAMPLES.accel * per_ms2))
    assert_same(recording.samples, SAMPLES)
    assert f"{gyro.format('z')} in {'rad/s' if per_rad == 1 else 'deg/s'}" in recording.notes[0]


def test_a_row_of_units_below_the_names(tmp_path):
    text = table(HEADER + "\ns,deg/s,deg/s,deg/s,g,g,g", gyro=np.degrees(SAMPLES.gyro), accel=SAMPLES.accel / G)
    assert_same(read(tmp_path, text).samples, SAMPLES)


@pytest.mark.parametrize(("form", "zone"), [("%Y-%m-%d %H:%M:%S.%f", 0), ("%Y/%m/%dT%H:%M:%S.%f123%z", -5.5)])
def test_date_and_time_stamps(tmp_path, form, zone):
    stamps = [datetime.fromtimestamp(time, timezone(timedelta(hours=zone))).strftime(form) for time in SAMPLES.time]
    assert_same(read(tmp_path, table(time=stamps)).samples, SAMPLES)


def test_seconds_and_nanoseconds_in_two_columns(tmp_path):
    stamps = [f"{EPOCH + row // 100},{row % 100 * 10**7}" for row in range(len(SAMPLES))]
    assert_same(read(tmp_path, table(HEADER.replace("time", "stamp_sec,stamp_nanosec"), stamps)).samples, SAMPLES)


def test_acceleration_with_gravity_is_preferred(tmp_path):
    header = HEADER.replace("gyro_x", "linacc_x,linacc_y,linacc_z,gyro_x")
    recording = read(tmp_path, table(header, [f"{time},0,0,0" for time in SAMPLES.time]))
    assert_same(recording.samples, SAMPLES)
    assert "Not used: linacc_x" in recording.notes[1]


def echo_rows(stamps):
    covariance = ",0.0" * 8
    return [
        f"{stamp},imu,0,0,0.6,0.8,-1{covariance},{','.join(map(str, gyro))},0{covariance},"
        f"{','.join(map(str, accel))},0{covariance}"
        for stamp, gyro, accel in zip(stamps, SAMPLES.gyro, SAMPLES.accel, strict=True)
    ]


def test_ros2_topic_echo(tmp_path):
    rows = echo_rows([f"{EPOCH + row // 100},{row % 100 * 10**7}" for row in range(len(SAMPLES))])
    samples = read(tmp_path, "\n".join(["A message was lost!!!", *rows])).samples
    assert_same(samples, SAMPLES)
    assert np.isnan(samples.orientation).all()


def test_rostopic_echo_keeps_both_clocks(tmp_path):
    names = ["header.seq", "header.stamp", "header.frame_id"]
    for field, axes in (("orientation", "xyzw"), ("angular_velocity", "xyz"), ("linear_acceleration", "xyz")):
        names += [f"{field}.{axis}" for axis in axes] + [f"{field}_covariance{i}" for i in range(9)]
    rows = echo_rows([f"{(time + 5) * 1e9:.0f},7,{time * 1e9:.0f}" for time in SAMPLES.time])
    samples = read(tmp_path, "\n".join([",field.".join(["%time", *names]), *rows])).samples
    assert_same(samples, SAMPLES)
    np.testing.assert_allclose(samples.receive_time - samples.time, 5, atol=1e-6)
    assert np.isnan(samples.orientation).all()
    assert not samples.disowned.any()


def test_a_few_bad_lines_are_skipped_and_counted(tmp_path):
    lines = table().splitlines()
    lines[5:5] = ["n/a,1,2,3,4,5,6", lines[1] + lines[2], HEADER]
    recording = read(tmp_path, "\n".join([*lines, "1600000003.0,0.1,0"]))
    assert_same(recording.samples, SAMPLES)
    assert recording.notes[0] == "Skipped 4 unreadable lines of imu.csv; the first: line 6 has 'n/a' in column 1."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "It is empty"),
        (HEADER, "no rows of numbers"),
        (table(""), "7 columns and no header"),
        (table(HEADER.replace("accel_z", "heat")), "Found no accelerometer"),
        (table().replace(".", ","), "7 names in its header but 14 cells"),
        (table(time=[f'"{time:,}"' for time in SAMPLES.time]), "line 2 has '1,600,000,000.0'"),
        (table(time=[f'"{4 * row:,}"' for row in range(300)]), "has both '1,000' and"),
        (table(time=[f'"{10 * row:,}"' for row in range(300)]), "may separate thousands"),
        (table(time=["01/02/2024 10:00:00"] * 300), "never advances. Give --rate"),
        (table(time=["soon"] * 300), "line 2 has 'soon'"),
        (table(time=range(300)), "Put its unit in the header"),
        (table().encode("utf-16"), "UTF-8"),
        ("1" * 100_000, "line over the limit"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_ambiguous_tables_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(RioError, match=re.escape(cause)):
        read(tmp_path, text)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 900), st.text(',;"\t\n\0 .-e#:(9x', max_size=6)), max_size=6))
def test_mangled_text_gives_samples_or_a_refusal(tmp_path_factory, edits):
    text = table()[:900]
    for place, insert in edits:
        text = text[:place] + insert + text[place + 1 :]
    try:
        samples = read(tmp_path_factory.getbasetemp(), text).samples
    except RioError as error:
        assert "imu.csv" in str(error)
    else:
        assert samples.gyro.shape == samples.accel.shape == (len(samples), 3)
