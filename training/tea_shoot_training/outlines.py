"""Geometry of shoots' outlines, as (K, 2) polygons in pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

MIN_VISIBLE_SHARE = 0.2
MIN_SIDE_PIXELS = 3
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SUBPIXEL_BITS = 4


def as_polygon(outline: NDArray) -> NDArray:
    """A bare box becomes its inner ellipse: its corners would swell the box when turned."""
    if len(outline) > 2:
        return outline
    return outline.mean(axis=0) + _CIRCLE * (outline[1] - outline[0]) / 2


def visible_box(polygon: NDArray, size_wh: tuple[int, int]) -> NDArray | None:
    """The box of the part of `polygon` that is in view, unless too little is."""
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    width, height = size_wh
    if high[0] <= 0 or high[1] <= 0 or low[0] >= width or low[1] >= height:
        return None
    if low.min() < 0 or high[0] > width or high[1] > height:
        hull = cv2.convexHull(polygon.astype(np.float32))
        window = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        area, inside = cv2.intersectConvexConvex(hull, window)
        if inside is None or area < MIN_VISIBLE_SHARE * cv2.contourArea(hull):
            return None
        low, high = inside.reshape(-1, 2).min(axis=0), inside.reshape(-1, 2).max(axis=0)
    return np.concatenate([low, high]) if (high - low).min() >= MIN_SIDE_PIXELS else None


def fill(mask: NDArray, polygon: NDArray, value: float) -> None:
    corners = np.rint((polygon - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(mask, [corners], (value,), shift=_SUBPIXEL_BITS)


def warp_matrix(linear: NDArray, shift: NDArray) -> NDArray:
    """For cv2.warpAffine, which counts from a pixel's centre where labels count from its corner."""
    return np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
