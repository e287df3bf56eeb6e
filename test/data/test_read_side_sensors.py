import numpy as np
import pytest
from made_bags import EPOCH, LATENCY, Maker, random_samples
from numpy.testing import assert_allclose

from rio_ros import RioError
from rio_ros.data.readers import read_recording, stream_recording

ALL = dict.fromkeys(("wheels", "barometer", "magnetometer", "gnss"), "auto")
SLOW = np.arange(3.0)
FIELD = np.array([20.0, -5.0, -40.0])  # µT


def table(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%.17g", ",", header=header, comments="", encoding="utf-8")


@pytest.mark.parametrize("ros1", [False, True])
@pytest.mark.parametrize("kind", ["Odometry", "TwistStamped", "TwistWithCovarianceStamped"])
def test_a_bag_gives_each_sensor_and_never_a_command(tmp_path, ros1, kind):
    maker = Maker(ros1).add_imu(random_samples())
    for time in EPOCH + SLOW:
        maker.add("/odom", time, maker.twist(time, 0.5, kind))
        maker.add("/cmd_vel", time, maker.twist(time, 9.0, "TwistStamped"))
        maker.add("/rio/odom", time, maker.twist(time, 9.0))
        maker.add("/baro", time, maker.pressure(0, 101_000.0))
        maker.add("/imu/mag", time, maker.field(time, FIELD / 1e6, flag=-(time == EPOCH).item()))
    path = maker.write(tmp_path / "robot.bag")
    recording = read_recording(path, **ALL)
    wheels, barometer, magnetometer = recording.sensors.values()
    assert_allclose(np.c_[wheels.time - EPOCH, wheels.values], np.c_[SLOW, [0.5] * 3])
    assert_allclose(np.c_[barometer.time - EPOCH, barometer.values], np.c_[SLOW + LATENCY, [101_000] * 3], atol=1e-6)
    assert_allclose(magnetometer.values * 1e6, [[np.nan] * 3, FIELD, FIELD])
    assert "Warning: Found no gnss" in recording.notes[-1]
    assert stream_recording(path).offered() == {
        "wheels": ["/odom"],
        "barometer": ["/baro"],
        "magnetometer": ["/imu/mag"],
    }
    assert not read_recording(path).sensors


def test_several_topics_need_a_name_and_a_wrong_name_lists_them(tmp_path):
    maker = Maker().add_imu(random_samples())
    for speed, topic in enumerate(["/odom", "/lidar/odom"]):
        maker.add(topic, EPOCH, maker.twist(EPOCH, speed))
    path = maker.write(tmp_path / "robot")
    with pytest.raises(RioError, match=r"several sources for the wheels: .*/lidar/odom"):
        read_recording(path, wheels="auto")
    with pytest.raises(RioError, match=r"called /wheels\. Choose .*/odom"):
        read_recording(path, wheels="/wheels")
    assert read_recording(path, wheels="lidar/odom").sensors["wheels"].values == 1


def test_a_magnetometer_is_turned_into_the_imus_frame(tmp_path):
    maker = Maker().add_imu(random_samples())
    link = maker.transform(EPOCH, "imu", "mast", (0, 0, 1), (0, 0, 0.5**0.5, 0.5**0.5))
    maker.add("/tf_static", EPOCH, maker.new("tf2_msgs/TFMessage", [link]))
    maker.add("/mag", EPOCH, maker.field(EPOCH, (1, 0, 0), "mast"))
    readings = read_recording(maker.write(tmp_path / "robot"), magnetometer="auto").sensors["magnetometer"]
    assert_allclose(readings.values, [[0, 1, 0]], atol=1e-12)


def test_a_sensor_logger_export(tmp_path):
    samples = random_samples(start=0)

    def write(name, header, time, *columns):
        table(tmp_path / f"{name}.csv", f"time,seconds_elapsed,{header}", (EPOCH + time) * 1e9, time, *columns)

    (tmp_path / "Metadata.csv").write_text("platform\nandroid")
    write("Gyroscope", "z,y,x", samples.time, samples.gyro[:, ::-1])
    write("TotalAcceleration", "z,y,x", samples.time, samples.accel[:, ::-1])
    write("Magnetometer", "z,y,x", SLOW, [FIELD[::-1]] * 3)
    write("MagnetometerUncalibrated", "z,y,x", SLOW, [FIELD + 100] * 3)
    write("Barometer", "relativeAltitude,pressure", SLOW, SLOW, 1000 + SLOW)
    header = "bearingAccuracy,verticalAccuracy,horizontalAccuracy,speed,altitude,longitude,latitude"
    write("Location", header, SLOW, [[9, 4, 3, 1, 50, 13]] * 3, 52 + SLOW)
    recording = read_recording(tmp_path, **ALL)
    for readings in recording.sensors.values():
        assert_allclose(readings.time - recording.samples.time[0], SLOW, atol=1e-6)
    assert_allclose(recording.sensors["magnetometer"].values, [FIELD] * 3)
    assert_allclose(recording.sensors["barometer"].values[:, 0], 1000 + SLOW)
    assert_allclose(recording.sensors["gnss"].values[1], [53, 13, 50, *np.diag([9, 9, 16]).flat])


@pytest.mark.parametrize("pressure", ["X (hPa)", "Pressure (hPa)"])
def test_a_phyphox_export(tmp_path, pressure):
    samples = random_samples(start=0)
    for name, unit, time, values in (
        ("Gyroscope", "rad/s", samples.time, samples.gyro),
        ("Accelerometer", "m/s^2", samples.time, samples.accel),
        ("Magnetometer", "µT", SLOW, [FIELD] * 3),
    ):
        table(tmp_path / f"{name}.csv", f'"Time (s)","X ({unit})","Y ({unit})","Z ({unit})"', time, values)
    table(tmp_path / "Barometer.csv", f'"Time (s)","{pressure}"', SLOW, 1000 + SLOW)
    header = '"Time (s)","Latitude (°)","Longitude (°)","Height (m)","Velocity (m/s)","Horizontal Accuracy (m)"'
    table(tmp_path / "Location.csv", header, SLOW, 52 + SLOW, [[13, 50, np.nan, 3]] * 3)
    sensors = read_recording(tmp_path, **ALL).sensors
    assert_allclose(sensors["magnetometer"].values * 1e6, [FIELD] * 3)
    assert_allclose(np.c_[sensors["barometer"].time, sensors["barometer"].values], np.c_[SLOW, 1e5 + 100 * SLOW])
    assert_allclose(sensors["gnss"].values[1], [53, 13, 50, *np.diag([9, 9, 0]).flat])


def test_columns_beside_the_imus_share_its_clock(tmp_path):
    samples = random_samples(start=0)
    header = "time,gx,gy,gz,ax,ay,az,mx,my,mz,wheel speed (km/h)"
    table(tmp_path / "log.csv", header, samples.time * 1e3, samples.gyro, samples.accel, [[*FIELD, 36]] * len(samples))
    sensors = read_recording(tmp_path / "log.csv", **ALL).sensors
    assert_allclose(sensors["wheels"].time, samples.time)
    assert_allclose(sensors["wheels"].values, 10)
    assert_allclose(sensors["magnetometer"].values[0], FIELD)


def test_an_npz(tmp_path):
    samples, path = random_samples(start=0), tmp_path / "walk.npz"
    imu = {"time": samples.time, "gyro": samples.gyro, "accel": samples.accel}
    np.savez(path, **imu, baro_time=SLOW, pressure=1e5 + SLOW, mag=samples.gyro, gnss_time=SLOW, gnss=np.ones((3, 3)))
    sensors = read_recording(path, **ALL).sensors
    assert_allclose(sensors["barometer"].values[:, 0], 1e5 + SLOW)
    assert_allclose(sensors["magnetometer"].time, samples.time)
    assert_allclose(sensors["gnss"].values[0], [1, 1, 1] + [0] * 9)
    np.savez(path, **imu, wheel_time=SLOW, wheel_speed=np.ones(5))
    with pytest.raises(RioError, match=r"wheel_speed has the shape \(5,\)"):
        read_recording(path, wheels="auto")
