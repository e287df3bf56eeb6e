"""The node's tracks, controls and diagnostics, over real topics and services."""

import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from odometry_columns import offline, orientations, positions, stamps, variances

from rio_ros.core.simulation import simulate_walk
from rio_ros.data.locations import shipped
from rio_ros.data.readers import read_recording
from rio_ros.ros.reference import NODE_FIELDS

DEFAULTS = ("--params-file", str(shipped("config") / "rio.yaml"))
WITHOUT_TORCH = """
import sys
from rio_ros.ros.main import main

class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoTorch())
sys.exit(main())
"""


def stamped(samples):
    return replace(samples, time=samples.time + 1e9)


def test_a_real_walk_gives_the_offline_track_and_no_message_is_lost(start, model, real_data):
    recording = read_recording(min((real_data / "corpus/pedestrian/test").glob("ridi-*.npz")))
    samples = stamped(recording.samples)
    expected = offline(model, samples, "causal")
    rio = start(*DEFAULTS)
    messages = rio.send(samples, answers=len(expected))
    assert np.linalg.norm(positions(messages) - expected["position"], axis=1).max() < 0.01
    assert np.ptp(expected["position"], axis=0).max() > 5
    rio.status("input", lambda status: status.values["messages"] == str(len(samples)))


def test_adapting_at_400_hz_loses_nothing_and_is_counted(start, model):
    samples = stamped(simulate_walk(30, 400)[0])
    expected = offline(model, samples, "naive")
    rio = start(*DEFAULTS, adaptation="naive")
    messages = rio.send(samples, answers=len(expected))
    np.testing.assert_allclose(positions(messages), expected["position"], atol=0.01)
    rio.status("input", lambda status: status.values["messages"] == str(len(samples)))
    # One core at most: the main thread has done nearly all the work.
    tasks = Path(f"/proc/{rio.process.popen.pid}/task").iterdir()
    ticks = sorted(int((task / "stat").read_text().rpartition(")")[2].split()[11]) for task in tasks)
    assert ticks[-1] > 0.8 * sum(ticks)
    values = rio.status("adaptation").values
    assert int(values["updates"]) == expected["updates"][-1] > 0
    assert {"restores", "rollbacks", "loss", "ensemble_variance (m^2/s^2)"} <= set(values)


def test_two_nodes_run_side_by_side_and_stop_cleanly(start, model, walk):
    nodes = [
        start(imu_topic=f"/sensors/imu{number}", adaptation="off", odom_frame=f"odom{number}") for number in (0, 1)
    ]
    inputs = [stamped(walk[:2000]), stamped(walk[2500:4000])]
    for number, (rio, samples) in enumerate(zip(nodes, inputs, strict=True)):
        expected = offline(model, samples)
        messages = rio.send(samples, frame=f"imu{number}", answers=len(expected))
        np.testing.assert_allclose(positions(messages), expected["position"], atol=0.001)
        np.testing.assert_allclose(orientations(messages), expected["orientation"], atol=1e-6)
        assert (messages[-1].header.frame_id, messages[-1].child_frame_id) == (f"odom{number}", f"imu{number}")
    for rio, number in zip(nodes, (signal.SIGINT, signal.SIGTERM), strict=True):
        rio.process.popen.send_signal(number)
        assert rio.process.stop(number) == 0
        assert "Traceback" not in rio.process.output


def test_reset_restarts_the_track_and_the_path(rio, model, walk):
    from nav_msgs.msg import Path as PathMessage

    paths = rio.listen(PathMessage, "rio/path")
    for samples in (stamped(walk[:3000]), stamped(walk[3000:4000])):
        expected = offline(model, samples)
        messages = rio.send(samples, answers=len(expected))
        np.testing.assert_allclose(positions(messages), expected["position"], atol=0.001)
        rio.wait(lambda last=messages[-1]: paths and paths[-1].header == last.header)
        first, last = paths[-1].poses[0], paths[-1].poses[-1]
        assert (first.header, first.pose) == (messages[0].header, messages[0].pose.pose)
        assert (last.header, last.pose) == (messages[-1].header, messages[-1].pose.pose)
        rio.reset()
    rio.status("input")
    assert all(path.poses for path in paths)


