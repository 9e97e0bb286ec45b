"""Labelled photos, and the YOLO formats that they come in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import list_photos
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.files import read_text, read_yaml

# Exports often put a corner slightly past the edge; far past it means pixels, not shares.
EDGE_TOLERANCE = 0.1
SPLIT_KEYS = {"train": "train", "valid": "val", "val": "val", "test": "test"}


@dataclass(frozen=True)
class Labels:
    """One photo's shoots. Coordinates are shares of the upright photo's width and height."""

    class_ids: NDArray  # (N,)
    outlines: list[NDArray]  # (K, 2) polygons; two corners where only the box is known

    def boxes(self, size_wh: tuple[int, int]) -> NDArray:
        """(N, 4) in pixels."""
        corners = [[*outline.min(axis=0), *outline.max(axis=0)] for outline in self.outlines]
        return np.reshape(corners, (-1, 4)) * (size_wh * 2)


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    labels: Labels


def read_yolo_labels(path: Path) -> Labels:
    """Boxes or polygons. As in YOLO, a photo without a label file has no shoots."""
    class_ids, outlines = [], []
    lines = read_text(path).splitlines() if path.exists() else []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                class_id, outline = _parse_line(line)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
            class_ids.append(class_id)
            outlines.append(outline)
    return Labels(np.array(class_ids, int), outlines)


def _parse_line(line: str) -> tuple[int, NDArray]:
    class_id, *values = (float(word) for word in line.split())
    if not class_id.is_integer() or not 0 <= class_id < 10000:
        raise ValueError(f"the class must be a whole number from 0 to 9999, not {class_id:g}")
    if len(values) in (4, 5):  # a fifth value is a detector's score
        centre, size = np.array(values[:2]), np.array(values[2:4])
        outline = np.array([centre - size / 2, centre + size / 2])
    elif len(values) >= 6 and len(values) % 2 == 0:
        outline = np.reshape(values, (-1, 2))
        size = np.ptp(outline, axis=0)
    else:
        raise ValueError(f"expected a class and a box or polygon, found {len(values) + 1} values")
    if not np.all(np.abs(outline - 0.5) <= 0.5 + EDGE_TOLERANCE):
        raise ValueError("coordinates must be shares of the image's size, from 0 to 1")
    if size.min() <= 0:
        raise ValueError("the box has no area")
    return int(class_id), outline.clip(0, 1)


def read_split(data: Path, split: str) -> tuple[list[LabelledPhoto], list[str]]:
    """A split of a YOLO data set, given as its folder or data.yaml, and the class names."""
    description = data / "data.yaml" if data.is_dir() else data
    content = read_yaml(description)
    names = content.get("names")
    classes = [str(name) for name in (names.values() if isinstance(names, dict) else names or [])]
    entry = content.get(SPLIT_KEYS.get(split, split))
    if not classes or not isinstance(entry, str):
        raise InputError(f"{description} must list `names` and a folder for the split '{split}'")
    # Roboflow writes `../train/images` for a folder that lies beside data.yaml.
    relative = entry.replace("\\", "/").removeprefix("../")
    folder = description.parent / str(content.get("path") or "") / relative
    paths = list_photos(folder) if folder.is_dir() else []
    if not paths:
        raise InputError(f"{description} puts '{split}' in {folder}, which holds no photos")
    label_folder = _label_folder(folder)
    photos = []
    for path in paths:
        label_file = label_folder / f"{path.stem}.txt"
        labels = read_yolo_labels(label_file)
        if labels.class_ids.max(initial=0) >= len(classes):
            raise InputError(
                f"{label_file} uses class {labels.class_ids.max()}, "
                f"but {description} names only {len(classes)}"
            )
        photos.append(LabelledPhoto(path, labels))
    return photos, classes


def _label_folder(images: Path) -> Path:
    """`SPLIT/labels` for `SPLIT/images`, and `labels/SPLIT` for `images/SPLIT`."""
    for folder in (images.parent / "labels", images.parent.parent / "labels" / images.name):
        if folder.is_dir():
            return folder
    raise InputError(f"there is no `labels` folder for {images}")
