"""Fits anchors to a data set's boxes, by YOLOv5's rule: only when the stock ones miss some."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import upright_size
from tea_shoot_detector.detection.boxes import box_sizes_wh
from tea_shoot_detector.evaluation.labels import LabelledPhoto, label_boxes
from tea_shoot_detector.networks.yolov5 import ANCHORS_WH
from tea_shoot_training.loss import MAX_ANCHOR_RATIO

ENOUGH_COVERED = 0.98


def box_sizes_at(photos: list[LabelledPhoto], input_size: int) -> NDArray:
    """(N, 2) widths and heights, in the network's pixels."""
    sizes = []
    for photo in photos:
        size_wh = upright_size(photo.path)
        sizes.append(box_sizes_wh(label_boxes(photo.labels, size_wh)) * input_size / max(size_wh))
    return np.vstack(sizes)


def covered_share(sizes_wh: NDArray, anchors_wh: NDArray) -> float:
    """The share of boxes that the loss would give to some anchor."""
    misfit = np.abs(np.log(sizes_wh[:, None] / anchors_wh.reshape(-1, 2))).max(axis=2)
    return float(np.mean(misfit.min(axis=1) < np.log(MAX_ANCHOR_RATIO)))


def fit_anchors(sizes_wh: NDArray) -> NDArray:
    """(3, 3, 2), small to large."""
    stock = np.array(ANCHORS_WH)
    if len(sizes_wh) < 9 or covered_share(sizes_wh, stock) >= ENOUGH_COVERED:
        return stock
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 50, 0.0)
    logs = np.log(sizes_wh).astype(np.float32)
    centres = cv2.kmeans(logs, 9, None, stop, 5, cv2.KMEANS_PP_CENTERS)[2]
    fitted = np.exp(centres[centres.sum(axis=1).argsort()]).reshape(3, 3, 2).astype(float)
    return max(stock, fitted, key=lambda anchors: covered_share(sizes_wh, anchors))
