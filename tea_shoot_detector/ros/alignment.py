"""Brings a frame's depth into the colour camera's view."""

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import check_aligned
from tea_shoot_detector.camera.encodings import decode_depth
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.ros.assembler import Frame, FrameAssembler, stamp_ns
from tea_shoot_detector.ros.camera_info import camera_from_info, is_rectified
from tea_shoot_detector.ros.node_settings import Topics

SAME_VIEW = 0.02  # of the focal length: two calibrations of one lens agree this well


def aligned_depth(
    assembler: FrameAssembler, frame: Frame, rgb: NDArray, deadline: float
) -> tuple[NDArray, Camera]:
    """Metres, and the colour camera. An InputError says why there are none."""
    topics, settings = assembler.topics, assembler.settings
    if frame.depth is None:
        raise InputError(frame.no_depth_because)
    source, target = frame.depth.header.frame_id, frame.color.header.frame_id
    for topic, frame_id in ((topics.color_topic, target), (topics.depth_topic, source)):
        if not frame_id:
            raise InputError(f"{topic} has an empty frame_id")

    def camera_of(topic: str, info_topic: str, mode: str, image: NDArray) -> Camera:
        if (info := assembler.infos.get(info_topic)) is None:
            raise InputError(f"no CameraInfo has arrived on {info_topic}")
        rectified = is_rectified(topic, info) if mode == "auto" else mode == "rectified"
        try:
            return camera_from_info(info, rectified, (image.shape[1], image.shape[0]))
        except InputError as error:
            raise InputError(f"the CameraInfo on {info_topic} is not usable: {error}") from error

    camera = camera_of(topics.color_topic, topics.camera_info_topic, settings.rectified, rgb)
    depth_m = decode_depth(frame.depth, settings.depth_scale)
    if source != target:
        own = camera_of(topics.depth_topic, topics.depth_info_topic, "auto", depth_m)
        to_color = frame.transforms.between(target, source, stamp_ns(frame.depth), deadline)
        depth_m = register_depth(depth_m, own, camera, to_color)
    elif (info_topic := topics.depth_info_topic) != topics.camera_info_topic:
        try:
            views = [camera_of("", info_topic, mode, depth_m) for mode in ("raw", "rectified")]
        except InputError:
            views = []  # aligned depth needs no CameraInfo of its own
        if views and assembler.infos[info_topic].header.frame_id == target:
            _refuse_another_view(views, camera, topics)
        if views and not camera.is_pinhole and _is_undistorted_twin(views[0], camera):
            depth_m = register_depth(depth_m, views[0], camera, np.eye(4))
    check_aligned(rgb, depth_m, camera)
    return depth_m, camera


def _refuse_another_view(views: list[Camera], color: Camera, topics: Topics) -> None:
    """Drivers have been wrong about the frame, and about the matrix, so neither is believed."""
    scaled = [view.resized(color.size_wh) for view in views]
    if all(np.abs(view.matrix - color.matrix).max() > SAME_VIEW * color.fx for view in scaled):
        ours, theirs = (
            f"{c.fx:.0f}, {c.fy:.0f}, {c.cx:.0f}, {c.cy:.0f}" for c in (color, scaled[0])
        )
        raise InputError(
            f"depth has the colour's frame, but another camera matrix ({theirs}, against {ours}): "
            f"if it is aligned, set depth_info_topic to {topics.camera_info_topic}; "
            "if not, give it a frame of its own"
        )


def _is_undistorted_twin(own: Camera, color: Camera) -> bool:
    """An OAK aligns its depth with the colour camera, but without that lens's distortion."""
    return own.is_pinhole and np.allclose(own.resized(color.size_wh).matrix, color.matrix, 0.01)
