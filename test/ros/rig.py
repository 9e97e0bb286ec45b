"""A launched detector, and a node that plays its camera and listens to it, over real DDS."""

import array
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, TransformStamped
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray, LabelInfo
from visualization_msgs.msg import MarkerArray

from recording import as_matrix
from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.geometry import to_quaternions
from tea_shoot_detector.ros.messages import set_xyz
from tea_shoot_detector.ros.node_settings import info_topic_beside
from tea_shoot_detector.ros.qos import LATCHED

OPTICAL = "color_optical"
TIMEOUT = 60
REALSENSE = ("/camera/camera/color/image_raw", "/camera/camera/depth/image_rect_raw")
# A busy test machine can stall any process past the default waits.
PATIENT = ("depth_wait:=1.5", "max_age:=60")
OUTPUTS = {
    "detections": Detection2DArray,
    "picking_poses": PoseArray,
    "detections_3d": Detection3DArray,
    "markers": MarkerArray,
    "debug_image": Image,
}


def header(seconds, frame_id=OPTICAL):
    return Header(stamp=Time(nanoseconds=round(seconds * 1e9)).to_msg(), frame_id=frame_id)


def image_message(pixels, encoding, seconds=1.0, frame_id=OPTICAL):
    message = Image(header=header(seconds, frame_id), encoding=encoding, step=pixels[0].nbytes)
    message.height, message.width = pixels.shape[:2]
    message.is_bigendian = int(pixels.dtype.byteorder == ">")
    message.data = array.array("B", pixels.tobytes())
    return message


def info_message(camera, **fields):
    k, p = camera.matrix.ravel(), (camera.matrix @ np.eye(3, 4)).ravel()
    return CameraInfo(**{"width": camera.width, "height": camera.height, "k": k, "p": p} | fields)


def tf_message(parent, child, matrix, seconds=0.0):
    stamped = TransformStamped(header=header(seconds, parent), child_frame_id=child)
    set_xyz(stamped.transform.translation, matrix[:3, 3].tolist())
    turn = stamped.transform.rotation
    turn.x, turn.y, turn.z, turn.w = to_quaternions(matrix[None, :3, :3])[0].tolist()
    return TFMessage(transforms=[stamped])


def pose_matrices(poses):
    return np.reshape(
        [as_matrix(pose.position, pose.orientation) for pose in poses.poses], (-1, 4, 4)
    )


class Launch:
    def __init__(self, *arguments, file="detect.launch.py", env=()):
        handle, self._log = tempfile.mkstemp()
        command = ["ros2", "launch", "tea_shoot_detector", file, *arguments]
        env = os.environ | {"PYTHONUNBUFFERED": "1"} | dict(env)
        self.process = subprocess.Popen(
            command, stdout=handle, stderr=handle, env=env, start_new_session=True
        )
        os.close(handle)

    @property
    def output(self):
        return Path(self._log).read_text()

    def press_ctrl_c(self):
        """As a terminal does: the whole process group gets the signal."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(TIMEOUT)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.output_at_exit = self.output
        try:
            if self.process.poll() is None:
                self.press_ctrl_c()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            print(self.output)
            os.remove(self._log)


class Rig(Node):
    """`camera` is its colour and depth topics, or None if it only listens."""

    def __init__(self, namespace="", qos=5, camera=REALSENSE):
        super().__init__("rig")
        self.node_name = f"{namespace}/tea_shoot_detector"
        self.heard = defaultdict(list)
        self.seconds = 1000.0
        if camera:
            self.color, self.depth = (self.create_publisher(Image, name, qos) for name in camera)
            self.color_info, self.depth_info = (
                self.create_publisher(CameraInfo, info_topic_beside(name), LATCHED)
                for name in camera
            )
        self.tf = self.create_publisher(TFMessage, "/tf", 100)
        self.tf_static = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        for name, kind in OUTPUTS.items():
            self.create_subscription(kind, f"{self.node_name}/{name}", self.heard[name].append, 100)
        self.create_subscription(
            LabelInfo, f"{self.node_name}/label_info", self.heard["label_info"].append, LATCHED
        )
        self.create_subscription(
            DiagnosticArray, "/diagnostics", self.heard["diagnostics"].append, 10
        )

    def wait_for(self, condition, timeout=TIMEOUT):
        deadline = time.monotonic() + timeout
        while not condition() and time.monotonic() < deadline:
            rclpy.spin_once(self, timeout_sec=0.02)
        return condition()

    def send(self, rgb, depth_m=None, depth_frame=OPTICAL):
        self.seconds += 1
        self.color.publish(image_message(rgb, "rgb8", self.seconds))
        if depth_m is not None:
            self.depth.publish(
                image_message(to_millimetres(depth_m), "16UC1", self.seconds, depth_frame)
            )

    def answer(self, name):
        """The output that bears the last frame's stamp."""
        stamp = header(self.seconds).stamp
        stamps = ((m.markers[0] if name == "markers" else m, m) for m in self.heard[name])
        return next((message for part, message in stamps if part.header.stamp == stamp), None)

    def ask(self, *frame, timeout=TIMEOUT):
        self.send(*frame)
        return self.wait_for(lambda: all(map(self.answer, OUTPUTS)), timeout)

    def ask_until(self, condition, *frame):
        """Each topic is discovered in its own time, so send the frame again as a camera would."""
        return any(self.ask(*frame, timeout=1.5) and condition() for _ in range(TIMEOUT))

    def has_poses(self):
        return bool(self.answer("picking_poses").poses)

    def warm_up(self, frame):
        """Send frames until the node has heard every input, and is heard on every output."""
        self.color_info.publish(info_message(frame.camera))
        assert self.ask_until(self.has_poses, frame.rgb, frame.depth_m)

    def hears_problem(self, words):
        reports = self.heard["diagnostics"]
        return self.wait_for(lambda: any(words in r.status[0].message for r in reports), 30)

    def reported(self, key):
        values = (item for report in self.heard["diagnostics"] for item in report.status[0].values)
        return [float(item.value) for item in values if item.key == key]

    def diagnosed(self, key):
        """The largest value reported for `key`."""
        return np.nanmax([0, *self.reported(key)])

    def set_to(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, "set_parameters", parameters=parameters).results[0]

    def call(self, kind, service, **request):
        client = self.create_client(kind, f"{self.node_name}/{service}")
        assert client.wait_for_service(TIMEOUT)
        future = client.call_async(kind.Request(**request))
        assert self.wait_for(future.done)
        return future.result()
