"""The one list of the node's output topics. The publishers and the docs' table come from it."""

from typing import NamedTuple


class Topic(NamedTuple):
    type: str
    meaning: str
    queue: int = 10
    is_latched: bool = False


TOPICS = {
    "detections": Topic(
        "vision_msgs/msg/Detection2DArray", "Boxes in the colour image's pixels, with ids."
    ),
    "picking_poses": Topic(
        "geometry_msgs/msg/PoseArray", "One pose for each pickable shoot, most certain first."
    ),
    "detections_3d": Topic(
        "vision_msgs/msg/Detection3DArray",
        "The same poses in the same order, as `results[0].pose` with covariance; the grade as "
        "`class_id`; the score; the 3D box; the 2D box's id.",
    ),
    "markers": Topic(
        "visualization_msgs/msg/MarkerArray",
        "Box, cut point, axis, approach and id. Built only while subscribed.",
        queue=1,
    ),
    "debug_image": Topic(
        "sensor_msgs/msg/Image",
        "Blue boxes have a pose, and orange ones none. Built only while subscribed.",
        queue=1,
    ),
    "label_info": Topic(
        "vision_msgs/msg/LabelInfo",
        "The detector's classes and confidence. Latched, and stamped when they change.",
        is_latched=True,
    ),
}
