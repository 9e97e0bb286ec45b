"""The node's subscriptions."""

import functools
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from tea_shoot_detector.ros.assembler import FrameAssembler
from tea_shoot_detector.ros.node_settings import IMAGE_TYPES, is_compressed
from tea_shoot_detector.ros.qos import STATIC_TF

IMAGE_QUEUE = 4


class MatchedSubscription:
    """Asks for as much as the topic's publishers offer.

    Best effort loses most large images, yet a reliable reader hears nothing from a best-effort
    camera; and a CameraInfo that was sent once reaches only a transient-local reader.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, depth: int, callback: Callable[[Any], None]
    ) -> None:
        self._node, self._topic = node, node.resolve_topic_name(topic)
        self._subscribe = functools.partial(node.create_subscription, kind, topic, callback)
        self._may_latch = kind is CameraInfo
        self._qos = QoSProfile(depth=depth)
        self._subscription = self._subscribe(self._qos)

    def follow_publishers(self) -> None:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self._topic)]
        qos = QoSProfile(depth=self._qos.depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        latched = [offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers]
        if self._may_latch and all(latched):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if offers and qos != self._qos:
            self.close()
            self._qos, self._subscription = qos, self._subscribe(qos)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


class Inputs:
    """Feeds the assembler, on the executor's thread."""

    def __init__(self, node: Node, assembler: FrameAssembler) -> None:
        self._node, self._assembler, topics = node, assembler, assembler.topics
        self.color_count = 0
        self._matched = [
            MatchedSubscription(node, CameraInfo, topic, 1, functools.partial(self._on_info, topic))
            for topic in {topics.camera_info_topic, topics.depth_info_topic}
        ]
        for topic, callback in (
            (topics.depth_topic, self._on_depth),
            (topics.color_topic, self._on_color),
        ):
            kind = CompressedImage if is_compressed(topic) else Image
            self._matched.append(MatchedSubscription(node, kind, topic, IMAGE_QUEUE, callback))
        self._tf = [
            node.create_subscription(TFMessage, "/tf", self._on_tf, 100),
            node.create_subscription(TFMessage, "/tf_static", self._on_static_tf, STATIC_TF),
        ]

    def _on_color(self, message: Any) -> None:
        self.color_count += 1
        self._assembler.add_color(message, time.monotonic())

    def _on_depth(self, message: Any) -> None:
        self._assembler.add_depth(message, time.monotonic())

    def _on_info(self, topic: str, message: CameraInfo) -> None:
        self._assembler.infos[topic] = message

    def _on_tf(self, message: TFMessage) -> None:
        self._assembler.transforms.add(message)

    def _on_static_tf(self, message: TFMessage) -> None:
        self._assembler.transforms.add(message, static=True)

    def poll(self) -> None:
        self._assembler.expire(time.monotonic())
        for subscription in self._matched:
            subscription.follow_publishers()

    def describe_silence(self) -> str:
        node = self._node
        others = [
            topic
            for topic, kinds in node.get_topic_names_and_types()
            if set(kinds) & set(IMAGE_TYPES) and node.count_publishers(topic)
            if not topic.endswith("/debug_image")
        ]
        return (
            f"no images arrive on {self._assembler.topics.color_topic}; "
            f"image topics with a publisher: {', '.join(others) or 'none'}"
        )

    def close(self) -> None:
        for matched in self._matched:
            matched.close()
        for subscription in self._tf:
            self._node.destroy_subscription(subscription)
