"""Why nothing arrives on the IMU topic, as far as the ROS graph can tell."""

from rclpy.node import Node

IMU_TYPE = "sensor_msgs/msg/Imu"


def explain_silence(node: Node, topic: str) -> str:
    types = {publisher.topic_type for publisher in node.get_publishers_info_by_topic(topic)}
    if IMU_TYPE in types:
        return (
            f"No IMU data: {topic} has a publisher, but it is silent. "
            "Check that the driver has its device, that the bag is not paused and that the network lets DDS through."
        )
    if types:
        return f"No IMU data: {topic} carries {', '.join(sorted(types))}. Point imu_topic at a {IMU_TYPE} topic."
    others = [
        name for name, kinds in node.get_topic_names_and_types() if IMU_TYPE in kinds and node.count_publishers(name)
    ]
    if others:
        return (
            f"No IMU data: nothing publishes on {topic}, but there is an IMU on {', '.join(sorted(others))}. "
            "Set the launch argument imu_topic, or remap imu/data."
        )
    return (
        f"No IMU data: nothing publishes on {topic}. "
        "Start the driver or the bag, and check that ROS_DOMAIN_ID and RMW_IMPLEMENTATION match theirs."
    )
