"""Reads ROS 1 and ROS 2 bags, whole or cut short. It needs no ROS."""
