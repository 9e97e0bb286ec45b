"""Decodes ROS image messages. It reads only their fields, so it needs no ROS."""

import io
import re
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import to_metres
from tea_shoot_detector.camera.photos import check_size, decode_image, to_rgb
from tea_shoot_detector.errors import InputError

# Channels, and the conversion to RGB. OpenCV names a Bayer pattern by its second row.
COLOR_ENCODINGS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
COMPRESSED_DEPTH_HEADER = struct.Struct("<iff")


def decode_color(message: Any) -> NDArray:
    """An Image or CompressedImage as (H, W, 3) uint8 RGB."""
    if hasattr(message, "format"):
        return to_rgb(decode_image(io.BytesIO(message.data), "the compressed image"))
    layout = re.sub(r"(8|16)$", "", message.encoding)
    if layout not in COLOR_ENCODINGS:
        raise InputError(f"colour encoding '{message.encoding}' is not known: use rgb8 or bgr8")
    channels, conversion = COLOR_ENCODINGS[layout]
    if message.encoding.endswith("16"):
        pixels = (_pixels(message, "u2", channels) >> 8).astype(np.uint8)
    else:
        pixels = _pixels(message, "u1", channels)
    if message.width * message.height == 1:  # OpenCV 4.5 cannot convert it
        raise InputError("the image is a single pixel")
    if channels == 2 and message.width % 2:
        raise InputError(f"a {message.encoding} image cannot have the odd width {message.width}")
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_depth(message: Any, metres_per_unit: float) -> NDArray:
    """An Image, or a CompressedImage from `compressedDepth`, as (H, W) metres."""
    if hasattr(message, "format"):
        return _decompress_depth(message, metres_per_unit)
    if message.encoding not in DEPTH_ENCODINGS:
        raise InputError(
            f"depth has the encoding '{message.encoding}', not 16UC1, mono16 or 32FC1: "
            "use the driver's raw depth topic, or its compressedDepth"
        )
    return to_metres(
        _pixels(message, DEPTH_ENCODINGS[message.encoding], 1)[..., 0], metres_per_unit
    )


def _pixels(message: Any, kind: str, channels: int) -> NDArray:
    """A view of the message's own bytes, unless its rows are padded."""
    width, height, step = message.width, message.height, message.step
    check_size(width, height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    pixel = channels * dtype.itemsize
    if step < width * pixel or len(message.data) < step * (height - 1) + width * pixel:
        raise InputError(
            f"the image is cut short: {width}x{height} {message.encoding} with step {step} "
            f"does not fit its {len(message.data)} bytes"
        )
    strides = (step, pixel, dtype.itemsize)
    pixels: NDArray = np.ndarray((height, width, channels), dtype, message.data, strides=strides)
    return pixels if step == width * pixel else pixels.copy()  # OpenCV 4.5 trips on some steps


def _decompress_depth(message: Any, metres_per_unit: float) -> NDArray:
    if "rvl" in message.format:
        raise InputError("depth is compressed with RVL: set the transport's format to png")
    has_header = "compressedDepth" in message.format
    payload = memoryview(message.data)[COMPRESSED_DEPTH_HEADER.size * has_header :]
    levels = np.asarray(decode_image(io.BytesIO(payload), "the compressed depth"))
    if levels.dtype == np.uint8:
        raise InputError("depth arrived as 8 bits: use the compressedDepth topic, not compressed")
    if not (has_header and message.format.startswith("32FC1")):
        return to_metres(levels, metres_per_unit)
    _, scale, offset = COMPRESSED_DEPTH_HEADER.unpack_from(message.data)
    return np.where(levels > 0, scale / np.maximum(levels - np.float32(offset), 1e-9), 0).astype(
        np.float32
    )
