"""Geometry of axis-aligned boxes, as (N, 4) arrays of x1, y1, x2, y2."""

import cv2
import numpy as np
from numpy.typing import NDArray

VOTER_IOU = 0.6
VOTER_SHARE = 0.5  # of the winning box's score


def box_sizes_wh(xyxy: NDArray) -> NDArray:
    return xyxy[:, 2:] - xyxy[:, :2]


def box_centres(xyxy: NDArray) -> NDArray:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def to_xywh(xyxy: NDArray) -> NDArray:
    return np.hstack([xyxy[:, :2], box_sizes_wh(xyxy)])


def box_ious(first: NDArray, second: NDArray) -> NDArray:
    """(N, M) intersections over unions."""
    return _paired_ious(first.T[:, :, None], second.T)


def shares_inside(first: NDArray, second: NDArray) -> NDArray:
    """(N, M): how much of each first box lies in each second."""
    return _shared_areas(first.T[:, :, None], second.T) / box_sizes_wh(first).prod(axis=1)[:, None]


def _shared_areas(first: NDArray, second: NDArray) -> NDArray:
    """Each argument is (4, ...): one array for each coordinate."""
    (left, top, right, bottom), (x1, y1, x2, y2) = first, second
    width = np.maximum(np.minimum(right, x2) - np.maximum(left, x1), 0)
    return width * np.maximum(np.minimum(bottom, y2) - np.maximum(top, y1), 0)


def _paired_ious(first: NDArray, second: NDArray) -> NDArray:
    shared = _shared_areas(first, second)
    return shared / (sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (first, second)) - shared)


def clip_boxes(xyxy: NDArray, size_wh: tuple[int, int]) -> NDArray:
    return np.clip(xyxy, 0, np.array(size_wh * 2, xyxy.dtype))


def suppress_overlaps(xyxy: NDArray, scores: NDArray, max_iou: float) -> NDArray[np.intp]:
    """Indices of the boxes that overlap no better box by more than `max_iou`, best first.

    Classes are ignored: one shoot has one box, whatever it is called.
    """
    kept = cv2.dnn.NMSBoxes(to_xywh(xyxy).astype(np.float64), scores, 0.0, max_iou)  # type: ignore[arg-type]
    return np.asarray(kept, np.intp).reshape(-1)


def vote_on_boxes(xyxy: NDArray, scores: NDArray, kept: NDArray) -> NDArray:
    """The boxes `kept`, each moved to the score-weighted mean of those that agree with it.

    Many cells and anchors answer for one shoot, and their mean is truer than the best alone.
    """
    # Boxes that agree have near left edges, so each needs comparing with one run of a sorted list.
    order = np.argsort(xyxy[:, 0])
    columns, votes, winners = xyxy[order].T.copy(), scores[order], xyxy[kept].T
    reach = (winners[2] - winners[0]) * (1 / VOTER_IOU - 1)
    starts, ends = np.searchsorted(columns[0], [winners[0] - reach, winners[0] + reach])
    owner = np.repeat(np.arange(len(kept)), ends - starts)
    voter = np.arange(len(owner)) + (ends - np.cumsum(ends - starts))[owner]
    voters = columns.take(voter, axis=1)
    agrees = _paired_ious(winners.take(owner, axis=1), voters) > VOTER_IOU
    weights = votes[voter] * (agrees & (votes[voter] >= VOTER_SHARE * scores[kept][owner]))
    *sums, total = (np.bincount(owner, weights * x, len(kept)) for x in (*voters, 1))
    return (np.column_stack(sums) / total[:, None]).astype(xyxy.dtype)
