"""Entry point of `rio_node`, and of `rio_node replay`, which plays a recording into it."""

import os
import signal
import sys
from collections.abc import Callable
from functools import cache

from rio_ros.core.errors import RioError

Program = Callable[[Callable[[], bool]], int]  # given what says whether to go on, returns the exit status

ROS_MODULES = ("rclpy", "rcl_interfaces", "std_srvs", "bond")


def main() -> int:
    # The steps are too small to share out. The libraries read these when they are imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    _on_stop(lambda *_: os._exit(0))  # importing and compiling take long, and leave nothing to clean up
    try:
        return _run(_import_program())
    except ModuleNotFoundError as error:
        print(f"rio_node: {_remedy(error.name or '')}", file=sys.stderr)
    except (RioError, OSError) as error:
        print(f"rio_node: {error}", file=sys.stderr)
    finally:
        _on_stop(signal.SIG_IGN)  # under `ros2 launch`, Ctrl-C can arrive twice
    return 1


def _import_program() -> Program:
    from rclpy.utilities import remove_ros_args

    try:
        arguments = remove_ros_args()[1:]
    except RuntimeError as error:
        raise RioError(f"ROS cannot read the arguments or the parameter file. Correct them. {error}") from error
    if arguments == ["replay"]:
        from rio_ros.ros.replay import replay

        return replay
    if arguments:
        raise RioError(f"Unknown argument {arguments[0]!r}. Set parameters with --ros-args -p NAME:=VALUE.")
    from rio_ros.ros.node import run_node

    return run_node


def _run(program: Program) -> int:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    # rclpy's own handlers would shut the context down under a publisher, so a signal only asks the loop to end.
    received: list[int] = []

    @cache
    def defer_signals() -> None:
        _on_stop(lambda number, _: received.append(number))

    def running() -> bool:
        defer_signals()  # until the loop first asks, a signal ends the process at once
        return not received

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise RioError(f"ROS could not start. Check the arguments and the ROS variables. {error}") from error
    try:
        return program(running)
    finally:
        rclpy.shutdown()


def _on_stop(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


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
