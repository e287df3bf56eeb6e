"""Entry point of `rio_node`, and of `rio_node replay`, which plays a recording into it."""

import os
import signal
import sys
from collections.abc import Callable

from rio_ros.core.errors import RioError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
ROS_MODULES = ("rclpy", "rcl_interfaces", "std_srvs")


def main() -> int:
    # The steps are too small to share out. The libraries read these when they are imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # rclpy's own handlers would shut the context down under a publisher, so a signal only asks the loop to end.
    received: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda which, _: received.append(which))
    try:
        return _run(lambda: not received)
    except ModuleNotFoundError as error:
        print(f"rio_node: {_remedy(error.name or '')}", file=sys.stderr)
    except (RioError, OSError) as error:
        print(f"rio_node: {error}", file=sys.stderr)
    finally:
        # Under `ros2 launch`, Ctrl-C can arrive twice.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
    return 1


def _run(running: Callable[[], bool]) -> int:
    import rclpy
    from rclpy.signals import SignalHandlerOptions
    from rclpy.utilities import remove_ros_args

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise RioError(f"ROS could not start. Check the arguments and the parameter file. {error}") from error
    try:
        arguments = remove_ros_args()[1:]
        if arguments == ["replay"]:
            from rio_ros.ros.replay import replay

            return replay(running)
        if arguments:
            raise RioError(f"unknown argument {arguments[0]!r}. Set parameters with --ros-args -p NAME:=VALUE.")
        from rio_ros.ros.node import RioNode

        node = RioNode()
        node.run(running)
        node.destroy_node()
        return 0
    finally:
        rclpy.shutdown()


def _remedy(module: str) -> str:
    package = module.partition(".")[0]
    missing = f"{sys.executable} cannot import {package}."
    if package in ROS_MODULES or package.endswith("_msgs"):
        return f"{missing} Source ROS 2 first (source /opt/ros/$ROS_DISTRO/setup.bash) and use its version of Python."
    return (
        f"{missing} Install it with `pip install {package}`. If it is in a virtual environment, activate that, "
        "remove build/rio_ros and install/rio_ros, and build with `python -m colcon build`: "
        "plain `colcon build` ties the node to the system's Python."
    )
