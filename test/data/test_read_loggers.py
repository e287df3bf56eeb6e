"""One recording in the layouts that loggers write. Each must give its samples."""

import re
import struct
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from made_bags import EPOCH, assert_same

from rio_ros import RioError
from rio_ros.cli.main import main
from rio_ros.core.samples import Samples
from rio_ros.data.readers import read_recording

G, COUNT = 9.80665, 400
ROW = np.arange(COUNT)
TIME = ROW / 100
GYRO, LINEAR = np.random.default_rng(0).normal(size=(2, COUNT, 3))
GRAVITY = np.tile([0, 0.6 * G, 0.8 * G], (COUNT, 1))
ACCEL, DEGREES, FRD = LINEAR + GRAVITY, np.degrees(GYRO), np.array([1, -1, -1])
SIX = "gx,gy,gz,ax,ay,az"


def xyz(*forms):
    return ",".join(form.format(axis, axis.upper(), i) for form in forms for i, axis in enumerate("xyz"))


def rows(*columns, separator=","):
    cells = [np.broadcast_to(c, COUNT)[:, None] if np.ndim(c) < 2 else c for c in map(np.asarray, columns)]
    return [separator.join(str(cell) for part in row for cell in part) for row in zip(*cells, strict=True)]


def table(header, *columns, separator=","):
    return "\n".join([header.replace(",", separator), *rows(*columns, separator=separator)]) + "\n"


def in_turns(header, *kinds):
    return "\n".join([header, *(line for lines in zip(*kinds, strict=True) for line in lines)]) + "\n"


def dated(form, start=EPOCH):
    moments = (datetime.fromtimestamp(start + time, UTC) for time in TIME)
    return [form.format(m, ms=round(m.microsecond / 1000)) for m in moments]


def read(folder, files, **options):
    for name, text in files.items() if isinstance(files, dict) else [("log.txt", files)]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return read_recording(folder if isinstance(files, dict) else folder / "log.txt", **options)


def assert_walk(samples, tolerance=1e-9):
    assert_same(replace(samples, time=samples.time - samples.time[0]), Samples(TIME, GYRO, ACCEL), tolerance)


