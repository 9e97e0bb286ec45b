"""Watches the real node answer a recording. Run it through scripts/demo."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import rclpy
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image

from tea_shoot_detector.camera.encodings import decode_color
from tea_shoot_detector.camera.photos import write_image

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
RECORDING = [str(EXAMPLES / "demo_bag"), "target_frame:=base_link", "fixed_frame:=base_link"]
PICTURE = Path("demo_output/annotated.jpg")


class Watcher(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__("demo_watcher", namespace=namespace)
        self.arrivals: list[float] = []
        self.pose_count = 0
        self.picture: Image | None = None
        self.create_subscription(PoseArray, "tea_shoot_detector/picking_poses", self._on_poses, 10)
        self.create_subscription(Image, "tea_shoot_detector/debug_image", self._on_picture, 1)

    def _on_poses(self, poses: PoseArray) -> None:
        self.arrivals.append(time.monotonic())
        self.pose_count += len(poses.poses)

    def _on_picture(self, picture: Image) -> None:
        self.picture = picture

    def summary(self) -> str:
        frames, seconds = len(self.arrivals), self.arrivals[-1] - self.arrivals[0]
        rate = f" at {(frames - 1) / seconds:.1f} Hz" if seconds else ""
        poses = self.pose_count / frames
        return f"The node answered {frames} frames{rate}, with {poses:.1f} poses a frame."


def main(words: list[str]) -> int:
    if {"-h", "--help"} & set(words):
        print("usage: scripts/demo [BAG] [NAME:=VALUE ...], with replay.launch.py's arguments")
        return 0
    if not words or ":=" in words[0]:
        print("Playing a simulated recording of a wrist camera over a tea bush.", flush=True)
        words = [*RECORDING, *words]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    arguments = dict(word.split(":=", 1) for word in words if ":=" in word)
    namespace = "/" + arguments.get("namespace", "").strip("/")
    watcher = Watcher(namespace)
    planner = subprocess.Popen(
        [sys.executable, EXAMPLES / "planner.py", "--ros-args", "-r", f"__ns:={namespace}"]
    )
    replay = ["ros2", "launch", "tea_shoot_detector", "replay.launch.py", f"bag:={words[0]}"]
    launch = subprocess.Popen([*replay, *words[1:]])
    try:
        while launch.poll() is None:
            rclpy.spin_once(watcher, timeout_sec=0.1)
    except KeyboardInterrupt:
        return 130
    finally:
        for process in (launch, planner):
            process.send_signal(signal.SIGINT)
            process.wait()
        rclpy.shutdown()
    if launch.returncode or not watcher.arrivals or watcher.picture is None:
        print("The node answered no frame, or failed: the cause is above.", file=sys.stderr)
        return 1
    write_image(PICTURE, decode_color(watcher.picture))
    print(f"{watcher.summary()}\nThe last frame, annotated, is in {PICTURE}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