def test_uncertainty_is_published_as_numbers_and_for_filters(rio, model, walk):
    from geometry_msgs.msg import TwistWithCovarianceStamped
    from std_msgs.msg import Float64

    from rio_ros.ros.fusion import filter_covariance
    from rio_ros.ros.outputs import UNCERTAINTIES

    numbers = {name: rio.listen(Float64, f"rio/uncertainty/{name}") for name in UNCERTAINTIES}
    twists = rio.listen(TwistWithCovarianceStamped, "rio/twist")
    rio.settle()
    samples = stamped(walk[:1500])
    expected = offline(model, samples)
    last = rio.send(samples, answers=len(expected))[-1]
    rio.wait(lambda: all(len(heard) == len(expected) for heard in (twists, *numbers.values())))
    spread = variances([last])[0]
    assert numbers["position"][-1].data ** 2 == pytest.approx(spread[0] + spread[1])
    assert numbers["heading"][-1].data ** 2 == pytest.approx(spread[5])
    assert numbers["velocity"][-1].data ** 2 == pytest.approx(spread[6] + spread[7], rel=0.05)
    assert numbers["ensemble_variance"][-1].data == pytest.approx(expected["ensemble_variance"][-1], rel=0.01)
    assert (twists[-1].header.stamp, twists[-1].header.frame_id) == (last.header.stamp, last.child_frame_id)
    assert twists[-1].twist.twist == last.twist.twist
    wanted = filter_covariance(last.twist.covariance.reshape(6, 6))
    np.testing.assert_allclose(twists[-1].twist.covariance, wanted.ravel())
    assert float(rio.status("estimate").values["position (m)"]) == pytest.approx(numbers["position"][-1].data, rel=0.01)


def test_unfamiliar_motion_is_reported_with_what_to_do(rio, model, real_data):
    samples = stamped(read_recording(min((real_data / "corpus/drone/test").glob("euroc-*.npz"))).samples[:6000])
    expected = offline(model, samples)
    assert expected["unfamiliar"].any()
    samples = samples[samples.time <= expected["time"][expected["unfamiliar"]][:200][-1]]
    rio.send(samples, answers=len(offline(model, samples)))
    status = rio.reported("estimate", lambda status: status.level == "WARN")
    assert "unreliable" in status.message
    assert "rio train" in status.message


def test_adaptation_is_switched_while_running(start, walk):
    rio = start("-p", "adaptation:=off")  # YAML reads a bare off as false
    samples = stamped(walk)
    rio.send(samples[:4000], answers=390)
    assert rio.status("adaptation").values["updates"] == "0"
    assert rio.set("adaptation", "naive").successful
    rio.send(samples[4000:8000], answers=390)
    rio.status("adaptation", lambda status: status.values["mode"] == "naive" and status.values["updates"] != "0")
    assert rio.set("adaptation", False).successful
    assert rio.status("adaptation").values["mode"] == "off"
    assert (np.diff(stamps(rio.odometry)) > 0).all()
    assert np.linalg.norm(np.diff(positions(rio.odometry), axis=0), axis=1).max() < 0.2


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("adaptation", "paper", "looks ahead"),
        ("adaptation", "always", "Choose from"),
        ("adaptation", 3, "Give text"),
        ("base_frame", "base_link", "read-only"),
    ],
)
def test_a_bad_value_is_rejected_with_the_reason(rio, name, value, reason):
    result = rio.set(name, value)
    assert not result.successful
    assert reason in result.reason


