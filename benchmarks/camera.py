"""A stand-in camera, and the launched node that listens to it."""

import array
import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator
from typing import IO, Any

import psutil
import rclpy
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.evaluation.timing import sample_frame
from tea_shoot_detector.ros.messages import rgb_image
from tea_shoot_detector.ros.qos import profile_environment

KINDS = {"camera_info": CameraInfo, "depth": Image, "color": Image}


def start_ros() -> None:
    """As the manual tells a camera's driver to start."""
    os.environ.update(profile_environment())
    rclpy.init(args=[])


def camera_messages(size_wh: tuple[int, int], header: Header) -> dict[str, Any]:
    """By topic. They share `header`, so one assignment stamps them all."""
    rgb, depth_m, camera = sample_frame(size_wh)
    size = {"width": size_wh[0], "height": size_wh[1]}
    depth = Image(header=header, encoding="16UC1", step=2 * size_wh[0], **size)
    depth.data = array.array("B", to_millimetres(depth_m).tobytes())
    info = CameraInfo(header=header, k=camera.matrix.ravel(), **size)
    return {"camera_info": info, "depth": depth, "color": rgb_image(header, rgb)}


@contextlib.contextmanager
def launched(*arguments: str, log: IO[Any] | None = None) -> Iterator[psutil.Popen]:
    command = ["ros2", "launch", "tea_shoot_detector", "detect.launch.py"]
    command += ["color_topic:=/color", "depth_topic:=/depth", *arguments, "--noninteractive"]
    launch = psutil.Popen(command, stdout=log or subprocess.DEVNULL, stderr=subprocess.STDOUT)
    try:
        yield launch
    finally:
        if launch.poll() is None:
            launch.send_signal(signal.SIGINT)
        launch.wait()
