"""LabelMe: one JSON file for each photo."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.evaluation.formats.collecting import Dataset, PhotoFinder, faults_at
from tea_shoot_detector.evaluation.labels import (
    KEYPOINTS,
    Label,
    LabelledPhoto,
    checked_outline,
    label_boxes,
    labelled_size,
)

# A cut point lies just below its shoot's box.
POINT_REACH = 0.25


def add_file(
    dataset: Dataset, split: str, path: Path, content: dict[str, Any], finder: PhotoFinder
) -> None:
    photo = finder.find(path.name if finder.has(path) else content["imagePath"], path)
    sides = (float(content.get(key) or 0) for key in ("imageWidth", "imageHeight"))
    size_wh = labelled_size(photo, *sides)
    labels, groups, points = [], [], []
    for number, shape in enumerate(content["shapes"], 1):
        with faults_at(f"{path}, shape {number}"):
            name = str(shape["label"]).strip()
            if shape.get("shape_type") != "point":
                outline = checked_outline(_corners(shape), size_wh)
                difficult = bool(
                    shape.get("difficult") or (shape.get("flags") or {}).get("difficult")
                )
                labels.append(Label(dataset.class_id(name), outline, difficult))
                groups.append(shape.get("group_id"))
            elif name.lower() in KEYPOINTS:
                points.append((number, KEYPOINTS.index(name.lower()), shape))
            else:
                raise ValueError(f"a point must be named {', '.join(KEYPOINTS)}, not '{name}'")
    boxes = label_boxes(labels, (1, 1))
    for number, slot, shape in points:
        with faults_at(f"{path}, shape {number}"):
            point = np.reshape(shape["points"], 2) / size_wh
            group = shape.get("group_id")
            owner = (
                _owner(point, boxes)
                if group is None or group not in groups
                else groups.index(group)
            )
            if np.isfinite(labels[owner].keypoints[slot]).all():
                raise ValueError(f"its shoot already has a point '{KEYPOINTS[slot]}'")
            labels[owner].keypoints[slot] = point
    dataset.splits[split].append(LabelledPhoto(photo, labels))


def _corners(shape: dict[str, Any]) -> NDArray:
    kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
    if kind in ("rectangle", "mask"):
        return np.array([points.min(axis=0), points.max(axis=0)])
    if kind == "circle":
        return points[0] + np.linalg.norm(points[1] - points[0]) * np.array([[-1], [1]])
    if kind in ("polygon", "rotation", "oriented_rectangle"):
        return points
    raise ValueError(f"a {kind} does not outline a shoot")


def _owner(point: NDArray, boxes: NDArray) -> int:
    """The one box that holds the point, or else the one that is near it."""
    outside = np.maximum(boxes[:, :2] - point, point - boxes[:, 2:]).max(axis=1)
    for reach in (0, POINT_REACH):
        owners = np.flatnonzero(outside <= reach * (boxes[:, 2:] - boxes[:, :2]).max(axis=1))
        if len(owners) == 1:
            return int(owners[0])
        if len(owners):
            break
    raise ValueError(f"the point is at {len(owners)} shoots: give it and its shoot one group id")
