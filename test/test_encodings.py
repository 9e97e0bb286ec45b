import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tea_shoot_detector import TeaShootError
from tea_shoot_detector.camera.encodings import decode_color, decode_depth

RGB = np.full((6, 8, 3), (200, 120, 40), np.uint8)
NOISY_JPEG = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 256, (99, 99, 3), "u1"))[
    1
].tobytes()
MILLIMETRES = np.array([[0, 250, 1000], [301, 65, 4000]], np.uint16)


def image(pixels, encoding, padding=0, **overrides):
    rows = np.pad(
        np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding))
    )
    fields = {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "step": rows.shape[1],
        "is_bigendian": pixels.dtype.byteorder == ">",
        "data": rows.tobytes(),
    }
    return SimpleNamespace(encoding=encoding, **(fields | overrides))


def compressed(form, pixels, header=b""):
    return SimpleNamespace(format=form, data=header + cv2.imencode(".png", pixels)[1].tobytes())


def mosaic(pattern):
    tile = np.reshape([RGB[0, 0, "rgb".index(letter)] for letter in pattern], (2, 2))
    return np.tile(tile, (3, 4))


def yuv(order):
    levels = {"y": 132, "u": 81, "v": 169}  # BT.601 of RGB's colour
    return np.tile(
        np.array([levels[letter] for letter in order], np.uint8).reshape(2, 2), (6, 4, 1)
    )


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", RGB),
        ("bgr8", RGB[..., ::-1]),
        ("rgba8", np.dstack([RGB, RGB[..., 0]])),
        ("bgra8", np.dstack([RGB[..., ::-1], RGB[..., 0]])),
        ("rgb16", (RGB.astype(np.uint16) * 256).astype(">u2")),
        ("yuv422", yuv("uyvy")),
        ("yuv422_yuy2", yuv("yuyv")),
        *((f"bayer_{order}8", mosaic(order)) for order in ("rggb", "bggr", "gbrg", "grbg")),
    ],
)
def test_every_colour_encoding_gives_the_same_pixels(encoding, pixels, padding):
    assert decode_color(image(pixels, encoding, padding)) == pytest.approx(RGB.astype(int), abs=1)


def test_a_compressed_payload_is_bgr_whatever_its_format_says():
    assert np.array_equal(decode_color(compressed("rgb8; png compressed", RGB[..., ::-1])), RGB)


def inverse_depth():
    levels = np.where(MILLIMETRES > 0, 1e6 / np.maximum(MILLIMETRES, 1) + 5, 0).round()
    header = struct.pack("<iff", 0, 1000.0, 5.0)
    return compressed("32FC1; compressedDepth png", levels.astype(np.uint16), header)


@pytest.mark.parametrize(
    "message",
    [
        image(MILLIMETRES, "16UC1"),
        image(MILLIMETRES.astype(">u2"), "mono16", padding=3),
        image(MILLIMETRES.astype(np.float32) / 1000, "32FC1"),
        image((MILLIMETRES / 1000).astype(">f4"), "32FC1", padding=4),
        compressed("16UC1; compressedDepth png", MILLIMETRES, bytes(12)),
        inverse_depth(),
    ],
)
def test_depth_units_follow_the_encoding(message):
    assert decode_depth(message, 0.001) == pytest.approx(MILLIMETRES / 1000, abs=1e-4)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (image(RGB, "rgb8", data=bytes(20)), "cut short"),
        (image(RGB, "rgb8", width=0), "empty"),
        (image(RGB, "rgb8", width=10000, height=10000), "64 megapixels"),
        (image(RGB, "nv99"), "'nv99' is not known"),
        (SimpleNamespace(format="jpeg", data=NOISY_JPEG[:2000]), "truncated"),
        (SimpleNamespace(format="jpeg", data=b"not a picture"), "known image format"),
    ],
)
def test_a_bad_colour_image_names_its_fault(message, cause):
    with pytest.raises(TeaShootError, match=cause):
        decode_color(message)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (image(RGB[..., 0], "mono8"), "raw depth topic"),
        (compressed("16UC1; jpeg compressed", RGB[..., 0]), "compressedDepth topic"),
        (compressed("16UC1; compressedDepth rvl", MILLIMETRES, bytes(12)), "RVL"),
    ],
)
def test_unusable_depth_names_the_remedy(message, cause):
    with pytest.raises(TeaShootError, match=cause):
        decode_depth(message, 0.001)
