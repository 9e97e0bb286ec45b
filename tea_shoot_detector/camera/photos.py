"""Reads and writes image files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.files import write_atomically

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
MAX_PIXELS = 64_000_000
ORIENTATION_TAG = 0x0112


def check_size(width: int, height: int, name: object = "the image") -> None:
    if width * height == 0:
        raise InputError(f"{name} is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise InputError(f"{name} is {width}x{height}, over the limit of 64 megapixels")


def check_rgb(rgb: NDArray) -> None:
    if not isinstance(rgb, np.ndarray):
        raise InputError(f"the image must be a NumPy array, not {type(rgb).__name__}")
    if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,):
        raise InputError(f"the image must be (H, W, 3) uint8 RGB, not {rgb.shape} {rgb.dtype}")
    check_size(rgb.shape[1], rgb.shape[0])


@contextmanager
def _opened(source: Path | BinaryIO, name: object) -> Iterator[Image.Image]:
    """Pillow tells the size before decoding, and refuses a cut-off file that OpenCV would pad."""
    try:
        with Image.open(source) as image:
            check_size(*image.size, name=name)
            yield image
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not in a known image format") from error
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from error


def decode_image(source: Path | BinaryIO, name: object) -> Image.Image:
    with _opened(source, name) as image:
        image.load()
        return image


def upright_size(path: Path) -> tuple[int, int]:
    """The width and height that `open_upright` would give, without decoding a JPEG."""
    with _opened(path, path) as image:
        sideways = image.getexif().get(ORIENTATION_TAG) in (5, 6, 7, 8)
        return (image.height, image.width) if sideways else image.size


def open_upright(path: Path) -> Image.Image:
    """Turned as its EXIF tag says: as viewers show it."""
    image = decode_image(path, path)
    return image if image.getexif().get(ORIENTATION_TAG, 1) == 1 else ImageOps.exif_transpose(image)


def to_rgb(image: Image.Image) -> NDArray:
    """(H, W, 3) uint8."""
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_photo(path: Path) -> NDArray:
    return to_rgb(open_upright(path))


def encode_image(image: NDArray, suffix: str, quality: int = 95) -> bytes:
    """RGB, or one channel, in the format that the suffix names."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] * (suffix == ".jpg")
    return cv2.imencode(suffix, image, options)[1].tobytes()


def write_image(path: Path, image: NDArray) -> None:
    write_atomically(path, encode_image(image, path.suffix))
