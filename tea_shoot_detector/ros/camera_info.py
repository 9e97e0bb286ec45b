"""Reads a CameraInfo message."""

import dataclasses
import re

from sensor_msgs.msg import CameraInfo

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.errors import InputError


def is_rectified(image_topic: str, info: CameraInfo) -> bool:
    """By the topic's name."""
    # Older RealSense drivers give a D405's raw colour this name, and copy K into P.
    is_misnamed = "color/image_rect_raw" in image_topic and info.p[0] == info.k[0]
    return bool(re.search(r"(?<![a-z])rect", image_topic)) and not is_misnamed


def camera_from_info(info: CameraInfo, rectified: bool, image_wh: tuple[int, int]) -> Camera:
    """K and D describe a raw image and P a rectified one, both before ROI and binning."""
    size_wh = (info.width, info.height)
    if info.k[0] == 0:
        raise InputError("the camera is not calibrated: k[0] is 0")
    if rectified and info.p[0]:
        camera = Camera.from_matrix(size_wh, info.p)
    else:
        distortion = () if rectified else info.d
        camera = Camera.from_matrix(size_wh, info.k, distortion, info.distortion_model)
    roi = info.roi
    if roi.width and roi.height:
        shifted = {"cx": camera.cx - roi.x_offset, "cy": camera.cy - roi.y_offset}
        camera = dataclasses.replace(camera, width=roi.width, height=roi.height, **shifted)
    binned_wh = (camera.width // max(info.binning_x, 1), camera.height // max(info.binning_y, 1))
    if binned_wh != image_wh:
        raise InputError(
            "it describes a {}x{} image, but the image is {}x{}".format(*binned_wh, *image_wh)
        )
    return camera.resized(image_wh)
