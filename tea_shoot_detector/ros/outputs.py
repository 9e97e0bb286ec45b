"""The node's publishers."""

from collections.abc import Sequence

from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray, Detection3DArray, LabelInfo
from visualization_msgs.msg import MarkerArray

from tea_shoot_detector.drawing import draw_shoots
from tea_shoot_detector.ros import messages
from tea_shoot_detector.ros.markers import shoot_markers
from tea_shoot_detector.ros.processing import Result
from tea_shoot_detector.ros.qos import LATCHED


class Outputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._boxes = node.create_publisher(Detection2DArray, "~/detections", 10)
        self._poses = node.create_publisher(PoseArray, "~/picking_poses", 10)
        self._shoots = node.create_publisher(Detection3DArray, "~/detections_3d", 10)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self._picture = node.create_publisher(Image, "~/debug_image", 1)
        self._labels = node.create_publisher(LabelInfo, "~/label_info", LATCHED)

    def publish(self, result: Result) -> None:
        pickable = result.shoots.pickable().transformed(result.to_target)
        header = Header(stamp=result.header.stamp, frame_id=result.target_frame)
        # The planner's topics go first.
        poses = messages.picking_poses(header, pickable)
        self._poses.publish(poses)
        shoots = messages.detections_3d(poses, pickable)
        self._shoots.publish(shoots)
        self._boxes.publish(messages.detections_2d(result.header, result.shoots))
        if self._markers.get_subscription_count():
            self._markers.publish(shoot_markers(shoots))
        if self._picture.get_subscription_count():
            picture = draw_shoots(result.rgb, result.shoots, result.camera)
            self._picture.publish(messages.rgb_image(result.header, picture))

    def publish_labels(self, classes: Sequence[str], threshold: float) -> None:
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._labels.publish(messages.label_info(header, classes, threshold))

    def close(self) -> None:
        for publisher in (
            self._boxes,
            self._poses,
            self._shoots,
            self._markers,
            self._picture,
            self._labels,
        ):
            self._node.destroy_publisher(publisher)
