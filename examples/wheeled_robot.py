"""A wheeled robot's track from its IMU and its wheel odometry: python examples/wheeled_robot.py robot_bag /odom"""

import sys

import numpy as np

from rio_ros import Odometer, read_recording
from rio_ros.core.odometer import replay


def main(bag: str, wheel_topic: str) -> None:
    recording = read_recording(bag, wheels=wheel_topic)
    wheels = recording.sensors["wheels"]
    odometer = Odometer()
    odometer.observe("wheels", wheels.time, wheels.values)

    states = replay(odometer, recording.samples)
    distance = np.linalg.norm(np.diff(states["position"], axis=0), axis=1).sum()
    print(*odometer.report.remarks(), f"Drove {distance:.0f} m.", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
