"""Text tables: named columns, the output of ROS echo commands and phone exports."""
