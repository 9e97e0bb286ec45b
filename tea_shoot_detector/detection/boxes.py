"""Geometry of axis-aligned boxes, as (N, 4) arrays of x1, y1, x2, y2."""

import cv2
import numpy as np
from numpy.typing import NDArray


def box_sizes_wh(xyxy: NDArray) -> NDArray:
    return xyxy[:, 2:] - xyxy[:, :2]


def box_centres(xyxy: NDArray) -> NDArray:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def to_xywh(xyxy: NDArray) -> NDArray:
    return np.hstack([xyxy[:, :2], box_sizes_wh(xyxy)])


def box_ious(first: NDArray, second: NDArray) -> NDArray:
    """(N, M) intersections over unions."""
    shared_wh = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(
        first[:, None, :2], second[:, :2]
    )
    shared = shared_wh.clip(0).prod(axis=2)
    return shared / (
        box_sizes_wh(first).prod(axis=1)[:, None] + box_sizes_wh(second).prod(axis=1) - shared
    )


def clip_boxes(xyxy: NDArray, size_wh: tuple[int, int]) -> NDArray:
    return np.clip(xyxy, 0, np.array(size_wh * 2, xyxy.dtype))


def suppress_overlaps(xyxy: NDArray, scores: NDArray, max_iou: float) -> NDArray[np.intp]:
    """Indices of the boxes that overlap no better box by more than `max_iou`, best first.

    Classes are ignored: one shoot has one box, whatever it is called.
    """
    kept = cv2.dnn.NMSBoxes(to_xywh(xyxy).astype(np.float64), scores, 0.0, max_iou)  # type: ignore[arg-type]
    return np.asarray(kept, np.intp).reshape(-1)
