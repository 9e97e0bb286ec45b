"""Turns YOLOv5's logits into boxes."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

STRIDES = (8, 16, 32)


def sigmoid(logits: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def decode_boxes(
    levels: Sequence[NDArray], anchors_wh: NDArray, confidence: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Boxes (N, 4) in input pixels, scores (N,) and class ids (N,), at `confidence` or above.

    `levels` holds one (anchors * (5 + classes), H, W) map per stride; `anchors_wh` is (3, 3, 2).
    """
    # Thresholding logits first leaves only a few cells to do arithmetic on.
    least_logit = math.log(confidence / (1 - confidence))
    boxes, rows = [], []
    for logits, anchors, stride in zip(levels, anchors_wh, STRIDES, strict=True):
        cells = logits.reshape(len(anchors), -1, *logits.shape[1:])
        anchor, y, x = np.nonzero(cells[:, 4] >= least_logit)
        values = sigmoid(cells[anchor, :, y, x])
        centres = (2 * values[:, :2] - 0.5 + np.column_stack([x, y])) * stride
        half_sizes = 2 * values[:, 2:4] ** 2 * anchors[anchor]
        boxes.append(np.hstack([centres - half_sizes, centres + half_sizes]))
        rows.append(values[:, 4:])
    chances = np.vstack(rows)
    scores, classes = chances[:, 0], chances[:, 1:]
    if classes.shape[1] > 1:
        scores = scores * classes.max(axis=1)
    kept = scores >= confidence
    return np.vstack(boxes)[kept].astype(np.float32), scores[kept], classes.argmax(axis=1)[kept]
