"""A data set at a glance: statistics and a contact sheet."""

from collections import Counter
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.letterbox import letterbox
from tea_shoot_detector.drawing import AXIS, BOX_ONLY, CUT, PICKABLE, draw_boxes
from tea_shoot_detector.evaluation.labels import LabelledPhoto, label_boxes
from tea_shoot_training.anchors import box_sizes_at

INPUT_SIZE, SMALLEST_FOUND = 640, 12
CELL, COLUMNS, MAX_CELLS = 384, 5, 30
CLASS_COLOURS = (PICKABLE, BOX_ONLY, CUT, AXIS, (200, 100, 255), (255, 255, 0))


def statistics(splits: Mapping[str, list[LabelledPhoto]], classes: list[str]) -> Iterator[str]:
    for split, photos in splits.items():
        labels = [label for photo in photos for label in photo.labels]
        counts = Counter(label.class_id for label in labels)
        yield (
            f"{split}: {len(photos)} pictures ({sum(not p.labels for p in photos)} empty), "
            f"{len(labels)} shoots ({sum(label.difficult for label in labels)} difficult); "
            + ", ".join(f"{name}: {counts[index]}" for index, name in enumerate(classes))
        )
    labelled = [photo for photos in splits.values() for photo in photos if photo.labels]
    if labelled:
        sides = box_sizes_at(labelled, INPUT_SIZE).max(axis=1)
        low, median, high = np.percentile(sides, (5, 50, 95))
        yield (
            f"At an input of {INPUT_SIZE} pixels, the median shoot is {median:.0f} long, and "
            f"90% are {low:.0f} to {high:.0f}; {np.mean(sides < SMALLEST_FOUND):.0%} are under "
            f"{SMALLEST_FOUND}, too small to find"
        )


def contact_sheet(photos: list[LabelledPhoto]) -> NDArray:
    """Photos from all through the list, with a colour for each class."""
    count = min(len(photos), MAX_CELLS)
    columns = min(count, COLUMNS)
    sheet = np.zeros((-(-count // columns) * CELL, columns * CELL, 3), np.uint8)
    for number, index in enumerate(np.linspace(0, len(photos) - 1, count).astype(int)):
        rgb = read_photo(photos[index].path)
        cell, to_original = letterbox(rgb, CELL - 4)
        size_wh = tuple(rgb.shape[1::-1] / to_original)
        for label in photos[index].labels:
            colour = CLASS_COLOURS[label.class_id % len(CLASS_COLOURS)]
            draw_boxes(cell, label_boxes([label], size_wh), colour)
            for point in label.keypoints[np.isfinite(label.keypoints[:, 0])] * size_wh:
                cv2.circle(cell, point.astype(int).tolist(), 2, colour, cv2.FILLED)
        top, left = (CELL * place for place in divmod(number, columns))
        sheet[top : top + cell.shape[0], left : left + cell.shape[1]] = cell
    return sheet
