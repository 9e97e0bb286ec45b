"""Times the launched node, from stamp to poses, on 720p RGB-D frames at 30 Hz.

scripts/run scripts/on-loopback python benchmarks/node.py [NAME:=VALUE ...]
"""

import sys
import time

import numpy as np
import rclpy
from camera import camera_messages, launched, start_ros
from geometry_msgs.msg import PoseArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

RATE, FRAMES = 30, 300


class SteadyCamera(Node):
    def __init__(self) -> None:
        super().__init__("benchmark")
        self._header = Header(frame_id="optical")
        self._outbox = [
            (self.create_publisher(type(message), f"/{name}", 5), message)
            for name, message in camera_messages((1280, 720), self._header).items()
        ]
        self.sent = 0
        self.latencies: list[float] = []
        self.create_timer(1 / RATE, self._send)
        self.create_subscription(PoseArray, "/tea_shoot_detector/picking_poses", self._hear, 10)

    def _send(self) -> None:
        self._header.stamp = self.get_clock().now().to_msg()
        self.sent += 1
        for publisher, message in self._outbox:
            publisher.publish(message)

    def _hear(self, poses: PoseArray) -> None:
        if poses.poses:
            age = self.get_clock().now() - Time.from_msg(poses.header.stamp)
            self.latencies.append(age.nanoseconds / 1e6)


def main(arguments: list[str]) -> None:
    start_ros()
    camera, executor, started = SteadyCamera(), SingleThreadedExecutor(), time.monotonic()
    executor.add_node(camera)
    with launched(*arguments) as launch:
        while not camera.latencies and launch.poll() is None:
            executor.spin_once()
        print(f"first poses {time.monotonic() - started:.1f} s after launch")
        camera.sent, camera.latencies = 0, []
        while camera.sent < FRAMES:
            executor.spin_once()
        memory = launch.children()[0].memory_info().rss
    print(
        f"{len(camera.latencies)} of {camera.sent} frames answered with poses, "
        f"median {np.median(camera.latencies):.0f} ms after the stamp, in {memory / 1e6:.0f} MB"
    )
    rclpy.shutdown()


if __name__ == "__main__":
    main(sys.argv[1:])
