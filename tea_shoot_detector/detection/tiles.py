"""Overlapping tiles, for photos so large that their shoots would shrink to nothing."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.detection.boxes import box_sizes_wh, shares_inside

OVERLAP = 0.2  # of a tile: a smaller shoot is whole in at least one
EDGE = 0.005  # of a tile: a box this near an inner edge is cut off by it
PART_SHARE = 0.8

# Boxes (N, 4), scores (N,) and class ids (N,).
Found = tuple[NDArray, NDArray, NDArray]


def tile_windows(size_wh: tuple[int, int], side: int) -> list[NDArray]:
    """Each is x1, y1, x2, y2."""
    starts = []
    for length in size_wh:
        spare = max(length - side, 0)
        starts.append(
            np.linspace(0, spare, math.ceil(spare / (side * (1 - OVERLAP))) + 1, dtype=int)
        )
    return [
        np.array([x, y, *np.minimum((x + side, y + side), size_wh)])
        for y, x in itertools.product(starts[1], starts[0])
    ]


def search_tiles(rgb: NDArray, side: int, search: Callable[[NDArray], Found]) -> Found:
    """Small shoots come from the tiles, and large ones from the whole. Some may come twice."""
    height, width = rgb.shape[:2]
    whole = search(rgb)
    whole = _rows(whole, box_sizes_wh(whole[0]).max(axis=1) > OVERLAP * side / 2)
    large = _rows(whole, box_sizes_wh(whole[0]).max(axis=1) > OVERLAP * side)
    parts = [whole]
    for window in tile_windows((width, height), side):
        x1, y1, x2, y2 = window
        boxes, scores, class_ids = search(rgb[y1:y2, x1:x2])
        boxes = boxes + np.array([x1, y1, x1, y1], boxes.dtype)
        is_inner = window != (0, 0, width, height)
        is_cut = ((np.abs(boxes - window) < EDGE * side) & is_inner).any(axis=1)
        is_part = _are_parts(boxes, scores, large)
        parts.append(_rows((boxes, scores, class_ids), ~is_cut & ~is_part))
    boxes, scores, class_ids = map(np.concatenate, zip(*parts, strict=True))
    return boxes, scores, class_ids


def _are_parts(boxes: NDArray, scores: NDArray, large: Found) -> NDArray:
    """Close up, one leaf of a large shoot passes for a shoot, though a less likely one."""
    own, other = box_sizes_wh(boxes).prod(axis=1)[:, None], box_sizes_wh(large[0]).prod(axis=1)
    is_inside = shares_inside(boxes, large[0]) > PART_SHARE
    return (is_inside & (2 * own < other) & (scores[:, None] < large[1])).any(axis=1)


def _rows(found: Found, rows: NDArray) -> Found:
    return found[0][rows], found[1][rows], found[2][rows]
