"""Play a recording into the node on simulated time, record the odometry and score it where there is a reference."""

from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.event_handlers import OnProcessExit
from launch.events.process import ProcessExited
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription

# The player's parameters: each one's default (None: required), type and description.
ARGUMENTS = {
    "bag": (None, str, "The recording: anything that `rio run` reads."),
    "topic": ("", str, "The IMU topic, for bags that have several."),
    "reference": ("", str, "What to score against, as for `rio eval`. Empty: the recording's own, if it has one."),
    "out": ("", str, "A folder for the recorded odometry and the report. Empty: a new rio-replay-<time>."),
    "rate": ("1.0", float, "Playback speed, as a multiple of real time."),
    "start": ("0.0", float, "Where to play from, in s from the beginning. Setting it seeks."),
    "paused": ("false", bool, "Hold the playback and its clock."),
    "loop": ("false", bool, "Play again at the end, until interrupted."),
    "sample_rate": ("0.0", float, "Take a table's rows as evenly spaced at this rate in Hz. 0: use its clock."),
    "time_column": ("", str, "A table's time column, by name or by number from 1."),
    "gyro_columns": ("", str, "A table's gyro columns as X,Y,Z, by name or by number from 1."),
    "accel_columns": ("", str, "A table's acceleration columns as X,Y,Z, by name or by number from 1."),
}


def start_player(context: LaunchContext) -> list[Action]:
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (_, kind, _) in ARGUMENTS.items()
        if LaunchConfiguration(name).perform(context)
    }
    tf = [("/tf_static", "tf_static")] if IfCondition(LaunchConfiguration("remap_tf")).evaluate(context) else []
    player = Node(
        package="rio_ros",
        executable="rio_node",
        arguments=["replay"],
        name="rio_player",
        namespace=LaunchConfiguration("namespace"),
        parameters=[parameters],
        remappings=[("imu/data", LaunchConfiguration("imu_topic")), *tf],
        output="screen",
    )
    watching = IfCondition(LaunchConfiguration("rviz")).evaluate(context)

    def on_exit(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
        stays_on_view = watching and event.action is player and event.returncode == 0
        return None if stays_on_view or context.is_shutdown else Shutdown(reason=f"{event.process_name} ended")

    return [RegisterEventHandler(OnProcessExit(on_exit=on_exit)), player]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, _, description) in ARGUMENTS.items()
    ]
    node = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("rio.launch.py"))),
        launch_arguments=[("use_sim_time", "true"), ("managed", "false")],
    )
    return LaunchDescription([*arguments, node, OpaqueFunction(function=start_player)])
