"""COCO: one JSON file for many photos."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from tea_shoot_detector.camera.photos import upright_size
from tea_shoot_detector.detection.boxes import box_ious, to_xywh
from tea_shoot_detector.evaluation.formats.collecting import (
    Dataset,
    PhotoFinder,
    faults_at,
)
from tea_shoot_detector.evaluation.labels import (
    KEYPOINTS,
    Label,
    LabelledPhoto,
    checked_outline,
    label_boxes,
    labelled_size,
    no_keypoints,
)


def add_file(
    dataset: Dataset, split: str, path: Path, content: dict[str, Any], finder: PhotoFinder
) -> None:
    by_image = defaultdict(list)
    for annotation in content["annotations"]:
        by_image[str(annotation["image_id"])].append(annotation)
    # Roboflow lists an unused parent of all the classes.
    parents = {category.get("supercategory") for category in content["categories"]}
    used = {str(annotation["category_id"]) for annotation in content["annotations"]}
    class_ids = {
        str(category["id"]): dataset.class_id(str(category["name"]))
        for category in content["categories"]
        if str(category["id"]) in used or category["name"] not in parents
    }
    point_names = {str(item["id"]): item.get("keypoints") or [] for item in content["categories"]}
    for image in content["images"]:
        annotations = by_image.pop(str(image["id"]), [])
        with dataset.noting_faults(f"{path}, image {image['id']}"):
            photo = finder.find(image["file_name"], path)
            size_wh = labelled_size(photo, *(float(image.get(k) or 0) for k in ("width", "height")))
            labels = []
            for annotation in annotations:
                with faults_at(f"{path}, annotation {annotation.get('id')}"):
                    labels.append(_label(annotation, class_ids, point_names, size_wh))
            dataset.splits[split].append(LabelledPhoto(photo, labels))
    dataset.faults += [f"{path} annotates image {key}, but does not list it" for key in by_image]


def _label(
    annotation: dict[str, Any],
    class_ids: dict[str, int],
    point_names: dict[str, list[str]],
    size_wh: tuple[float, float],
) -> Label:
    if (category := str(annotation["category_id"])) not in class_ids:
        raise ValueError(f"category {category} is not listed")
    x, y, width, height = map(float, annotation["bbox"])
    if min(width, height) <= 0:
        raise ValueError("the box has no area")
    outline = checked_outline([x, y, x + width, y + height], size_wh)
    parts = annotation.get("segmentation")
    if isinstance(parts, list) and len(parts) == 1 and len(parts[0]) >= 6:
        polygon = checked_outline(parts[0], size_wh)
        hull = np.hstack([polygon.min(axis=0), polygon.max(axis=0)])
        if box_ious(hull[None], outline.reshape(1, 4)) > 0.9:  # else the box was redrawn
            outline = polygon
    keypoints, names = no_keypoints(), [name.strip().lower() for name in point_names[category]]
    order = names if set(names) & set(KEYPOINTS) else KEYPOINTS
    points = np.reshape(annotation.get("keypoints") or [], (-1, 3))
    for name, point in zip(order, points, strict=False):
        if name in KEYPOINTS and point[2]:
            keypoints[KEYPOINTS.index(name)] = point[:2] / size_wh
    difficult = bool(annotation.get("iscrowd") or annotation.get("ignore"))
    return Label(class_ids[category], outline, difficult, keypoints)


def write_file(photos: list[LabelledPhoto], classes: list[str]) -> bytes:
    """The photos are named without their folder, so the file belongs beside them."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, photo in enumerate(photos, 1):
        width, height = size_wh = upright_size(photo.path)
        images.append(
            {"id": number, "file_name": photo.path.name, "width": width, "height": height}
        )
        boxes = to_xywh(label_boxes(photo.labels, size_wh)).round(3).tolist()
        for label, box in zip(photo.labels, boxes, strict=True):
            polygon = (label.outline * size_wh).round(3).ravel().tolist()
            flags = 2 * np.isfinite(label.keypoints[:, :1])
            points = np.hstack([np.nan_to_num(label.keypoints * size_wh).round(3), flags])
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": label.class_id + 1,
                    "bbox": box,
                    "area": box[2] * box[3],
                    "iscrowd": int(label.difficult),
                    "segmentation": [polygon] if len(label.outline) > 2 else [],
                    **({"keypoints": points.ravel().tolist()} if flags.any() else {}),
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, 1)]
    content = {"images": images, "annotations": annotations, "categories": categories}
    return json.dumps(content, ensure_ascii=False).encode()
