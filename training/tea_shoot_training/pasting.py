"""Pastes outlined shoots into other pictures, so that few labels meet many backgrounds."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.detection.boxes import shares_inside
from tea_shoot_training.outlines import fill, warp_matrix

MAX_COVERED_SHARE = 0.25
PLACES_TRIED = 6


def is_whole_outline(outline: NDArray) -> bool:
    """A polygon, in shares of its photo, that the photo's edge does not cut."""
    return len(outline) > 2 and bool(np.abs(outline - 0.5).max() < 0.495)


def paste_shoot(
    view: NDArray,
    boxes: NDArray,
    donor: NDArray,
    outline: NDArray,
    linear: NDArray,
    rng: np.random.Generator,
) -> NDArray | None:
    """Draw the donor's `outline`, warped by `linear`, where it hides little of `boxes`.

    Returns the polygon in the view's pixels, or None if there is no such place.
    """
    polygon = outline @ linear.T
    low, size_wh = polygon.min(axis=0) - 1, np.ceil(np.ptp(polygon, axis=0)).astype(int) + 2
    room = view.shape[1::-1] - size_wh
    if room.min() < 1:
        return None
    for corner in rng.integers(room, size=(PLACES_TRIED, 2)):
        place = np.hstack([corner, corner + size_wh])[None]
        covered = np.maximum(shares_inside(boxes, place), shares_inside(place, boxes).T)
        if np.all(covered <= MAX_COVERED_SHARE):
            break
    else:
        return None
    (x, y), (width, height) = corner, size_wh
    shoot = cv2.warpAffine(donor, warp_matrix(linear, -low), (width, height))
    # Take on the view's light, or its colour alone would give the shoot away.
    gain = (view[::8, ::8].mean(axis=(0, 1)) + 8) / (donor[::32, ::32].mean(axis=(0, 1)) + 8)
    shoot = cv2.transform(shoot, np.diag(gain.clip(0.5, 1.5) ** 0.7))
    cover = np.zeros((height, width), np.float32)
    fill(cover, polygon - low, 1)
    cover = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.4, 0.9))
    patch = view[y : y + height, x : x + width]
    patch[:] = cv2.blendLinear(shoot, patch, cover, 1 - cover)
    return polygon - low + corner