def test_parameters_carry_their_descriptions_and_ranges(rio):
    from rcl_interfaces.srv import DescribeParameters

    request = DescribeParameters.Request(names=[declared.name for declared in NODE_FIELDS])
    descriptors = rio.call(DescribeParameters, "rio/describe_parameters", request).descriptors
    for declared, descriptor in zip(NODE_FIELDS, descriptors, strict=True):
        assert descriptor.description == declared.metadata["description"]
        assert all(choice in descriptor.additional_constraints for choice in declared.metadata["choices"])
        ranges = [
            (each.from_value, each.to_value) for each in (*descriptor.floating_point_range, *descriptor.integer_range)
        ]
        assert ranges == ([declared.metadata["limits"]] if declared.metadata["limits"] else [])


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"adaptation": "paper"}, "looks ahead"),
        ({"model": "README.md"}, "README.md"),
        ({"base_frame": "base_link", "mounting": "0 0 nan"}, "six numbers"),
    ],
)
def test_a_bad_start_gives_one_message(graph, parameters, words):
    process = graph.spawn("--ros-args", **parameters)
    assert process.popen.wait(120) == 1
    assert words in process.output
    assert len(process.output.splitlines()) == 1


def test_a_python_without_torch_is_told_how_to_build(graph):
    process = graph.spawn(python=("-c", WITHOUT_TORCH))
    assert process.popen.wait(120) == 1
    assert "cannot import torch" in process.output
    assert "python -m colcon build" in process.output
    assert len(process.output.splitlines()) == 1


def test_silence_is_explained_on_sim_time_without_a_clock(start, walk):
    from sensor_msgs.msg import Imu
    from std_msgs.msg import String

    rio = start(use_sim_time=True)

    def reports(words):
        return rio.status("input", lambda status: status.level == "ERROR" and words in status.message)

    reports(f"nothing publishes on {rio.namespace}/imu/data")
    rio.node.create_publisher(Imu, "imu/data_raw", 1)
    reports(f"{rio.namespace}/imu/data_raw")
    wrong = rio.node.create_publisher(String, "imu/data", 1)
    reports("carries std_msgs/msg/String")
    rio.node.destroy_publisher(wrong)
    rio.connect()
    reports("silent")
    rio.send(stamped(walk[:1000]), answers=40)
    rio.reported("input", lambda status: status.level != "ERROR")
    rio.status("timing", lambda status: status.level == "WARN" and "/clock" in status.message)


def test_the_rviz_view_and_the_filter_read_what_the_node_publishes(rio):
    rio.status("input")
    published = dict(rio.node.get_publisher_names_and_types_by_node("rio", rio.namespace))
    view = yaml.safe_load((shipped("config") / "rio.rviz").read_text())["Visualization Manager"]
    shown = {display["Topic"]["Value"]: display["Class"] for display in view["Displays"] if "Topic" in display}
    assert set(shown) == {"rio/path", "rio/odom", "rio/odom_map"}
    (sent,) = (tool["Topic"]["Value"] for tool in view["Tools"] if tool["Class"].endswith("/SetInitialPose"))
    heard = dict(rio.node.get_subscriber_names_and_types_by_node("rio", rio.namespace))
    assert heard[f"{rio.namespace}/{sent}"] == ["geometry_msgs/msg/PoseWithCovarianceStamped"]
    for topic, plugin in shown.items():
        assert published[f"{rio.namespace}/{topic}"] == [f"nav_msgs/msg/{plugin.partition('/')[2]}"]
    assert view["Global Options"]["Fixed Frame"] == {field.name: field.default for field in NODE_FIELDS}["odom_frame"]

    ekf = yaml.safe_load((shipped("config") / "ekf.yaml").read_text())["/**/ekf_filter_node"]["ros__parameters"]
    assert published[f"{rio.namespace}/{ekf['twist0']}"] == ["geometry_msgs/msg/TwistWithCovarianceStamped"]
    assert published[f"{rio.namespace}/{ekf['odom0']}"] == ["nav_msgs/msg/Odometry"]
    assert "/tf" not in published
