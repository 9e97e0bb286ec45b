"""Shoots as ROS messages. Nested fields are filled in place, which rclpy does far faster."""

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseArray
from numpy.typing import NDArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    LabelInfo,
    ObjectHypothesisWithPose,
    VisionClass,
)

from tea_shoot_detector.detection.boxes import box_centres, box_sizes_wh
from tea_shoot_detector.geometry import to_quaternions
from tea_shoot_detector.shoots import Shoots


def set_xyz(vector: Any, values: Sequence[float]) -> None:
    vector.x, vector.y, vector.z = values


def _hypothesis(name: str | None, score: float) -> ObjectHypothesisWithPose:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = name, score
    return result


def detections_2d(header: Header, shoots: Shoots) -> Detection2DArray:
    boxes = np.hstack([box_centres(shoots.boxes), box_sizes_wh(shoots.boxes)]).tolist()
    detections = []
    for row, name, score, number in zip(
        boxes, shoots.class_names, shoots.scores.tolist(), shoots.ids, strict=True
    ):
        detection = Detection2D(header=header, id=str(number), results=[_hypothesis(name, score)])
        box = detection.bbox
        box.center.position.x, box.center.position.y, box.size_x, box.size_y = row
        detections.append(detection)
    return Detection2DArray(header=header, detections=detections)


def picking_poses(header: Header, pickable: Shoots) -> PoseArray:
    poses = [Pose() for _ in range(len(pickable))]
    quaternions = to_quaternions(pickable.rotations).tolist()
    for pose, position, quaternion in zip(
        poses, pickable.pick_xyz.tolist(), quaternions, strict=True
    ):
        set_xyz(pose.position, position)
        turn = pose.orientation
        turn.x, turn.y, turn.z, turn.w = quaternion
    return PoseArray(header=header, poses=poses)


def detections_3d(poses: PoseArray, pickable: Shoots) -> Detection3DArray:
    middles = (pickable.pick_xyz + pickable.axes * pickable.lengths[:, None] / 2).tolist()
    sizes = np.column_stack([2 * pickable.radii, 2 * pickable.radii, pickable.lengths]).tolist()
    detections = []
    for index, (pose, grade) in enumerate(zip(poses.poses, pickable.grades, strict=True)):
        result = _hypothesis(grade, float(pickable.scores[index]))
        result.pose.pose = pose
        result.pose.covariance[:] = pickable.covariances[index].ravel()
        detection = Detection3D(header=poses.header, id=str(pickable.ids[index]), results=[result])
        detection.bbox.center.orientation = pose.orientation
        set_xyz(detection.bbox.center.position, middles[index])
        set_xyz(detection.bbox.size, sizes[index])
        detections.append(detection)
    return Detection3DArray(header=poses.header, detections=detections)


def label_info(header: Header, classes: Sequence[str], threshold: float) -> LabelInfo:
    names = [VisionClass(class_id=index, class_name=name) for index, name in enumerate(classes)]
    return LabelInfo(header=header, class_map=names, threshold=threshold)


def rgb_image(header: Header, rgb: NDArray) -> Image:
    height, width = rgb.shape[:2]
    image = Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width)
    image.data = array.array("B", rgb.tobytes())  # rclpy would check plain bytes one by one
    return image
