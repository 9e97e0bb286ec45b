"""The node's subscriptions."""

import functools
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from tea_shoot_detector.ros.assembler import FrameAssembler, stamp_ns
from tea_shoot_detector.ros.losses import StreamMeter
from tea_shoot_detector.ros.node_settings import IMAGE_TYPES, is_compressed
from tea_shoot_detector.ros.qos import (
    PROFILE_VARIABLE,
    STATIC_TF,
    given_overrides,
    shipped_profile,
)

IMAGE_QUEUE = 4
_KINDS = dict(zip(IMAGE_TYPES, (Image, CompressedImage), strict=True))


class MatchedSubscription:
    """Asks for as much as the topic's publishers offer, unless the user overrides that.

    Best effort loses most large images, yet a reliable reader hears nothing from a best-effort
    camera; and a CameraInfo that was sent once reaches only a transient-local reader.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, depth: int, callback: Callable[[Any], None]
    ) -> None:
        self._node, self.topic, self._callback = node, node.resolve_topic_name(topic), callback
        self._wanted = (kind, ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE)
        self._depth = depth
        self._offers = node.get_publishers_info_by_topic(self.topic)
        self._wanted = self._offered()
        self._subscribe()

    def _subscribe(self) -> None:
        kind, reliability, durability = self._wanted
        self._subscription = self._node.create_subscription(
            kind,
            self.topic,
            self._callback,
            QoSProfile(depth=self._depth, reliability=reliability, durability=durability),
            qos_overriding_options=given_overrides(self._node, self.topic, "subscription"),
        )

    @property
    def has_publisher(self) -> bool:
        return bool(self._offers)

    @property
    def is_best_effort(self) -> bool:
        return bool(self._subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT)

    def follow_publishers(self) -> None:
        self._offers = self._node.get_publishers_info_by_topic(self.topic)
        if (wanted := self._offered()) != self._wanted:
            self.close()
            self._wanted = wanted
            self._subscribe()

    def _offered(self) -> tuple[type, ReliabilityPolicy, DurabilityPolicy]:
        if not self._offers:
            return self._wanted
        kind, profiles = self._wanted[0], [offer.qos_profile for offer in self._offers]
        is_lossy = any(qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in profiles)
        is_latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles)
        if kind is not CameraInfo:
            # An image that was kept for late readers would be stale.
            kind, is_latched = _KINDS.get(self._offers[0].topic_type, kind), False
        return (
            kind,
            ReliabilityPolicy.BEST_EFFORT if is_lossy else ReliabilityPolicy.RELIABLE,
            DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE,
        )

    def why_silent(self) -> str:
        """For a topic that has a publisher."""
        if (kind := self._offers[0].topic_type) not in IMAGE_TYPES:
            return f"it carries {kind}, not images"
        if self._wanted[1] == ReliabilityPolicy.BEST_EFFORT and not self.is_best_effort:
            return "its publisher is best effort, but qos_overrides demand reliable"
        return f"the camera has stopped, or every image is lost; if so, {self.remedy_for_loss()}"

    def remedy_for_loss(self) -> str:
        remedies = ["make the camera's QoS reliable"] if self.is_best_effort else []
        if "cyclone" in get_rmw_implementation_identifier():
            remedies.append("raise net.core.rmem_max and Cyclone's SocketReceiveBufferSize")
        else:
            remedies.append(f"start the camera with {PROFILE_VARIABLE}={shipped_profile()}")
        return ", or ".join([*remedies, "lower its resolution"])

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


class Inputs:
    """Feeds the assembler, on the executor's thread."""

    def __init__(self, node: Node, assembler: FrameAssembler) -> None:
        self._node, self._assembler, topics = node, assembler, assembler.topics
        self.meters = {"colour": StreamMeter(), "depth": StreamMeter()}
        self._infos = [
            MatchedSubscription(node, CameraInfo, topic, 1, functools.partial(self._on_info, topic))
            for topic in {topics.camera_info_topic, topics.depth_info_topic}
        ]
        self.images = {
            stream: MatchedSubscription(
                node, CompressedImage if is_compressed(topic) else Image, topic, IMAGE_QUEUE, hear
            )
            for stream, topic, hear in (
                ("depth", topics.depth_topic, self._on_depth),
                ("colour", topics.color_topic, self._on_color),
            )
        }
        self._tf = [
            node.create_subscription(
                TFMessage,
                topic,
                functools.partial(self._on_tf, topic == "/tf_static"),
                qos,
                qos_overriding_options=given_overrides(node, topic, "subscription"),
            )
            for topic, qos in (("/tf", 100), ("/tf_static", STATIC_TF))
        ]

    def _on_color(self, message: Any) -> None:
        self.meters["colour"].add(stamp_ns(message) / 1e9)
        self._assembler.add_color(message, time.monotonic())

    def _on_depth(self, message: Any) -> None:
        self.meters["depth"].add(stamp_ns(message) / 1e9)
        self._assembler.add_depth(message, time.monotonic())

    def _on_info(self, topic: str, message: CameraInfo) -> None:
        self._assembler.infos[topic] = message

    def _on_tf(self, is_static: bool, message: TFMessage) -> None:
        self._assembler.transforms.add(message, is_static)

    def poll(self) -> None:
        self._assembler.expire(time.monotonic())
        for subscription in (*self._infos, *self.images.values()):
            subscription.follow_publishers()

    def published_images(self) -> list[str]:
        node = self._node
        return [
            topic
            for topic, kinds in node.get_topic_names_and_types()
            if set(kinds) & set(IMAGE_TYPES) and node.count_publishers(topic)
            if not topic.endswith("/debug_image")
        ]

    def describe_silence(self, stream: str) -> str:
        subscription = self.images[stream]
        cause = subscription.why_silent() if subscription.has_publisher else "it has no publisher"
        return (
            f"no images arrive on {subscription.topic}: {cause}; "
            f"image topics with a publisher: {', '.join(self.published_images()) or 'none'}"
        )

    def close(self) -> None:
        for matched in (*self._infos, *self.images.values()):
            matched.close()
        for subscription in self._tf:
            self._node.destroy_subscription(subscription)
