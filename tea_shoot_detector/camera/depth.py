"""Depth units and validity (REP 118). Inside the pipeline, depth is metres and 0 is unknown."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.photos import check_size, open_upright
from tea_shoot_detector.errors import InputError

MAX_DEPTH = 65.0


def to_metres(depth: NDArray, metres_per_unit: float = 0.001) -> NDArray:
    """Floats are metres already. Whole numbers are millimetres, unless told otherwise."""
    depth = depth[..., 0] if depth.shape[2:] == (1,) else depth
    if depth.ndim != 2 or depth.dtype.itemsize == 1:
        raise InputError(
            f"depth must have one channel of 16 or 32 bits, not {depth.shape} {depth.dtype}: "
            "use the raw depth, not a picture of it"
        )
    if depth.dtype.kind == "f":
        sample = depth[::16, ::16]
        sample = sample[np.isfinite(sample) & (sample > 0)]
        if len(sample) and sample.min() > MAX_DEPTH:
            raise InputError(f"float depth must be in metres, but starts at {sample.min():g}")
        return depth.astype(np.float32, copy=False)
    return np.multiply(depth, metres_per_unit, dtype=np.float32)


def zero_where_unknown(depth_m: NDArray) -> NDArray:
    """Float depth marks its holes with NaN and infinities. Call this on the values in use."""
    return np.where((depth_m > 0) & (depth_m < MAX_DEPTH), depth_m, 0)


def to_millimetres(depth_m: NDArray) -> NDArray:
    return np.rint(zero_where_unknown(depth_m) * 1000).astype(np.uint16)


def check_aligned(rgb: NDArray, depth_m: NDArray, camera: Camera) -> None:
    """Depth may be coarser or finer than the colour image, but must show the same view."""
    (height, width), (rows, columns) = rgb.shape[:2], depth_m.shape
    check_size(columns, rows, "the depth image")
    if camera.size_wh != (width, height):
        raise InputError(
            f"the camera is calibrated for {camera.width}x{camera.height}, "
            f"but the image is {width}x{height}"
        )
    if abs(columns * height / width - rows) > max(0.01 * rows, 1 + height / width):
        raise InputError(
            f"depth is {columns}x{rows} and colour is {width}x{height}: "
            "with other proportions they cannot be aligned"
        )


def read_depth(path: Path, metres_per_unit: float = 0.001) -> NDArray:
    pixels = np.asarray(open_upright(path))
    try:
        return to_metres(pixels, metres_per_unit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
