"""Depth as a stereo camera measures it: with holes, shadows and bleeding edges."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

NEAREST = 0.07
BLOCK = 5


def match_depth(left: NDArray, right: NDArray, focal_length: float, baseline: float) -> NDArray:
    """Metres for each pixel of `left`, or 0. The images are rectified RGB."""
    widest = min(focal_length * baseline / NEAREST, left.shape[1] / 2)
    disparities = 16 * math.ceil(widest / 16)
    matcher = cv2.StereoSGBM.create(
        numDisparities=disparities,
        blockSize=BLOCK,
        P1=8 * 3 * BLOCK**2,
        P2=32 * 3 * BLOCK**2,
        disp12MaxDiff=1,
        uniquenessRatio=10,
        speckleWindowSize=80,
        speckleRange=2,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    # The matcher skips a band as wide as its search; a camera loses only what one eye cannot see.
    padded = (np.pad(image, ((0, 0), (disparities, 0), (0, 0))) for image in (left, right))
    disparity = matcher.compute(*padded)[:, disparities:].astype(np.float32) / 16
    seen_by_both = (disparity >= 1) & (disparity <= np.arange(left.shape[1]))
    return np.where(seen_by_both, focal_length * baseline / np.maximum(disparity, 1), 0)
