"""The ROS 2 node: its parameters, messages, frames and diagnostics."""
