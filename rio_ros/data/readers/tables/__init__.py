"""Text tables: what loggers, phone apps and ROS's echo commands write."""
