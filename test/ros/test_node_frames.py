"""The mounting, the lever arm and the transform tree."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from odometry_columns import offline, orientations, positions, velocities
from scipy.spatial.transform import Rotation

from rio_ros.core.states import STATE
from rio_ros.ros.base_motion import Base, Transform, parse_mounting
from rio_ros.ros.settings import NodeSettings

ANGLES = [0.4, -0.7, 2.0]  # roll, pitch and yaw of the IMU on the base
TURN = Rotation.from_euler("xyz", ANGLES)
OFFSET = np.array([0.5, -0.2, 0.3])


@pytest.fixture(scope="module")
def mounted(walk):
    samples = walk[:4000]
    return replace(
        samples, time=samples.time + 1e9, gyro=TURN.inv().apply(samples.gyro), accel=TURN.inv().apply(samples.accel)
    )


def publish_static(rio, *links):
    from tf2_msgs.msg import TFMessage

    from rio_ros.ros.frames import STATIC_QOS

    rio.node.create_publisher(TFMessage, "/tf_static", STATIC_QOS).publish(TFMessage(transforms=links))
    rio.settle()


def assert_is_the_base(messages, states):
    base = Rotation.from_quat(states["orientation"]) * TURN.inv()
    place = states["position"] - base.apply(OFFSET)
    spin = TURN.apply(states["angular_velocity"])
    assert {message.child_frame_id for message in messages} == {"base_link"}
    np.testing.assert_allclose(positions(messages) - positions(messages)[0], place - place[0], atol=0.001)
    assert np.linalg.norm(positions(messages)[0]) < 0.1
    assert (Rotation.from_quat(orientations(messages)) * base.inv()).magnitude().max() < 1e-6
    expected = base.inv().apply(states["velocity"]) - np.cross(spin, OFFSET)
    np.testing.assert_allclose(velocities(messages), expected, atol=0.001)
    assert base.apply([0, 0, 1])[:, 2].min() > 0.99


def test_the_mounting_is_awaited_and_read_through_a_chain_of_static_transforms(start, model, mounted):
    from ros_graph import link

    rio = start(adaptation="off", base_frame="base_link")
    rio.send(mounted[:600])
    status = rio.reported("input", lambda status: status.level == "ERROR" and "/tf_static" in status.message)
    assert "imu_link" in status.message
    assert not rio.odometry

    # The base and the IMU hang from a common parent, so the way between them goes up and then down.
    chassis = Rotation.from_euler("z", 1.0)
    publish_static(rio, link("chassis", "base_link", [0, 0, 1], chassis), link("mast", "imu_link", rotation=TURN))
    publish_static(rio, link("chassis", "mast", chassis.apply(OFFSET) + np.array([0, 0, 1]), chassis))
    rio.reset()
    states = offline(model, mounted)
    assert_is_the_base(rio.send(mounted, answers=len(states)), states)


def test_the_broadcast_follows_the_pose_and_yields_to_another_parent(start, model, mounted):
    from ros_graph import link
    from tf2_msgs.msg import TFMessage

    mounting = " ".join(map(str, [*OFFSET, *ANGLES]))
    rio = start(adaptation="off", base_frame="base_link", mounting=mounting, publish_tf=True)
    broadcast = rio.listen(TFMessage, "/tf")
    rival = rio.node.create_publisher(TFMessage, "/tf", 10)
    states = offline(model, mounted[:3000])
    messages = rio.send(mounted[:3000], answers=len(states))
    assert_is_the_base(messages, states)
    rio.wait(lambda: len(broadcast) == len(messages))
    (last,), pose = broadcast[-1].transforms, messages[-1].pose.pose
    assert (last.header, last.child_frame_id) == (messages[-1].header, "base_link")
    assert (last.transform.translation.x, last.transform.rotation) == (pose.position.x, pose.orientation)
    assert rio.status("frames").level == "OK"

    timer = rio.node.create_timer(0.05, lambda: rival.publish(TFMessage(transforms=[link("odom", "base_link")])))
    assert "another node" in rio.status("frames", lambda status: status.level == "WARN").message
    rio.send(mounted[3000:], answers=90)
    timer.cancel()
    publish_static(rio, link("base_footprint", "base_link"))
    rio.status("frames", lambda status: status.level == "WARN" and "base_footprint" in status.message)
    assert sum(message.transforms[0].header.stamp.sec > 0 for message in broadcast) == len(messages)


def spinning_state(yaw):
    """An IMU carried round by a base that turns on the spot at 1 rad/s."""
    base = Rotation.from_euler("z", yaw)
    state = np.zeros(1, STATE)[0]
    state["position"] = base.apply(OFFSET) - OFFSET
    state["orientation"] = (base * TURN).as_quat()
    state["velocity"] = np.cross([0, 0, 1], base.apply(OFFSET))
    state["angular_velocity"] = TURN.inv().apply([0, 0, 1])
    return state


def test_a_base_that_turns_on_the_spot_stays_on_the_spot():
    base = Base()
    base.mount(parse_mounting("0.5, -0.2, 0.3, 0.4, -0.7, 2"))
    for yaw in np.linspace(0, 3, 7):
        motion = base.motion(spinning_state(yaw))
        np.testing.assert_allclose(motion.pose[:3], 0, atol=1e-12)
        np.testing.assert_allclose(Rotation.from_quat(motion.pose[3:]).as_rotvec(), [0, 0, yaw], atol=1e-12)
        np.testing.assert_allclose(motion.twist, [0, 0, 0, 0, 0, 1], atol=1e-12)


def test_the_covariances_match_those_of_perturbed_states():
    base, random = Base(), np.random.default_rng(0)
    base.mount(Transform(OFFSET, TURN))
    state = spinning_state(1.0)
    root = random.normal(0, 0.007, (6, 6))
    joint = root @ root.T
    state["position_covariance"], state["orientation_covariance"] = joint[:3, :3], joint[3:, 3:]
    state["position_orientation_covariance"] = joint[:3, 3:]
    state["velocity_covariance"], state["angular_velocity_variance"] = np.diag([9e-4, 1e-4, 2e-4]), 4e-4
    stated, poses, twists = base.motion(state), [], []
    for _ in range(2000):
        moved, sped = state.copy(), state.copy()
        shift, turn = np.split(root @ random.normal(size=6), 2)
        moved["position"] += shift
        moved["orientation"] = (Rotation.from_rotvec(turn) * Rotation.from_quat(state["orientation"])).as_quat()
        sped["velocity"] += random.normal(0, np.sqrt(np.diag(state["velocity_covariance"])))
        sped["angular_velocity"] += random.normal(0, 0.02, 3)
        poses.append([*base.motion(moved).pose[:3], *turn])
        twists.append(base.motion(sped).twist)
    np.testing.assert_allclose(np.cov(np.transpose(poses)), stated.pose_covariance, atol=7e-5)
    np.testing.assert_allclose(np.cov(np.transpose(twists)), stated.twist_covariance, atol=7e-5)


@pytest.mark.parametrize(
    ("values", "calls"), [({}, 0), ({"base_frame": "base"}, 0), ({"base_frame": "base", "mounting": "1 2 3 0 0 0"}, 1)]
)
def test_the_odometer_is_given_a_known_mounting_once(graph, values, calls):
    from rio_ros.ros.outputs import Outputs

    odometer = Mock()
    outputs = Outputs(node := type(graph.node)("mounted", namespace="/mounted"), NodeSettings(**values), odometer)
    for _ in range(2):
        outputs.give_mounting("unlinked_imu")
    node.destroy_node()
    assert [list(call.args[1]) for call in odometer.set_mounting.call_args_list] == [[1, 2, 3]] * calls
