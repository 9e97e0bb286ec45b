"""The node's publishers."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rclpy.node import Node
from rosidl_runtime_py.utilities import get_message
from std_msgs.msg import Header

from tea_shoot_detector.drawing import draw_shoots
from tea_shoot_detector.ros import messages
from tea_shoot_detector.ros.markers import shoot_markers
from tea_shoot_detector.ros.processing import Result
from tea_shoot_detector.ros.qos import LATCHED, given_overrides
from tea_shoot_detector.ros.topics import TOPICS


def output_messages(result: Result, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Any]]:
    """Each topic's name and message, the planner's first. `is_wanted` decides the costly ones."""
    pickable = result.shoots.pickable().transformed(result.to_target)
    header = Header(stamp=result.header.stamp, frame_id=result.target_frame)
    yield "picking_poses", (poses := messages.picking_poses(header, pickable))
    yield "detections_3d", (shoots := messages.detections_3d(poses, pickable))
    yield "detections", messages.detections_2d(result.header, result.shoots)
    if is_wanted("markers"):
        yield "markers", shoot_markers(shoots)
    if is_wanted("debug_image"):
        picture = draw_shoots(result.rgb, result.shoots, result.camera)
        yield "debug_image", messages.rgb_image(result.header, picture)


class Outputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers = {
            name: node.create_publisher(
                get_message(topic.type),
                f"~/{name}",
                LATCHED if topic.is_latched else topic.queue,
                qos_overriding_options=given_overrides(node, f"~/{name}", "publisher"),
            )
            for name, topic in TOPICS.items()
        }

    def publish(self, result: Result, is_fresh: Callable[[], bool] = lambda: True) -> bool:
        """Sends nothing unless `is_fresh`, which is asked at the last moment."""
        publishers = self._publishers
        outbox = output_messages(result, lambda name: publishers[name].get_subscription_count())
        for_planner = [next(outbox), next(outbox)]
        if not is_fresh():
            return False
        for name, message in itertools.chain(for_planner, outbox):
            publishers[name].publish(message)
        return True

    def publish_labels(self, classes: Sequence[str], threshold: float) -> None:
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publishers["label_info"].publish(messages.label_info(header, classes, threshold))

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
