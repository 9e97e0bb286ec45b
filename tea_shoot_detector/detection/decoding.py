"""Turns YOLOv5's logits into boxes."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

STRIDES = (8, 16, 32)


def sigmoid(logits: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


@functools.lru_cache(8)
def _cells(shapes: tuple[tuple[int, ...], ...]) -> tuple[NDArray, NDArray]:
    """For every level's cells, in order: (3, N) of x, y and stride, and (N,) of their level."""
    places = [
        np.vstack([np.indices(shape)[::-1].reshape(2, -1), np.full(math.prod(shape), stride)])
        for shape, stride in zip(shapes, STRIDES, strict=True)
    ]
    levels = np.repeat(np.arange(len(shapes)), [math.prod(shape) for shape in shapes])
    return np.hstack(places).astype(np.float32), levels


def decode_boxes(
    levels: Sequence[NDArray], anchors_wh: NDArray, confidence: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Boxes (N, 4) in input pixels, scores (N,) and class ids (N,), at `confidence` or above.

    `levels` holds one (anchors * (5 + classes), H, W) map per stride; `anchors_wh` is (3, 3, 2).
    A cell's anchors all describe one shoot, so only its best is taken.
    """
    places, level_of = _cells(tuple(level.shape[1:] for level in levels))
    logits = np.concatenate([level.reshape(len(level), -1) for level in levels], axis=1)
    logits = logits.reshape(anchors_wh.shape[1], -1, len(level_of))
    # Thresholding logits first leaves only a few cells to do arithmetic on.
    (cells,) = (logits[:, 4].max(axis=0) >= math.log(confidence / (1 - confidence))).nonzero()
    anchors = logits[:, 4, cells].argmax(axis=0)
    values = sigmoid(logits[anchors, :, cells].T.copy())
    scores, classes = values[4], values[5:]
    places = places.take(cells, axis=1)
    centres = (2 * values[:2] - 0.5 + places[:2]) * places[2]
    half_sizes = 2 * values[2:4] ** 2 * anchors_wh[level_of[cells], anchors].T
    boxes = np.concatenate([centres - half_sizes, centres + half_sizes]).T
    if len(classes) == 1:
        return boxes, scores, np.zeros(len(cells), int)
    kept = (scores := scores * classes.max(axis=0)) >= confidence
    return boxes[kept], scores[kept], classes.argmax(axis=0)[kept]
