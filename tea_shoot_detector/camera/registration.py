"""Moves depth from its own camera's view into the colour camera's."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import MAX_DEPTH
from tea_shoot_detector.camera.intrinsics import Camera

# A grid slightly coarser than the depth's own leaves no cracks between its points.
COARSENING = 0.9
MAX_SLOPE = 2.5  # 68 degrees off the axis: a fisheye sees further, but no depth camera does
BLOCK = 16384  # points whose arithmetic stays in the processor's cache


def register_depth(
    depth_m: NDArray, depth_camera: Camera, color_camera: Camera, depth_to_color: NDArray
) -> NDArray:
    """Depth aligned with the colour image, at about the depth's own resolution."""
    scale = min(COARSENING * depth_camera.fx / color_camera.fx, 1.0)
    width, height = (max(round(side * scale), 1) for side in color_camera.size_wh)
    target = color_camera.resized((width, height))
    if target.is_pinhole:
        return _seen_from(target, depth_m, depth_camera, depth_to_color)
    # Bending every point through the lens would cost a hundred times more than one look-up.
    pinhole, places = _without_lens(target)
    straight = _seen_from(pinhole, depth_m, depth_camera, depth_to_color)
    return cv2.remap(straight, places, None, cv2.INTER_NEAREST)


@functools.lru_cache(2)
def _rays(camera: Camera) -> NDArray:
    """(3, pixels)."""
    return camera.pixel_rays().reshape(-1, 3).T.copy()


@functools.lru_cache(2)
def _without_lens(camera: Camera) -> tuple[Camera, NDArray]:
    """A pinhole that sees all that `camera` does, and where each pixel lies in its image."""
    slopes = np.nan_to_num(camera.pixel_rays()[..., :2], nan=np.inf).clip(-1e3, 1e3)
    focal, seen = np.array([camera.fx, camera.fy]), slopes.clip(-MAX_SLOPE, MAX_SLOPE)
    low, high = np.floor(seen.min(axis=(0, 1)) * focal), np.ceil(seen.max(axis=(0, 1)) * focal)
    pinhole = Camera(*(high - low + 1).astype(int).tolist(), *focal.tolist(), *(-low).tolist())
    return pinhole, (slopes * focal - low).astype(np.float32)


def _seen_from(pinhole: Camera, depth_m: NDArray, own: Camera, motion: NDArray) -> NDArray:
    width, height = pinhole.size_wh
    matrix = pinhole.matrix
    matrix[:2, 2] += 0.5  # so that truncating rounds
    projection = (matrix @ motion[:3]).astype(np.float32)
    rays, depths = _rays(own), depth_m.ravel()
    nearest = np.full(height * width, np.inf, np.float32)
    with np.errstate(all="ignore"):  # holes may be NaN or infinite
        for start in range(0, len(depths), BLOCK):
            block = depths[start : start + BLOCK]
            x, y, z = projection[:, :3] @ rays[:, start : start + BLOCK] * block + projection[:, 3:]
            x, y = x / z, y / z
            is_seen = (block > 0) & (block < MAX_DEPTH) & (z > 0.001)
            is_seen &= (x >= 0) & (x < width) & (y >= 0) & (y < height)
            cells = y.astype(np.int32) * width + x.astype(np.int32)
            _keep_nearest(nearest, cells[is_seen].astype(np.intp), z[is_seen])
    nearest[nearest == np.inf] = 0
    return nearest.reshape(height, width)


def _keep_nearest(nearest: NDArray, cells: NDArray, depths: NDArray) -> None:
    """As np.minimum.at, which is slow in Humble's NumPy."""
    while len(cells):
        nearest[cells] = np.minimum(nearest[cells], depths)
        overwritten = np.flatnonzero(depths < nearest[cells])[::-1]
        cells, depths = cells[overwritten], depths[overwritten]
