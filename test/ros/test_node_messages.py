"""Our wire forms against rclpy's own, and the bounds of the path."""

from dataclasses import replace

import numpy as np
import pytest

from rio_ros.core.samples import Samples
from rio_ros.ros.base_motion import Motion
from rio_ros.ros.path_history import MOST_POSES, PathHistory

NUMBERS = np.arange(85) + 0.5
MOTION = Motion(12.25, 0, NUMBERS[:7], NUMBERS[7:43].reshape(6, 6), NUMBERS[43:49], NUMBERS[49:].reshape(6, 6))
NAMES = ["", *("odometría"[:length] for length in range(1, 10))]  # every padding, and a two-byte letter


@pytest.fixture
def messages(rclpy):
    from rio_ros.ros import messages

    return messages


@pytest.fixture
def serialization(rclpy):
    import rclpy.serialization

    return rclpy.serialization


def pose_numbers(position, orientation):
    return [position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w]


@pytest.mark.parametrize("frame", NAMES)
def test_rclpy_reads_what_we_write(messages, serialization, frame):
    from geometry_msgs.msg import TwistWithCovarianceStamped
    from nav_msgs.msg import Odometry, Path
    from tf2_msgs.msg import TFMessage

    read = serialization.deserialize_message
    for child in NAMES:
        odometry = read(messages.encode_odometry(MOTION, frame, child), Odometry)
        header, pose, twist = odometry.header, odometry.pose.pose, odometry.twist.twist
        assert (header.stamp.sec, header.stamp.nanosec, header.frame_id) == (12, 250_000_000, frame)
        assert odometry.child_frame_id == child
        rates = [getattr(part, axis) for part in (twist.linear, twist.angular) for axis in "xyz"]
        found = [*pose_numbers(pose.position, pose.orientation), *odometry.pose.covariance]
        assert [*found, *rates, *odometry.twist.covariance] == list(NUMBERS)

        (link,) = read(messages.encode_transform(MOTION, frame, child), TFMessage).transforms
        assert (link.header, link.child_frame_id) == (header, child)
        assert pose_numbers(link.transform.translation, link.transform.rotation) == list(MOTION.pose)

    stamped = read(
        messages.encode_twist(12.25, MOTION.twist, MOTION.twist_covariance, frame), TwistWithCovarianceStamped
    )
    assert (stamped.header, stamped.twist) == (header, odometry.twist)
    path = read(messages.encode_path([replace(MOTION, time=3.0), MOTION, MOTION], frame), Path)
    assert path.header == path.poses[1].header == path.poses[2].header == header
    assert path.poses[0].header.stamp.sec == 3
    assert [each.pose for each in path.poses] == [pose] * 3


@pytest.mark.parametrize("frames", [*([name] * 3 for name in NAMES), NAMES[:3], NAMES[-3:], NAMES[::4]])
def test_we_read_what_rclpy_writes(messages, serialization, frames):
    from sensor_msgs.msg import Imu

    written = []
    for index, frame in enumerate(frames):
        imu = Imu()
        imu.header.frame_id, imu.header.stamp.sec, imu.header.stamp.nanosec = frame, index - 1, 500_000_000
        imu.orientation.x, imu.angular_velocity.y, imu.linear_acceleration.z = 0.5, 1.0 + index, 9.8
        imu.orientation_covariance[0], imu.linear_acceleration_covariance[0] = -(index == 1), -(index == 2)
        written.append((index * 10**9, serialization.serialize_message(imu)))
    samples = messages.decode_imu(written)
    assert [messages.frame_of(data) for _, data in written] == frames
    assert samples.time.tolist() == [-0.5, 0.5, 1.5]
    assert samples.receive_time.tolist() == [0, 1, 2]
    assert samples.gyro.tolist() == [[0, 1, 0], [0, 2, 0], [0, 3, 0]]
    assert samples.accel.tolist() == [[0, 0, 9.8]] * 3
    assert samples.disowned.tolist() == [False, False, True]
    np.testing.assert_array_equal(samples.orientation[:, 0], [0.5, np.nan, 0.5])


def test_rclpy_reads_the_players_imu(messages, serialization):
    from sensor_msgs.msg import Imu

    samples = Samples(np.array([1.9999999999]), np.array([[1.0, 2, 3]]), np.array([[4.0, 5, 6]]))
    imu = serialization.deserialize_message(messages.encode_imu(samples, "imu")[0], Imu)
    assert (imu.header.stamp.sec, imu.header.stamp.nanosec, imu.header.frame_id) == (2, 0, "imu")
    assert (imu.angular_velocity.z, imu.linear_acceleration.x, imu.orientation_covariance[0]) == (3, 4, -1)


def test_hours_of_walking_fit_in_a_bounded_path_that_spans_them():
    trail = PathHistory()
    assert trail.motions() == []
    for second in range(8 * 3600):
        trail.add(replace(MOTION, time=second, pose=np.array([1.3 * second, 0, 0, 0, 0, 0, 1])))
        assert len(trail.motions()) <= MOST_POSES
    times = np.array([motion.time for motion in trail.motions()])
    assert (times[0], times[-1]) == (0, second)
    assert 0 < np.diff(times).min() <= np.diff(times).max() < second / 200
    trail.add(replace(MOTION, track=1))
    assert [motion.track for motion in trail.motions()] == [1]
