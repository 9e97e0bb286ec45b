"""Writes the node's outputs as a bag."""

import re
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import CompressedImage

from tea_shoot_detector.bags.qos import LATCHED
from tea_shoot_detector.bags.reading import STATIC_TF_TOPIC
from tea_shoot_detector.camera.photos import encode_image
from tea_shoot_detector.drawing import draw_shoots
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.ros.outputs import output_messages
from tea_shoot_detector.ros.processing import Result


class OutputBag:
    """MCAP with its message definitions, so that Foxglove needs no ROS."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path} already exists: remove it, or choose another --out")
        self._types = get_typestore(Stores.EMPTY)
        self._connections: dict[str, Any] = {}
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()

    def add_result(self, prefix: str, time_ns: int, result: Result) -> None:
        for name, message in output_messages(result, lambda name: name == "markers"):
            self.add(f"{prefix}/{name}", time_ns, message)
        picture = CompressedImage(header=result.header, format="rgb8; jpeg compressed bgr8")
        drawn = draw_shoots(result.rgb, result.shoots, result.camera)
        picture.data.frombytes(encode_image(drawn, ".jpg"))
        self.add(f"{prefix}/debug_image/compressed", time_ns, picture)

    def add(self, topic: str, time_ns: int, message: Any) -> None:
        if topic not in self._connections:
            kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
            self._register(kind)
            self._connections[topic] = self._writer.add_connection(
                topic,
                kind,
                typestore=self._types,
                offered_qos_profiles=[LATCHED] * (topic == STATIC_TF_TOPIC),
            )
        self._writer.write(self._connections[topic], time_ns, serialize_message(message))

    def _register(self, kind: str) -> None:
        """From this ROS 2's own definitions: rosbags lacks vision_msgs, and Marker has changed."""
        if kind not in self._types.fielddefs:
            package, _, name = kind.split("/")
            text = (get_package_share_path(package) / "msg" / f"{name}.msg").read_text()
            definitions = get_types_from_msg(text, kind)
            for used in re.findall(r"'(\w+/msg/\w+)'", str(definitions[kind])):
                self._register(used)
            self._types.register(definitions)

    def close(self) -> None:
        self._writer.close()
