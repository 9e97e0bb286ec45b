"""Runs one frame through the pipeline, and says what kept it from giving poses."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from std_msgs.msg import Header

from tea_shoot_detector.camera.encodings import decode_color
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.geometry import transform_points
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.ros.alignment import aligned_depth
from tea_shoot_detector.ros.assembler import Frame, FrameAssembler, stamp_ns
from tea_shoot_detector.ros.transforms import Transforms
from tea_shoot_detector.shoots import Shoots, Withheld

STAGES = ("decode", "detect", "depth", "transforms", "pick", "publish")


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds[stage], self._last = now - self._last, now


@dataclass(frozen=True)
class Result:
    header: Header  # the colour image's
    rgb: NDArray
    camera: Camera | None
    shoots: Shoots  # in the camera's frame
    target_frame: str
    to_target: NDArray
    problems: list[str]
    stopwatch: Stopwatch


class FrameProcessor:
    def __init__(self, pipeline: Pipeline, assembler: FrameAssembler) -> None:
        self._pipeline, self._assembler = pipeline, assembler
        self._history: tuple[Transforms, str] | None = None

    def __call__(self, frame: Frame, may_wait: bool = True) -> Result:
        """Raises InputError only when the colour image itself is unusable."""
        assembler, header, stamp = self._assembler, frame.color.header, stamp_ns(frame.color)
        settings, problems, stopwatch = assembler.settings, [], Stopwatch()
        deadline = time.monotonic() + settings.tf_wait * may_wait
        if self._history != (frame.transforms, settings.fixed_frame):
            self._pipeline.forget()
            self._history = (frame.transforms, settings.fixed_frame)
        rgb = decode_color(frame.color)
        stopwatch.lap("decode")
        shoots = self._pipeline.detector(rgb)
        stopwatch.lap("detect")

        def transform_to(target: str, loss: str) -> NDArray | None:
            try:
                return frame.transforms.between(target, header.frame_id, stamp, deadline)
            except InputError as error:
                problems.append(f"{loss}: {error}")
                return None

        target_frame = settings.target_frame or header.frame_id
        depth_m = camera = camera_pose = to_target = None
        try:
            depth_m, camera = aligned_depth(assembler, frame, rgb, deadline)
        except InputError as error:
            problems.append(f"no poses: {error}")
        stopwatch.lap("depth")
        if depth_m is not None:
            to_target = transform_to(target_frame, "no poses")
            if settings.fixed_frame:
                camera_pose = transform_to(settings.fixed_frame, "views are not fused")
        stopwatch.lap("transforms")
        lag = (stamp_ns(frame.depth) - stamp) / 1e9 if frame.depth is not None else 0.0
        shoots = self._pipeline.pick(
            shoots, rgb, depth_m, camera, stamp=stamp / 1e9, camera_pose=camera_pose, depth_lag=lag
        )
        if to_target is None:
            shoots, to_target = shoots.withholding(Withheld.NO_TRANSFORM), np.eye(4)
        cuts = transform_points(to_target, shoots.pick_xyz)
        outside = np.any((cuts < settings.workspace_min) | (cuts > settings.workspace_max), axis=1)
        shoots = shoots.withholding(Withheld.OUTSIDE_WORKSPACE, outside)
        stopwatch.lap("pick")
        return Result(header, rgb, camera, shoots, target_frame, to_target, problems, stopwatch)
