"""Fits an image to the network, keeping its shape."""

import cv2
import numpy as np
from numpy.typing import NDArray

LARGEST_STRIDE = 32
PADDING_GREY = 114


def shrink_or_grow(image: NDArray, size_wh: tuple[int, int]) -> NDArray:
    """Resize without aliasing, which would break thin stems into dots."""
    # OpenCV averages exact halves many times faster than other ratios.
    while image.shape[1] >= 2 * size_wh[0] and image.shape[0] >= 2 * size_wh[1]:
        half_wh = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half_wh, interpolation=cv2.INTER_LINEAR)
    if image.shape[1::-1] == size_wh:
        return image
    return cv2.resize(image, size_wh, interpolation=cv2.INTER_LINEAR)


def scaled(image: NDArray, scale: float) -> NDArray:
    height, width = image.shape[:2]
    return shrink_or_grow(image, (max(round(width * scale), 1), max(round(height * scale), 1)))


def letterbox(rgb: NDArray, long_side: int) -> tuple[NDArray, NDArray]:
    """Scale to `long_side`, and pad right and below only as far as the stride demands.

    Returns the padded image, and the (x, y) factors that take its pixels back to the original's.
    """
    height, width = rgb.shape[:2]
    resized = scaled(rgb, long_side / max(width, height))
    size_wh = resized.shape[1::-1]
    right, below = (-side % LARGEST_STRIDE for side in size_wh)
    padded = cv2.copyMakeBorder(
        resized, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(PADDING_GREY,) * 3
    )
    return padded, np.array([width / size_wh[0], height / size_wh[1]], np.float32)
