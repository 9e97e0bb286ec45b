"""Moves depth from its own camera's view into the colour camera's."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import zero_where_unknown
from tea_shoot_detector.camera.intrinsics import Camera

# A grid slightly coarser than the depth's own leaves no cracks between its points.
COARSENING = 0.9
LENS_MARGIN = 1.25


@functools.lru_cache(4)
def _rays(camera: Camera) -> NDArray:
    return camera.pixel_rays()


def register_depth(
    depth_m: NDArray, depth_camera: Camera, color_camera: Camera, depth_to_color: NDArray
) -> NDArray:
    """Depth aligned with the colour image, at about the depth's own resolution."""
    scale = min(COARSENING * depth_camera.fx / color_camera.fx, 1.0)
    width, height = (max(round(side * scale), 1) for side in color_camera.size_wh)
    depth_m = zero_where_unknown(depth_m)
    moved = cv2.transform(_rays(depth_camera) * depth_m[..., None], depth_to_color[:3])
    is_usable = (depth_m > 0) & (moved[..., 2] > 0.001)
    if not color_camera.is_pinhole:
        # Outside the picture a lens polynomial folds back, and would drop points inside it.
        reach = LENS_MARGIN * np.abs(
            color_camera.rays(np.array([(0.0, 0.0), color_camera.size_wh]))
        ).max(axis=0)
        for axis in (0, 1):
            is_usable &= np.abs(moved[..., axis]) < reach[axis] * moved[..., 2]
    points = moved.reshape(-1, 3).compress(is_usable.ravel(), axis=0)
    x, y = np.rint(color_camera.resized((width, height)).project(points)).T
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    cells, depths = y[inside].astype(np.intp) * width + x[inside].astype(np.intp), points[inside, 2]
    registered = np.zeros(height * width, np.float32)
    # The nearest point must win each cell. np.minimum.at is slow in Humble's NumPy.
    while len(cells):
        registered[cells] = depths
        nearer = depths < registered[cells]
        cells, depths = cells[nearer][::-1], depths[nearer][::-1]
    return registered.reshape(height, width)
