"""Arrays in, states out: no ROS and no files."""
