"""Times the launched node, from stamp to poses, on 720p RGB-D frames.

scripts/run scripts/on-loopback python benchmarks/node.py [HZ]
"""

import array
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import rclpy
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from speed import last_frame
from std_msgs.msg import Header

from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.ros.messages import rgb_image

SECONDS = 10


class FakeCamera(Node):
    def __init__(self, rate: float) -> None:
        super().__init__("benchmark")
        rgb, depth_m, camera = last_frame((1280, 720))
        self._header = Header(frame_id="optical")
        depth = Image(header=self._header, height=720, width=1280, encoding="16UC1", step=2560)
        depth.data = array.array("B", to_millimetres(depth_m).tobytes())
        info = CameraInfo(height=720, width=1280, k=camera.matrix.ravel())
        messages = {"camera_info": info, "depth": depth, "color": rgb_image(self._header, rgb)}
        self._outbox = [
            (self.create_publisher(type(m), f"/{name}", 5), m) for name, m in messages.items()
        ]
        self.sent = 0
        self.latencies: list[float] = []
        self.create_timer(1 / rate, self._send)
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


def main(rate: float) -> None:
    rclpy.init()
    camera, started = FakeCamera(rate), time.monotonic()
    command = ["ros2", "launch", "tea_shoot_detector", "detect.launch.py"]
    launch = subprocess.Popen([*command, "color_topic:=/color", "depth_topic:=/depth", "-n"])
    try:
        while not camera.latencies and launch.poll() is None:
            rclpy.spin_once(camera)
        print(f"first poses {time.monotonic() - started:.1f} s after launch")
        camera.sent, camera.latencies = 0, []
        while camera.sent < SECONDS * rate:
            rclpy.spin_once(camera)
        memory = psutil.Process(launch.pid).children()[0].memory_info().rss
    finally:
        launch.send_signal(signal.SIGINT)
        launch.wait()
    print(
        f"{len(camera.latencies)} of {camera.sent} frames answered with poses, "
        f"median {np.median(camera.latencies):.0f} ms after the stamp, in {memory / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 30.0)
