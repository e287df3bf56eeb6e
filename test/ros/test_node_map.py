"""The node with GNSS and with fast fixes, and its warm-up."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pymap3d
import pytest
from odometry_columns import offline, positions, stamps

from rio_ros.core.arrays import resampled
from rio_ros.core.rotations import yawed

EPOCH, ORIGIN = 1e9, (59.35, 18.07, 30.0)
AFTER_WARM_UP = """
import sys
from numba.core import event
from rio_ros import Odometer
from rio_ros.core.fixes import GnssLocalizer
from rio_ros.core.simulation import simulate_drive, simulate_walk
from rio_ros.data.recording import Reference
from rio_ros.learning.teaching import Teacher
from rio_ros.ros.warm_up import warm_up

warm_up(model := Odometer().model, "causal", taught=True)
modules = set(sys.modules)
with event.install_recorder("numba:compiler_lock") as loads:
    for samples, position, orientation in (simulate_walk(21, rest_s=1), simulate_drive(15)):
        odometer = Odometer(model)
        Teacher(odometer).observe(Reference(samples.time, position, orientation)[::20])
        localizer = GnssLocalizer(odometer.report)
        for start in range(0, len(samples), 10):
            localizer.gnss(samples.time[start], 50 + position[start, 1] / 111e3, 8 + position[start, 0] / 72e3)
            localizer.push(odometer.push(samples[start : start + 10]))
print(len(loads.buffer), sorted(set(sys.modules) - modules))
"""


def test_nothing_is_compiled_or_imported_after_the_warm_up():
    assert subprocess.run([sys.executable, "-c", AFTER_WARM_UP], stdout=subprocess.PIPE, text=True).stdout == "0 []\n"


def test_gnss_places_the_track_and_ours_carries_on_through_a_tunnel(start, model, walk):
    from nav_msgs.msg import Odometry
    from ros_graph import RELIABLE, link
    from sensor_msgs.msg import NavSatFix
    from tf2_msgs.msg import TFMessage

    from rio_ros.core.rotations import to_matrix
    from rio_ros.ros.frames import STATIC_QOS
    from rio_ros.ros.gnss import LATCHED
    from rio_ros.ros.messages import stamp_of

    samples = replace(walk, time=walk.time + EPOCH)[:4400]
    odom = offline(model, samples)
    truth, antenna = yawed(odom["position"], 2.0) + np.array([40, -20, 0]), np.array([1.5, 0, 0.5])
    measured = truth + yawed(to_matrix(odom["orientation"]) @ antenna, 2.0)
    rio = start(adaptation="off", gnss="gps/fix", map_origin=" ".join(map(str, ORIGIN)))
    ours, in_map = rio.listen(NavSatFix, "rio/gnss"), rio.listen(Odometry, "rio/odom_map")
    receiver = rio.node.create_publisher(NavSatFix, "gps/fix", RELIABLE)
    mast = TFMessage(transforms=[link("imu_link", "antenna", antenna)])
    rio.node.create_publisher(TFMessage, "/tf_static", STATIC_QOS).publish(mast)
    early = len(offline(model, samples[:400]))
    rio.send(samples[:400], answers=early)
    assert "Nothing has come from GNSS" in rio.status("fixes").message

    for row in range(0, len(odom), 10):
        fix = NavSatFix(position_covariance=0.01 * np.eye(3).ravel(), position_covariance_type=2)
        fix.header.frame_id, (fix.header.stamp.sec, fix.header.stamp.nanosec) = "antenna", stamp_of(odom["time"][row])
        fix.latitude, fix.longitude, fix.altitude = map(float, pymap3d.enu2geodetic(*measured[row], *ORIGIN))
        fix.status.status = 0 if row < 280 else -1
        receiver.publish(fix)
    rio.status("fixes", lambda status: status.values["fixes"] == str(len(odom[::10])))
    rio.send(samples[400:], answers=len(odom) - early)
    assert rio.status("fixes", lambda status: "silent or without a fix" in status.message).level == "WARN"

    rio.wait(lambda: len(ours) == len(in_map) == len(odom) - early)
    np.testing.assert_allclose(positions(rio.odometry), odom["position"], atol=0.001)
    np.testing.assert_allclose(positions(in_map)[200:], resampled(stamps(in_map), odom["time"], truth)[200:], atol=0.4)
    last, origins = ours[-1], rio.listen(NavSatFix, "rio/map_origin", LATCHED)
    place = pymap3d.geodetic2enu(last.latitude, last.longitude, last.altitude, *ORIGIN)
    assert place == pytest.approx(positions(in_map)[-1], abs=0.001) and last.status.status == 0
    assert last.position_covariance[0] == in_map[-1].pose.covariance[0] > 10 * ours[220].position_covariance[0]
    origin = rio.wait(lambda: origins)[0]
    assert (origin.latitude, origin.longitude, origin.altitude) == ORIGIN


def test_no_fix_is_lost_and_every_initial_pose_is_obeyed(start, model, walk):
    from geometry_msgs.msg import PoseWithCovarianceStamped
    from nav_msgs.msg import Odometry
    from ros_graph import RELIABLE

    samples = replace(walk, time=walk.time + EPOCH)[:500]
    counts = [len(offline(model, samples[:end])) for end in (400, 500)]
    rio = start(model="foot")  # starts quickly, as it needs no torch
    in_map = rio.listen(Odometry, "rio/odom_map")
    initial, fixes = (
        rio.node.create_publisher(PoseWithCovarianceStamped, name, RELIABLE) for name in ("initialpose", "rio/fix")
    )
    pose = PoseWithCovarianceStamped()
    pose.header.frame_id, pose.pose.covariance = "map", np.diag([0.25, 0.25, 0, 0, 0, 0.07]).ravel()
    rio.connect()

    pose.pose.pose.position.x = 5.0
    initial.publish(pose)  # before any odometry
    rio.send(samples[:400], answers=counts[0])
    rio.status("fixes")
    assert positions(rio.wait(lambda: in_map))[-1] == pytest.approx([5, 0, 0], abs=0.2)

    for _ in range(300):  # three seconds' worth at 100 Hz
        fixes.publish(pose)
        rio.spin()
    rio.status("fixes", lambda status: status.values["fixes"] == "301")
    pose.pose.pose.position.x = 3000.0
    initial.publish(pose)
    rio.status("fixes", lambda status: status.values["fixes"] == "302")
    rio.send(samples[400:], answers=counts[1] - counts[0])
    rio.wait(lambda: stamps(in_map)[-1] == stamps(rio.odometry)[-1])
    assert positions(in_map)[-1] == pytest.approx([3000, 0, 0], abs=0.2)
    assert rio.status("fixes").level == "OK"
