"""The node with wheels, a barometer and a magnetometer."""

from dataclasses import replace

import numpy as np
from odometry_columns import positions

from rio_ros import Odometer
from rio_ros.core.simulation import simulate_drive

EPOCH = 1e9


def test_the_node_follows_them_as_offline_and_names_their_trouble(start):
    from geometry_msgs.msg import TwistStamped
    from ros_graph import RELIABLE
    from sensor_msgs.msg import FluidPressure

    samples, places, _ = simulate_drive(24, 50, speeds=[(2, 3.0)], corners=[(9, 90)])
    speed = np.linalg.norm(np.gradient(places, samples.time, axis=0), axis=1)[::5]
    samples = replace(samples, time=samples.time + EPOCH)
    time, pressure = samples.time[::5], 1e5 - np.arange(150) / 4  # the barometer stops after 15 s
    speed[200:] = 0
    odometer = Odometer()
    odometer.observe("wheels", time, speed)
    odometer.observe("barometer", time[:150], pressure)
    expected = odometer.push(samples)
    assert expected["position"][-1, 2] > 2

    rio = start(wheels="auto", barometer="pressure", magnetometer="imu/mag")
    wheels, _ = (rio.node.create_publisher(TwistStamped, topic, RELIABLE) for topic in ("wheel_twist", "cmd_vel"))
    barometer = rio.node.create_publisher(FluidPressure, "pressure", RELIABLE)
    rio.wait(lambda: wheels.get_subscription_count() and barometer.get_subscription_count())
    rio.connect()
    for row, stamp in enumerate(time):
        twist = TwistStamped()
        twist.header.stamp.sec, twist.header.stamp.nanosec = int(stamp), round(stamp % 1 * 1e9)
        twist.twist.linear.x = float(speed[row])
        wheels.publish(twist)
        if row < len(pressure):
            barometer.publish(FluidPressure(header=twist.header, fluid_pressure=float(pressure[row])))
    assert "carries MagneticField" in rio.status("magnetometer").message  # by now the rest has been delivered
    np.testing.assert_allclose(positions(rio.send(samples, answers=len(expected))), expected["position"], atol=0.05)

    assert rio.status("wheels", lambda status: "slip" in status.message).level == "WARN"
    assert rio.status("barometer", lambda status: "barometer_silent" in status.values).level == "WARN"
    assert rio.status("estimate").values["platform"] == "vehicle"
    assert "wheels_slip" not in rio.status("input").values
