import numpy as np
import pytest
from made_bags import EPOCH, Maker, random_samples
from scipy.spatial.transform import Rotation

from rio_ros import RioError
from rio_ros.data.readers import read_recording, read_track

TIME = EPOCH + np.arange(20) / 10
POSITION = np.outer(np.arange(20), [0.1, 0.2, 0])
LEFT = Rotation.from_euler("z", 90, degrees=True).as_quat()


def with_imu(ros1=False):
    return Maker(ros1).add_imu(random_samples(10))


def add_poses(maker, topic, kind):
    for time, position in zip(TIME, POSITION, strict=True):
        header, pose = maker.header(time, "odom"), maker.pose(position, LEFT)
        covariance = np.diag([1.0, 2, 3, 4, 5, 6]).ravel()
        uncertain = maker.new("geometry_msgs/PoseWithCovariance", pose, covariance)
        twist = maker.new("geometry_msgs/Twist", maker.vector([1, 0, 0]), maker.vector([0, 0, 0]))
        twist = maker.new("geometry_msgs/TwistWithCovariance", twist, covariance)
        messages = {
            "Odometry": maker.new("nav_msgs/Odometry", header, "base_link", uncertain, twist),
            "PoseStamped": maker.new("geometry_msgs/PoseStamped", header, pose),
            "PoseWithCovarianceStamped": maker.new("geometry_msgs/PoseWithCovarianceStamped", header, uncertain),
            "TransformStamped": maker.transform(time, "odom", "base_link", position, LEFT),
        }
        maker.add(topic, time, messages[kind])
    return maker


def check(poses, position=POSITION):
    np.testing.assert_allclose(poses.time, TIME, rtol=0, atol=1e-6)
    np.testing.assert_allclose(poses.position, position, atol=1e-5)
    np.testing.assert_allclose(poses.orientation, np.tile(LEFT, (20, 1)), atol=1e-6)


@pytest.mark.parametrize("ros1", [False, True])
@pytest.mark.parametrize("kind", ["Odometry", "PoseStamped", "PoseWithCovarianceStamped", "TransformStamped"])
def test_the_only_pose_topic_is_taken_and_our_own_is_no_candidate(tmp_path, kind, ros1):
    maker = add_poses(add_poses(with_imu(ros1), "/truth", kind), "/robot/rio/odom", "Odometry")
    reference = read_recording(maker.write(tmp_path / "b.bag"), reference="auto").reference
    assert reference.source == "/truth"
    check(reference)


def test_a_bags_reference_is_no_datasets_whatever_its_name(tmp_path):
    reference = read_recording(
        add_poses(with_imu(), "pos", "Odometry").write(tmp_path / "b"), reference="auto"
    ).reference
    assert (reference.source, reference.published) == ("pos", False)


def test_several_candidates_are_listed_and_none_gives_none(tmp_path):
    assert read_recording(with_imu().write(tmp_path / "none"), reference="auto").reference is None
    bag = add_poses(add_poses(with_imu(), "/a", "Odometry"), "/b", "PoseStamped").write(tmp_path / "two")
    for name in ("auto", "/c"):
        with pytest.raises(RioError, match="/a, /b"):
            read_recording(bag, reference=name)
    assert read_recording(bag, reference="b").reference.source == "/b"


@pytest.mark.parametrize("ros1", [False, True])
def test_a_tf_frame_is_composed_along_its_chain(tmp_path, ros1):
    maker = with_imu(ros1)

    def send(topic, time, *link):
        maker.add(topic, time, maker.new("tf2_msgs/TFMessage", [maker.transform(time, *link)]))

    send("/tf_static", EPOCH - 50, "base_link", "imu", [1, 0, 0.5])
    for time, position in zip(TIME, POSITION, strict=True):
        send("/tf", time + 0.03, "/map", "/odom", [10, 0, 0], LEFT)
        send("/tf", time, "odom", "base_link", position)
    bag = maker.write(tmp_path / "b.bag")
    x, y, _ = POSITION.T
    check(read_recording(bag, reference="imu").reference, np.column_stack([10 - y, x + 1, 0.5 + 0 * x]))
    assert read_recording(bag, reference="auto").reference.source == "base_link"


def test_satellite_fixes_become_metres_east_north_and_up(tmp_path):
    maker = with_imu()
    fixes = [(-1, 1, 1, 0), (0, 45, 7, 100), (0, 45.001, 7, 100), (0, 0, 0, 0), (0, 45, 7.001, 102), (0, np.nan, 7, 0)]
    for time, (status, *place) in zip(TIME, fixes, strict=False):
        status = maker.new("sensor_msgs/NavSatStatus", status, 1)
        maker.add("/fix", time, maker.new("sensor_msgs/NavSatFix", maker.header(time), status, *place, np.ones(9), 0))
    recording = read_recording(maker.write(tmp_path / "b"), reference="auto")
    # At 45°, a degree of latitude is 111.132 km and one of longitude 78.847 km.
    np.testing.assert_allclose(recording.reference.position, [[0, 0, 0], [0, 111.132, 0], [78.847, 0, 2]], atol=0.01)
    assert recording.reference.orientation is None
    assert "Dropped 3 messages" in recording.notes[0]


def test_a_tum_file_with_doubled_spaces_and_nan_rows(tmp_path):
    rows = ["  ".join(map(str, [time, *position, *LEFT])) + " " for time, position in zip(TIME, POSITION, strict=True)]
    rows[3:3] = [f"{EPOCH + 0.25} nan nan nan nan nan nan nan", f"{EPOCH + 0.26} 1 NaN 1 0 0 0 1"]
    (tmp_path / "truth.txt").write_text("\n".join(["# timestamp tx ty tz qx qy qz qw", *rows]))
    recording = read_recording(with_imu().write(tmp_path / "b"), reference=tmp_path / "truth.txt")
    check(recording.reference)
    assert "Dropped 2 rows" in recording.notes[0]
    check(read_track(tmp_path / "truth.txt"))


def test_a_recorded_odometry_is_read_in_the_odom_frame(tmp_path):
    bag = add_poses(add_poses(with_imu(), "/odom", "Odometry"), "/rio/odom", "Odometry").write(tmp_path / "b")
    track = read_track(bag)
    check(track)
    assert (track.source, read_track(bag, "/odom").source) == ("/rio/odom", "/odom")
    np.testing.assert_allclose(track.velocity[0], [0, 1, 0], atol=1e-9)
    np.testing.assert_allclose(track.position_covariance[0], np.diag([1, 2, 3]))
    np.testing.assert_allclose(track.velocity_covariance[0], np.diag([2, 1, 3]), atol=1e-9)
    with pytest.raises(RioError, match="/odom, /rio/odom"):
        read_track(bag, "/imu")
