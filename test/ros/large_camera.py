"""Sends a number of best-effort 720p images, slowly, once something listens."""

import array
import sys
import time

import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

rclpy.init()
node = rclpy.create_node("large_camera")
publisher = node.create_publisher(Image, "/large", qos_profile_sensor_data)
image = Image(width=1280, height=720, step=3 * 1280, encoding="rgb8")
image.data = array.array("B", bytes(3 * 1280 * 720))
deadline = time.monotonic() + 40
while not publisher.get_subscription_count() and time.monotonic() < deadline:
    time.sleep(0.1)
time.sleep(5)  # the listener may discover the node's outputs one announcement late
for _ in range(int(sys.argv[1])):
    image.header.stamp = node.get_clock().now().to_msg()
    publisher.publish(image)
    time.sleep(0.15)
