"""Files of drawings, marked so that a later run replaces them but never a user's own photos."""

import os
from collections.abc import Iterable
from pathlib import Path

from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import encode_image
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.files import write_atomically

# It ends the file. To MP4 it is a `free` box, and JPEG and PNG readers stop before it.
MARK = b"\0\0\0\x1afreetea_shoot_detector"


def write_drawing(path: Path, rgb: NDArray) -> None:
    write_atomically(path, encode_image(rgb, path.suffix) + MARK)


def mark_as_drawing(path: Path) -> None:
    with path.open("ab") as file:
        file.write(MARK)


def is_drawing(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-min(len(MARK), path.stat().st_size), os.SEEK_END)
        return file.read() == MARK


def refuse_replacing_originals(drawings: Iterable[Path]) -> None:
    for path in drawings:
        if path.exists() and not is_drawing(path):
            raise InputError(f"{path} exists, and is not an earlier drawing: choose another place")