CLOCKS = {
    "foreign name": ("Zeit", 10 * ROW),
    "no name": ("", TIME + 5),
    "the second works": ("gps_time,uptime_ms", 0, 10 * ROW),
    "the host's is in bursts": ("host_time,sensor_time", ROW // 8 * 0.08, TIME),
    "a count called time": ("time,t_us", ROW, 10_000 * ROW),
    "beside a counter": ("packet,Zeit", 4 * ROW, 10 * ROW),
    "16 bits of ms": ("millis", (65_000 + 10 * ROW) % 2**16),
    "signed micros": ("micros", (2**32 - 10**6 + 10_000 * ROW) % 2**32 - 2**31),
    "micros as seconds": ("t", (2**32 - 10**6 + 10_000 * ROW) % 2**32 / 1e6),
    "GPS week's end": ("GPS TOW", (604_799 + TIME) % 604_800),
    "8 bits and a rate": ("# Update Rate: 100.0Hz\nPacketCounter", ROW % 256),
    "a rate alone": ("# fs = 100\ntemperature", 20),
    "a counter beats seconds": ("Sample rate: 100 Hz\ndate,n", EPOCH + ROW // 70, ROW),
    "Xsens ticks": ("SampleTimeFine", 100 * ROW),
    "whole seconds": ("time", EPOCH + (ROW + 37) // 100),
    "intervals": ("dt (ms)", 10),
    "seconds and micros": ("sec,usec", ROW // 100, ROW % 100 * 10_000),
    "no leading zeros": ("time", dated("{0.year}-{0.month}-{0.day} {0.hour}:{0.minute}:{0.second}:{ms}")),
    "unpadded after a point": ("time", dated("{0.year}-{0.month}-{0.day} {0.hour}:{0.minute}:{0.second}.{ms}")),
    "year last at midnight": ("when", dated("{:%d/%m/%Y %I:%M:%S.%f %p}", 18_263 * 86_400 - 2)),
    "date apart": ("Date,Time", "01/02/2024", dated("{:%H:%M:%S.%f}")),
    "a spreadsheet's minutes": ("time", dated("{:%M:%S.%f}", 3598)),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_clocks(tmp_path, clock):
    header, *columns = CLOCKS[clock]
    assert_walk(read(tmp_path, table(f"{header},{SIX}", *columns, GYRO, ACCEL)).samples)


def test_a_skipped_second_or_count_stays_a_gap(tmp_path):
    for text in (
        table(f"time,{SIX}", EPOCH + ROW // 50 + 3 * (ROW >= 200), GYRO, ACCEL),
        table(f"# rate: 50 Hz\ncounter,{SIX}", ROW + 150 * (ROW >= 200), GYRO, ACCEL),
    ):
        assert np.diff(read(tmp_path, text).samples.time) == pytest.approx(0.02 + 3 * (ROW[1:] == 200), abs=1e-6)


NANOSECONDS = EPOCH * 10**9 + ROW * 10**7
LAYOUTS = {
    "milli-g": table(f"t,{SIX}", TIME, GYRO, ACCEL / G * 1000),
    "units in a comment": table(f"# accel in mg; gyro in deg/s\nt,{SIX}", TIME, DEGREES, ACCEL / G * 1000),
    "a range is no unit": table(f"# accel range 16 g\n# gyro bias (deg/s) 0.1\nt,{SIX}", TIME, GYRO, ACCEL),
    "only units tell": table("t," + xyz("Drehung {} (°/s)", "Kraft {} (m/s²)", "B{} (µT)"), TIME, DEGREES, ACCEL, GYRO),
    "g is gravity": table("t," + xyz("g{} (m/s^2)", "w{}"), TIME, ACCEL, GYRO),
    "g is gravity by its length": table("t," + xyz("g{}", "a{}", "w{}"), TIME, GRAVITY, ACCEL, GYRO),
    "units between spaces": table("t (s)," + xyz("g{} [deg/s]", "a{}"), TIME, DEGREES, ACCEL, separator=" "),
    "one clock of two is empty": table(f"time,gyro_time,accel_time,{SIX}", TIME, TIME + 500, "", GYRO, ACCEL),
    "MATLAB Mobile": {
        f"{name}.csv": table("Timestamp,X,Y,Z", dated("{:%d-%b-%Y %T.%f}"), values)
        for name, values in (
            ("Acceleration", ACCEL),
            ("AngularVelocity", GYRO),
            ("MagneticField", LINEAR),
            ("Orientation", LINEAR),
        )
    },
    "phyphox's gravity apart": {
        "Linear Acceleration.csv": table("Time (s)," + xyz("Acceleration {} (m/s^2)"), TIME, LINEAR),
        "Gravity.csv": table("Time (s)," + xyz("Acceleration {} (m/s^2)"), TIME, GRAVITY),
        "Gyroscope.csv": table("Time (s)," + xyz("Gyroscope {} (rad/s)"), TIME, GYRO),
    },
    "AndroSensor": table(
        xyz("ACCELEROMETER {1} (m/s²)", "GRAVITY {1} (m/s²)", "LINEAR ACCELERATION {1} (m/s²)", "GYROSCOPE {1} (rad/s)")
        + ",Time since start in ms",
        ACCEL,
        GRAVITY,
        LINEAR,
        GYRO,
        10 * ROW,
        separator=";",
    ),
    "ArduPilot": in_turns(
        "TimeUS,I," + xyz("Gyr{1}", "Acc{1}"),
        rows(10_000 * ROW, 0, GYRO, ACCEL),
        rows(10_000 * ROW, 1, LINEAR, GRAVITY),
    ),
    "GnssLogger": in_turns(
        "\n".join(
            f"# {kind},utcTimeMillis," + xyz(kind + "{1}" + unit, "Bias{1}" + unit)
            for kind, unit in (("UncalAccel", "Mps2"), ("UncalGyro", "RadPerSec"))
        ),
        rows("UncalAccel", NANOSECONDS // 10**6, ACCEL, 0 * GYRO),
        rows("UncalGyro", NANOSECONDS // 10**6, GYRO, 0 * GYRO),
    ),
    "numbered axes": table("t," + xyz("acc[{2}]", "gyr[{2}]"), TIME, ACCEL, GYRO),
    "roll, pitch and yaw": table("t,ax,ay,az,roll,pitch,yaw,roll_rate,pitch_rate,yaw_rate", TIME, ACCEL, LINEAR, GYRO),
    "gravity apart": table("t," + xyz("acc_{}", "gravity_{}", "gyro_{}"), TIME, LINEAR, GRAVITY, GYRO),
    "gravity apart and within": table("t," + xyz("acc_{}", "gravity_{}", "gyro_{}"), TIME, ACCEL, GRAVITY, GYRO),
    "in g beside gravity": table("t," + xyz("acc_{} (g)", "grav_{}", "gyro_{}"), TIME, ACCEL / G, GRAVITY, GYRO),
    "WitMotion": table(
        "time,DeviceName," + xyz("Acc{1}(g)", "As{1}(°/s)", "Angle{1}(°)"),
        TIME,
        "WT9",
        ACCEL / G,
        DEGREES,
        GYRO,
        separator="\t",
    ),
    "Shimmer": table(
        "S_4086_Timestamp_Unix_CAL,"
        + xyz("S_4086_Accel_LN_{1}_CAL", "S_4086_Gyro_{1}_CAL")
        + "\nms"
        + ",m/(s^2)" * 3
        + ",deg/s" * 3,
        10 * ROW,
        ACCEL,
        DEGREES,
    ),
    "OpenLog Artemis": table(
        "rtcDate,rtcTime," + xyz("a{1}", "g{1}"), "01/01/2000", dated("{:%T.%f}"), ACCEL / G * 1000, DEGREES
    ),
    "Core Motion": table(
        "time," + xyz("gravity.{}", "rotationRate.{}", "userAcceleration.{}"), TIME, -GRAVITY / G, GYRO, -LINEAR / G
    ),
    "SensorLog": table(
        "loggingTime(txt),gyroTimestamp_sinceReboot(s),accelerometerTimestamp_sinceReboot(s),"
        + xyz("accelerometerAcceleration{1}(G)", "gyroRotation{1}(rad/s)"),
        dated("{:%F %T} +0100"),
        TIME,
        TIME,
        -ACCEL / G,
        GYRO,
    ),
    "watch": table(
        "time,seconds_elapsed," + xyz("rotationRate{1}", "gravity{1}", "acceleration{1}"),
        NANOSECONDS,
        TIME,
        GYRO,
        -GRAVITY / G,
        -LINEAR / G,
    ),
    "headphones": table(
        "time,seconds_elapsed," + xyz("rotationRate{1}", "gravity{1}", "acceleration{1}"),
        NANOSECONDS,
        TIME,
        GYRO,
        -GRAVITY,
        -LINEAR / G,
    ),
    "Sensor Logger combined, iOS": table(
        "time,seconds_elapsed," + xyz("accelerometer_{}", "gravity_{}", "gyroscope_{}", "accelerometerUncalibrated_{}"),
        NANOSECONDS,
        TIME,
        -LINEAR,
        -GRAVITY,
        GYRO,
        -ACCEL / G,
    ),
    "Sensor Logger combined, Android": table(
        "time,seconds_elapsed," + xyz("accelerometer_{}", "gyroscope_{}", "totalAcceleration_{}"),
        NANOSECONDS,
        TIME,
        LINEAR,
        GYRO,
        ACCEL,
    ),
    "Sensor Logger uncalibrated": {
        "Metadata.csv": "platform\nios",
        "AccelerometerUncalibrated.csv": table("time,seconds_elapsed,z,y,x", NANOSECONDS, TIME, -ACCEL[:, ::-1] / G),
        "GyroscopeUncalibrated.csv": table("time,seconds_elapsed,z,y,x", NANOSECONDS, TIME, GYRO[:, ::-1]),
    },
    "Physics Toolbox": table("time," + xyz("gF{}", "a{}", "w{}", "B{}"), TIME, ACCEL / G, LINEAR, GYRO, LINEAR),
    "PX4": table("timestamp," + xyz("gyro_rad[{2}]", "accelerometer_m_s2[{2}]"), 10_000 * ROW, GYRO * FRD, ACCEL * FRD),
    "a file for each sensor": {
        "Berlin_acc.csv": table("t,x,y,z", TIME, ACCEL),
        "Berlin_gyro.csv": table("t,x,y,z", TIME, GYRO),
        "Berlin_Magnetometer.csv": table("t,x (G),y (G),z (G)", TIME, LINEAR),
    },
    "files with no header": {"accel.txt": table("", TIME, ACCEL, 3), "gyro.txt": table("", TIME, GYRO, 3)},
    "files told by unit": {
        "1.csv": table("t," + xyz("{}-axis (g)"), TIME, ACCEL / G),
        "2.csv": table("t," + xyz("{}-axis (deg/s)"), TIME, DEGREES),
    },
    "a column of sensors": in_turns(
        "time,sensor,x,y,z", rows(TIME, "ACC", ACCEL), rows(TIME, "MAG", LINEAR), rows(TIME, "GYRO", GYRO)
    ),
    "one sensor after the other": table("sensor,time,x,y,z", "accel", TIME, ACCEL) + table("", "gyro", TIME, GYRO),
    "kinds with no header": in_turns(
        "#\tstartTime:5",
        *(
            rows(10 * ROW, f"TYPE_{kind}", values, 3, separator="\t")
            for kind, values in (("ACCELEROMETER", ACCEL), ("GYROSCOPE", GYRO), ("ROTATION_VECTOR", LINEAR))
        ),
    ),
    "kinds with headers": in_turns(
        "% Accelerometer data: \t'ACCE;AppTimestamp(s);Acc_X(m/s^2);Acc_Y(m/s^2);Acc_Z(m/s^2)'\n"
        "% Gyroscope data: \t'GYRO;AppTimestamp(s);Gyr_X(rad/s);Gyr_Y(rad/s);Gyr_Z(rad/s);Accuracy(integer)'",
        rows("ACCE", TIME, ACCEL, separator=";"),
        rows("GYRO", TIME, GYRO, 3, separator=";"),
        rows("WIFI", TIME, "home", separator=";"),
    ),
    "other topics": in_turns(
        "__time,"
        + xyz("/imu/angular_velocity/{}", "/imu/linear_acceleration/{}")
        + "".join(f",/joint/{n}" for n in range(9)),
        rows(TIME, GYRO, ACCEL, *[""] * 9),
        *[rows(TIME + 0.003, *[""] * 6, GYRO, GYRO, GYRO)] * 2,
    ),
    "sensors in turns": in_turns(f"t,{SIX}", rows(TIME, GYRO, "", "", ""), rows(TIME, "", "", "", ACCEL)),
    "two IMUs": table(
        "t," + xyz("gyro_{}_hip", "acc_{}_foot", "acc_{}_hip", "gyro_{}_foot"), TIME, GYRO, GRAVITY, ACCEL, LINEAR
    ),
    "two IMUs by number": table("t," + xyz("g{}1", "a{}2", "a{}1", "g{}2"), TIME, GYRO, GRAVITY, ACCEL, LINEAR),
    "a dead IMU first": table(
        "t," + xyz("imu0/g{}", "imu0/a{}", "imu1/g{}", "imu1/a{}"), TIME, 0 * GYRO, 0 * GYRO, GYRO, ACCEL
    ),
    "two IMUs in turns": in_turns(f"t,imu_id,{SIX}", rows(TIME, 1, GYRO, ACCEL), rows(TIME, 2, LINEAR, GRAVITY)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout):
    assert_walk(read(tmp_path, LAYOUTS[layout]).samples)


@pytest.mark.parametrize(
    ("stamp", "covariance"),
    [("sec: {}\n    nanosec: {}", "\n- -1.0\n- 0.0"), ("secs: {}\n    nsecs: {:9}", " [-1.0, 0.0]")],
    ids=["ROS 2", "ROS 1"],
)
def test_the_yaml_of_an_echo_with_a_warning_and_a_cut(tmp_path, stamp, covariance):
    vector = "\n  x: {}\n  y: {}\n  z: {}\n".format
    messages = [
        f"header:\n  stamp:\n    {stamp.format(*divmod(time, 10**9))}\n  frame_id: imu\n"
        f"orientation:{vector(0, 0, 0)}  w: 1.0\norientation_covariance:{covariance}\n"
        f"angular_velocity:{vector(*gyro)}linear_acceleration:{vector(*accel)}---\n"
        for time, gyro, accel in zip(NANOSECONDS, GYRO, ACCEL, strict=True)
    ]
    samples = read(tmp_path, "".join(["A message was lost!!!\n", *messages, messages[0][:90]])).samples
    assert_walk(samples)
    assert np.isnan(samples.orientation).all()


def test_a_ulog(tmp_path):
    def message(kind, body):
        return struct.pack("<Hc", len(body), kind) + body

    fields = b"sensor_combined:uint64_t timestamp;float[3] gyro_rad;float[3] accelerometer_m_s2;"
    start = b"ULog\x01\x12\x35\x01" + bytes(8) + message(b"F", fields) + message(b"A", bytes(3) + b"sensor_combined")
    data = (struct.pack("<HQ6f", 0, 10_000 * row, *GYRO[row] * FRD, *ACCEL[row] * FRD) for row in ROW)
    (tmp_path / "a.ulg").write_bytes(start + b"".join(message(b"D", body) for body in data) + b"\x22\0D\0")
    assert_walk(read_recording(tmp_path / "a.ulg").samples, 1e-6)
    (tmp_path / "a.ulg").write_bytes(start)
    with pytest.raises(RioError, match="no sensor_combined"):
        read_recording(tmp_path / "a.ulg")


def test_a_pause_in_phyphox_is_a_gap(tmp_path):
    files = {
        "Accelerometer.csv": table("Time (s)," + xyz("Acceleration {} (m/s^2)"), TIME, ACCEL),
        "Gyroscope.csv": table("Time (s)," + xyz("Gyroscope {} (rad/s)"), TIME, GYRO),
        "meta/time.csv": '"event","experiment time","system time"\n"START",0,0\n"PAUSE",2,2\n"START",2,12',
    }
    assert read(tmp_path, files).samples.time == pytest.approx(TIME + 10 * (TIME >= 2))


def test_the_columns_used_and_passed_over_are_named_and_options_choose(tmp_path):
    text = table("t," + xyz("g{}1", "a{}1", "g{}2 (dps)", "a{}2"), TIME, LINEAR, GRAVITY, DEGREES, ACCEL)
    assert re.search("gx1, gy1, gz1 in rad/s.*Not used: gx2.*--gyro-columns", " ".join(read(tmp_path, text).notes))
    assert_walk(read(tmp_path, text, gyro_columns="gx2, gy2, gz2").samples)
    assert_walk(read(tmp_path, text, accel_columns="11,12,13").samples)


def test_options_describe_a_table_with_no_header_or_clock(tmp_path):
    (tmp_path / "bare.csv").write_text(table("", ACCEL, GYRO))
    options = ["--rate", "100", "--accel-columns", "1,2,3", "--gyro-columns", "4,5,6"]
    assert main(["convert", str(tmp_path / "bare.csv"), str(tmp_path / "a.npz"), *options]) == 0
    assert_walk(read_recording(tmp_path / "a.npz").samples)
    assert_walk(read(tmp_path, table(f"time,b,{SIX}", 2 * TIME, TIME, GYRO, ACCEL), time_column="b").samples)


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        (table(SIX, GYRO, ACCEL), {}, "has no clock.*--rate"),
        (table(f"sample time,{SIX}", TIME, GYRO, ACCEL, separator=" "), {}, "8 names in its header but 7 cells"),
        (table(f"# baud rate 115200\n{SIX}", GYRO, ACCEL), {}, "has no clock"),
        (table("t," + xyz("{}-axis (g)"), TIME, ACCEL), {}, "no gyroscope.*give the folder"),
        (table(f"t,{SIX}", TIME, GYRO, ACCEL), {"gyro_columns": "ax,ay,az"}, "no accelerometer"),
        (table(f"t,{SIX}", TIME, GYRO, ACCEL), {"gyro_columns": "2,3,4", "accel_columns": "4,5,6"}, "share a column"),
        (table(f"t,{SIX}", TIME, GYRO, ACCEL), {"gyro_columns": "p,q,r"}, "names p,q,r, but log.txt has t, gx"),
        (table(f"t,{SIX}", TIME, GYRO, ACCEL), {"gyro_columns": "gx,gy"}, "takes 3 different columns"),
        (table(f"t,{SIX}", TIME, "", "", "", ACCEL), {}, "Column 2 of log.txt is empty"),
        ({f"{name}.csv": table("t,x,y,z", TIME, GYRO) for name in ("acc1", "acc2", "gyro")}, {}, "several tables"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_refusals_name_the_cause(tmp_path, files, options, cause):
    with pytest.raises(RioError, match=cause):
        read(tmp_path, files, **options)


def test_the_real_layouts_give_the_clean_samples(real_data):
    folder = real_data / "inputs/loggers"
    clean = read_recording(folder / "clean.csv").samples
    for path in folder.iterdir():
        samples = read_recording(path, rate=100 if path.stem == "no_time_column" else 0).samples
        time = samples.time - samples.time[0] + 0.01 * (path.stem == "movella_dot")  # its first row is zeros
        nearest = np.round(time * 100).astype(int)
        assert time[-1] > 15.9 and time == pytest.approx(nearest / 100, abs=0.0045), path.name
        # Two declare no units, and the core converts those.
        for ours, theirs, unit in ((samples.gyro, clean.gyro, np.pi / 180), (samples.accel, clean.accel, G)):
            scales = (1, unit) if path.stem in ("movella_dot", "no_time_column") else (1,)
            assert min(np.abs(ours * scale - theirs[nearest]).max() for scale in scales) < 0.006, path.name


POSITION, QUATERNION = np.c_[TIME, TIME**2, 0 * TIME], np.tile([0, 0, 0.6, 0.8], (COUNT, 1))
REFERENCES = {
    "quaternion first": table("timestamp,qx,qy,qz,qw,tx,ty,tz", EPOCH + TIME, QUATERNION, POSITION),
    "scalar first": table("time,x,y,z,qw,qx,qy,qz", EPOCH + TIME, POSITION, np.roll(QUATERNION, 1, 1)),
    "numbered": table(
        "q0,q1,q2,q3,t (ms),X (mm),Y (mm),Z (mm)", np.roll(QUATERNION, 1, 1), NANOSECONDS / 1e6, 1000 * POSITION
    ),
    "rostopic": table(
        "%time,field.header.stamp,"
        + xyz("field.twist.linear.{}", "field.pose.position.{}", "field.pose.orientation.{}")
        + ",field.pose.orientation.w",
        NANOSECONDS + 10**9,
        NANOSECONDS,
        GYRO,
        POSITION,
        QUATERNION,
    ),
    "a title": table("# ground truth of a walk in the old hall", EPOCH + TIME, POSITION, QUATERNION, separator=" "),
    "planar": table("stamp,y,x", NANOSECONDS // 1000, POSITION[:, 1::-1]),
}


@pytest.mark.parametrize("layout", REFERENCES)
def test_a_references_header_decides_its_columns(tmp_path, layout):
    (tmp_path / "truth.csv").write_text(REFERENCES[layout])
    reference = read(tmp_path, LAYOUTS["milli-g"], reference=tmp_path / "truth.csv").reference
    assert reference.time == pytest.approx(EPOCH + TIME, rel=0, abs=1e-6)
    assert reference.position == pytest.approx(POSITION)
    assert reference.orientation is None if layout == "planar" else reference.orientation == pytest.approx(QUATERNION)


def test_a_reference_in_degrees_becomes_metres_and_an_unknown_order_is_refused(tmp_path):
    (tmp_path / "truth.csv").write_text(table("time,longitude,latitude", TIME, 10, TIME / 111_000))
    position = read(tmp_path, LAYOUTS["milli-g"], reference=tmp_path / "truth.csv").reference.position
    assert position[-1] == pytest.approx([0, 3.99, 0], abs=0.02)
    for header in ("", "a,b,c,d,e,f,g,h"):
        (tmp_path / "truth.csv").write_text(table(header, TIME, QUATERNION, POSITION))
        with pytest.raises(RioError, match="do not show the position"):
            read_recording(tmp_path / "log.txt", reference=tmp_path / "truth.csv")
