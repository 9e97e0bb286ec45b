"""Times the launched node, from stamp to poses, on RGB-D frames at 30 Hz.

scripts/run scripts/on-loopback python benchmarks/node.py [WIDTHxHEIGHT] [NAME:=VALUE ...]
"""

import sys
import time

import numpy as np
import rclpy
from camera import camera_messages, launched, start_ros
from geometry_msgs.msg import PoseArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Header

from tea_shoot_detector.ros.assembler import stamp_ns

RATE, FRAMES = 30, 600


class SteadyCamera(Node):
    def __init__(self, size_wh: tuple[int, int]) -> None:
        super().__init__("benchmark")
        self._header = Header(frame_id="optical")
        self._outbox = [
            (self.create_publisher(type(message), f"/{name}", 5), message)
            for name, message in camera_messages(size_wh, self._header).items()
        ]
        self.sent: list[int] = []
        self.latencies: dict[int, float] = {}
        self.create_timer(1 / RATE, self._send)
        self.create_subscription(PoseArray, "/tea_shoot_detector/picking_poses", self._hear, 10)

    def _send(self) -> None:
        self._header.stamp = (now := self.get_clock().now()).to_msg()
        self.sent.append(now.nanoseconds)
        for publisher, message in self._outbox:
            publisher.publish(message)

    def _hear(self, poses: PoseArray) -> None:
        if poses.poses:
            stamp = stamp_ns(poses)
            self.latencies[stamp] = (self.get_clock().now().nanoseconds - stamp) / 1e6


def main(arguments: list[str]) -> None:
    size = arguments.pop(0) if arguments and ":=" not in arguments[0] else "1280x720"
    width, height = map(int, size.split("x"))
    start_ros()
    camera, executor = SteadyCamera((width, height)), SingleThreadedExecutor()
    started = time.monotonic()
    executor.add_node(camera)
    with launched(*arguments) as launch:
        while not camera.latencies and launch.poll() is None:
            executor.spin_once()
        print(f"first poses {time.monotonic() - started:.1f} s after launch")
        (node,) = launch.children()
        camera.sent, camera.latencies, memory = [], {}, 0
        # The frames sent last only give the others time to be answered.
        while len(camera.sent) < FRAMES + RATE:
            executor.spin_once()
            if len(camera.sent) % RATE == RATE // 2:
                memory = max(memory, node.memory_info().rss)
    answers = [camera.latencies[ns] for ns in camera.sent[:FRAMES] if ns in camera.latencies]
    print(
        f"{len(answers)} of {FRAMES} frames answered with poses, "
        f"median {np.median(answers):.0f} ms after the stamp, in at most {memory / 1e6:.0f} MB"
    )
    rclpy.shutdown()


if __name__ == "__main__":
    main(sys.argv[1:])
