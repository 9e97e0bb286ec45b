"""Times the pipeline on the shipped sample, a simulated frame that no model was trained on."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.camera.registration import register_depth
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.resources import shipped_directory
from tea_shoot_detector.shoots import Shoots

SIZES_WH = ((640, 480), (1280, 720), (1920, 1080))
SHOOT_COUNTS = (0, 50, 300, 500)
UNALIGNED_WH = (848, 480)


def sample_frame(size_wh: tuple[int, int]) -> tuple[NDArray, NDArray, Camera]:
    """Colour, aligned depth in metres, and the camera, stretched to `size_wh`."""
    folder = shipped_directory("samples")
    return (
        cv2.resize(read_photo(folder / "color.jpg"), size_wh),
        cv2.resize(read_depth(folder / "depth.png"), size_wh, interpolation=cv2.INTER_NEAREST),
        Camera.from_yaml(folder / "camera.yaml").resized(size_wh),
    )


def median_ms(work: Callable[[], object], repeats: int) -> float:
    work()  # a new shape is compiled
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return round(1000 * float(np.median(times)), 2)


def time_frames(pipeline: Pipeline, size_wh: tuple[int, int], repeats: int) -> dict[str, Any]:
    frame, stamps = sample_frame(size_wh), itertools.count(0, 1 / 30)
    return {
        "shoots": len(pipeline.detector(frame[0])),
        "to_boxes_ms": median_ms(lambda: pipeline.detector(frame[0]), repeats),
        "to_poses_ms": median_ms(lambda: pipeline(*frame, stamp=next(stamps)), repeats),
    }


def time_picking(pipeline: Pipeline, count: int, repeats: int) -> float:
    """Picking and tracking `count` boxes: the detector's own, then shifted copies of them."""
    frame, stamps = sample_frame(SIZES_WH[1]), itertools.count(0, 1 / 30)
    found = pipeline.detector(frame[0], 0.1).boxes
    boxes = np.resize(found if len(found) else [600.0, 300.0, 660.0, 380.0], (count, 4))
    shifts = np.random.default_rng(0).uniform(-60, 60, (count, 2))
    shifts[: len(found)] = 0
    shoots = Shoots.from_boxes(boxes + np.tile(shifts, 2), np.ones(count))
    pipeline.forget()
    return median_ms(lambda: pipeline.pick(shoots, *frame, stamp=next(stamps)), repeats)


def time_registration(repeats: int) -> float:
    _, depth_m, camera = sample_frame(UNALIGNED_WH)
    color_camera = camera.resized(SIZES_WH[1])
    return median_ms(lambda: register_depth(depth_m, camera, color_camera, np.eye(4)), repeats)
