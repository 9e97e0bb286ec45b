"""Sends best-effort 720p images, slowly, with their numbers for stamps."""

import array
import time

import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

rclpy.init()
node = rclpy.create_node("large_camera")
publisher = node.create_publisher(Image, "/large", qos_profile_sensor_data)
image = Image(width=1280, height=720, step=3 * 1280, encoding="rgb8")
image.data = array.array("B", bytes(3 * 1280 * 720))
while rclpy.ok():
    image.header.stamp.sec += 1
    publisher.publish(image)
    time.sleep(0.15)
