"""ROS 1 and ROS 2 bags.

rosbags decodes the message types. The containers are walked here, front to back, because its readers refuse a bag that
a crash cut short and, for ROS 1, hold an index of every message of every topic in memory.
"""
