"""Bags made message by message with rosbags, which shares no code with our readers."""

import mcap.writer
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from rio_ros.core.samples import Samples

EPOCH = 1_600_000_000
LATENCY = 0.25
TYPES = {False: get_typestore(Stores.ROS2_HUMBLE), True: get_typestore(Stores.ROS1_NOETIC)}
for store in TYPES.values():
    store.register(get_types_from_msg("std_msgs/Header header\nstring raw\nsensor_msgs/Imu imu", "vendor/msg/Reading"))
SENSOR_COMBINED = """uint64 timestamp
float32[3] gyro_rad
uint32 gyro_integral_dt
int32 accelerometer_timestamp_relative
float32[3] accelerometer_m_s2
uint32 accelerometer_integral_dt"""
TYPES[False].register(get_types_from_msg(SENSOR_COMBINED, "px4_msgs/msg/SensorCombined"))
TYPES[True].register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))


def random_samples(count=300, rate=100, start=EPOCH):
    random = np.random.default_rng(0)
    gyro, accel = random.normal(size=(2, count, 3))
    return Samples(start + np.arange(count) / rate, gyro, accel + np.array([0, 0, 9.8]))


def assert_same(read, expected, tolerance=1e-9):
    np.testing.assert_allclose(read.time, expected.time, rtol=0, atol=1e-6)
    np.testing.assert_allclose(read.gyro, expected.gyro, rtol=0, atol=tolerance)
    np.testing.assert_allclose(read.accel, expected.accel, rtol=0, atol=tolerance)


class Maker:
    """Collects messages for one bag."""

    def __init__(self, ros1=False):
        self.ros1, self.types, self.messages = ros1, TYPES[ros1], []

    def new(self, kind, *values, **named):
        return self.types.types[kind.replace("/", "/msg/")](*values, **named)

    def header(self, time, frame="imu"):
        stamp = self.new("builtin_interfaces/Time", int(time // 1), int(time % 1 * 1e9))
        return self.new("std_msgs/Header", *([0] if self.ros1 else []), stamp, frame)

    def vector(self, values):
        return self.new("geometry_msgs/Vector3", *values)

    def quaternion(self, values):
        return self.new("geometry_msgs/Quaternion", *values)

    def pose(self, position, orientation):
        return self.new("geometry_msgs/Pose", self.new("geometry_msgs/Point", *position), self.quaternion(orientation))

    def transform(self, time, parent, child, position, orientation=(0, 0, 0, 1)):
        transform = self.new("geometry_msgs/Transform", self.vector(position), self.quaternion(orientation))
        return self.new("geometry_msgs/TransformStamped", self.header(time, parent), child, transform)

    def imu(self, time, gyro, accel, frame="imu", flags=(0, 0, 0)):
        parts = self.quaternion((0, 0, 0.6, 0.8)), self.vector(gyro), self.vector(accel)
        fields = [field for part, flag in zip(parts, flags, strict=True) for field in (part, np.full(9, float(flag)))]
        return self.new("sensor_msgs/Imu", self.header(time, frame), *fields)

    def twist(self, time, speed, kind="Odometry"):
        twist = self.new("geometry_msgs/Twist", self.vector((speed, 0, 0)), self.vector((0, 0, 0)))
        if kind != "TwistStamped":
            twist = self.new("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
        if kind != "Odometry":
            return self.new(f"geometry_msgs/{kind}", self.header(time, "base_link"), twist)
        pose = self.new("geometry_msgs/PoseWithCovariance", self.pose((0, 0, 0), (0, 0, 0, 1)), np.zeros(36))
        return self.new("nav_msgs/Odometry", self.header(time, "odom"), "base_link", pose, twist)

    def pressure(self, time, pascals):
        return self.new("sensor_msgs/FluidPressure", self.header(time), pascals, 0.0)

    def field(self, time, tesla, frame="imu", flag=0):
        covariance = np.full(9, float(flag))
        return self.new("sensor_msgs/MagneticField", self.header(time, frame), self.vector(tesla), covariance)

    def add(self, topic, time, message):
        self.messages.append((round((time + LATENCY) * 1e9), topic, message))
        return self

    def add_imu(self, samples, topic="/imu", **details):
        for time, gyro, accel in zip(samples.time, samples.gyro, samples.accel, strict=True):
            self.add(topic, time, self.imu(time, gyro, accel, **details))
        return self

    def write(self, path, storage="SQLITE3", compression=None, little_endian=True):
        if self.ros1:
            writer = rosbag1.Writer(path)
            writer.chunk_threshold = 20_000
            if compression:
                writer.set_compression(writer.CompressionFormat[compression])
        else:
            writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
            if compression:
                writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        connections = {}
        with writer:
            for time, topic, message in sorted(self.messages, key=lambda entry: entry[0]):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.types)
                if self.ros1:
                    data = self.types.serialize_ros1(message, kind)
                else:
                    data = self.types.serialize_cdr(message, kind, little_endian=little_endian)
                writer.write(connections[topic], time, data)
        return path

    def write_chunks(self, path, chunks):
        """An MCAP of Imu messages by that format's own library, each chunk holding the messages of these numbers."""
        kind = "sensor_msgs/msg/Imu"
        serialize = self.types.serialize_ros1 if self.ros1 else self.types.serialize_cdr
        definition = self.types.generate_msgdef(kind, ros_version=1 if self.ros1 else 2)[0].encode()
        with path.open("wb") as file:
            writer = mcap.writer.Writer(file)
            writer.start("ros1" if self.ros1 else "ros2")
            schema = writer.register_schema(
                *(("sensor_msgs/Imu", "ros1msg") if self.ros1 else (kind, "ros2msg")), definition
            )
            channel = writer.register_channel("/imu", "ros1" if self.ros1 else "cdr", schema)
            for chunk in chunks:
                for time, _, message in (self.messages[number] for number in chunk):
                    writer.add_message(channel, time, bytes(serialize(message, kind)), time)
                writer.flush()
            writer.finish()


def make_bag(folder, samples, container, compression=None, name="walk"):
    """One IMU topic in a ROS1, SQLITE3 or MCAP bag."""
    path = folder / (f"{name}.bag" if container == "ROS1" else name)
    return Maker(container == "ROS1").add_imu(samples).write(path, container, compression)


def data_file(bag):
    return bag if bag.is_file() else next(file for file in bag.iterdir() if file.name != "metadata.yaml")
