"""Start the node, and RViz if asked."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

CONFIG = Path(__file__).parent.parent / "config"

ARGUMENTS = {
    "imu_topic": ("imu/data", "The sensor_msgs/Imu topic."),
    "model": ("", "A shipped model's name or a model file. Empty: as params_file says."),
    "teacher": ("", "An Odometry topic to learn the rig from. Empty: as params_file says."),
    "wheels": ("", "An Odometry or twist topic with the wheels' speed, or auto. Empty: as params_file says."),
    "barometer": ("", "A FluidPressure topic, or auto. Empty: as params_file says."),
    "magnetometer": ("", "A MagneticField topic, or auto. Empty: as params_file says."),
    "gnss": ("", "A NavSatFix topic. Empty: as params_file says."),
    "params_file": (str(CONFIG / "rio.yaml"), "The node's parameters."),
    "use_sim_time": ("false", "Follow /clock."),
    "namespace": ("", "The namespace of the node and its topics."),
    "remap_tf": ("false", "Use tf and tf_static within the namespace, as Nav2's bring-up does."),
    "managed": ("", "true: wait for a lifecycle manager. Empty: as params_file says."),
    "rviz": ("false", "Open RViz on the path, the pose and its covariance."),
    "rviz_frame": ("odom", "RViz's fixed frame. Choose map to follow the fixes and to send a pose."),
}
PARAMETERS = ("model", "teacher", "wheels", "barometer", "magnetometer", "gnss", "managed")


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f"params_file {params_file} does not exist. Start from {CONFIG / 'rio.yaml'}.")
    clock = {"use_sim_time": ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)}
    chosen = {
        name: ParameterValue(LaunchConfiguration(name), value_type=bool if name == "managed" else str)
        for name in PARAMETERS
        if given[name]
    }
    tf = [("/tf", "tf"), ("/tf_static", "tf_static")] if IfCondition(given["remap_tf"]).evaluate(context) else []
    return [
        Node(
            package="rio_ros",
            executable="rio_node",
            name="rio",
            namespace=given["namespace"],
            parameters=[str(params_file), clock | chosen],
            remappings=[("imu/data", given["imu_topic"]), *tf],
            output="screen",
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"],
            arguments=["-d", str(CONFIG / "rio.rviz"), "-f", given["rviz_frame"]],
            remappings=tf,
            parameters=[clock],
            condition=IfCondition(given["rviz"]),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
