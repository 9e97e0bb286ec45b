"""YOLO's text files of boxes, polygons or poses, with or without a data.yaml."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import PHOTO_SUFFIXES
from tea_shoot_detector.detection.boxes import box_centres, box_sizes_wh
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.formats.collecting import (
    SPLIT_NAMES,
    Dataset,
    PhotoFinder,
    faults_at,
    files_under,
    split_of,
)
from tea_shoot_detector.evaluation.labels import (
    KEYPOINTS,
    Label,
    LabelledPhoto,
    checked_outline,
    no_keypoints,
)
from tea_shoot_detector.files import read_text, read_yaml, write_atomically

CLASS_LISTS = ("classes.txt", "obj.names")


def read_labels(
    path: Path, pose_shape: Sequence[int] = (), class_count: int = 10000
) -> list[Label]:
    """As in YOLO, a photo without a label file has no shoots."""
    labels = []
    for number, line in enumerate(read_text(path).splitlines() if path.exists() else [], 1):
        if line.strip():
            with faults_at(f"{path}, line {number}"):
                class_id, *values = (float(word) for word in line.split())
                if not class_id.is_integer() or not 0 <= class_id < class_count:
                    raise ValueError(f"the class must be 0 to {class_count - 1}, not {class_id:g}")
                labels.append(_label(int(class_id), np.array(values), pose_shape))
    return labels


def _label(class_id: int, values: NDArray, pose_shape: Sequence[int]) -> Label:
    flags = values[6::3]
    # No polygon has a coordinate of 2, or an odd count of them.
    flagged = len(values) % 3 == 1 and len(flags) and np.isin(flags, (0, 1, 2)).all()
    if not pose_shape and flagged and (2 in flags or len(values) % 2):
        pose_shape = (len(flags), 3)
    if not pose_shape and len(values) >= 6 and len(values) % 2 == 0:
        return Label(class_id, checked_outline(values))
    # One value more is a detector's score.
    if len(values) - (np.prod(pose_shape) if pose_shape else 0) not in (4, 5):
        wanted = f"a box and {pose_shape[0]} keypoints" if pose_shape else "a box or polygon"
        raise ValueError(f"expected a class and {wanted}, found {len(values) + 1} values")
    centre, size, keypoints = values[:2], values[2:4], no_keypoints()
    if size.min() <= 0:
        raise ValueError("the box has no area")
    if pose_shape:
        points = values[4 : 4 + np.prod(pose_shape)].reshape(pose_shape)[: len(KEYPOINTS)]
        marked = np.flatnonzero(points[:, :2].any(axis=1) & (points[:, 2:] > 0).all(axis=1))
        keypoints[marked] = points[marked, :2]
    return Label(
        class_id, checked_outline([centre - size / 2, centre + size / 2]), False, keypoints
    )


def read_described(description: Path) -> Dataset:
    content = read_yaml(description)
    with faults_at(description):
        dataset = Dataset("YOLO", _class_names(content["names"]))
        pose_shape = [int(count) for count in content.get("kpt_shape", ())]
    for key, split in SPLIT_NAMES.items():
        entries = content.get(key) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            paths = _listed_photos(description, str(content.get("path") or ""), str(entry))
            if not paths:
                dataset.notes.append(f"{description} names {entry}, which holds no photos")
            label_files = [_label_file(path) for path in paths]
            if paths and not any(path.exists() for path in label_files):
                dataset.faults.append(f"{entry} has no label files, such as {label_files[0]}")
                continue
            _report_strays(dataset, _unclaimed(paths), [f for f in label_files if not f.exists()])
            for path, label_file in zip(paths, label_files, strict=True):
                with dataset.noting_faults(label_file):
                    labels = read_labels(label_file, pose_shape, len(dataset.classes))
                    dataset.splits[split].append(LabelledPhoto(path, labels))
    return dataset


def _unclaimed(photos: list[Path]) -> list[Path]:
    """The files among the labels of `photos` that belong to no photo, in this split or another."""
    folders = {photo.parent: photo for photo in photos}
    unclaimed: list[Path] = []
    for folder, example in folders.items():
        stems = {path.stem for path in folder.glob("*") if path.suffix.lower() in PHOTO_SUFFIXES}
        texts = _label_file(example).parent.glob("*.[tT][xX][tT]")
        unclaimed += (path for path in texts if path.stem not in stems or path.suffix != ".txt")
    return sorted(unclaimed)


def _report_strays(dataset: Dataset, texts: list[Path], unlabelled: list[Path]) -> None:
    """A misnamed label file would pass its photo off as one without shoots."""
    for path in filter(_holds_labels, texts):
        if unlabelled:
            dataset.faults.append(
                f"{path} matches no photo, while the photo {unlabelled[0].stem} has no label file: "
                "rename or remove it"
            )
        else:
            dataset.notes.append(f"{path} matches no photo, and is left out")


def _holds_labels(path: Path) -> bool:
    try:
        return not path.name.startswith(".") and bool(read_labels(path))
    except InputError:
        return False


def _class_names(names: Any) -> list[str]:
    if isinstance(names, dict):
        by_number = {int(number): name for number, name in names.items()}
        names = [by_number.get(number, number) for number in range(min(max(by_number), 9999) + 1)]
    if not isinstance(names, list) or not names:
        raise ValueError("`names` must list the classes")
    return [str(name) for name in names]


def _listed_photos(description: Path, base: str, entry: str) -> list[Path]:
    """`entry` is a folder, or a text file of paths."""
    base, entry, here = base.replace("\\", "/"), entry.replace("\\", "/"), description.parent
    # Roboflow writes `../train/images` for a folder beside data.yaml, and `path` is often stale.
    places = (here / entry.removeprefix("../"), here / base / entry)
    place = next((path for path in places[:: -1 if base else 1] if path.exists()), places[0])
    if place.is_file():
        lines = read_text(place).replace("\\", "/").splitlines()
        return [place.parent / line.strip() for line in lines if line.strip()]
    return [path for path in files_under(place) if path.suffix.lower() in PHOTO_SUFFIXES]


def _label_file(photo: Path) -> Path:
    """Under `labels` in place of the last `images` folder, or else beside the photo."""
    for folder in photo.parents:
        if folder.name.lower() == "images":
            for name in ("labels", "Labels", "LABELS"):
                if folder.with_name(name).is_dir():
                    return folder.with_name(name) / photo.relative_to(folder).with_suffix(".txt")
    return photo.with_suffix(".txt")


def listed_classes(files: list[Path]) -> list[str]:
    lists = [path for path in files if path.name.lower() in CLASS_LISTS]
    return [line.strip() for line in read_text(lists[0]).strip().splitlines()] if lists else []


def read_bare(root: Path, files: list[Path], finder: PhotoFinder) -> Dataset:
    """Label files with no data.yaml, as labelImg and CVAT save them."""
    names = listed_classes(files)
    dataset = Dataset("YOLO", names)
    labelled: dict[Path, list[Label] | None] = {}  # None: faulty, which is not the same as empty
    for path in files:
        if path.suffix.lower() == ".txt" and finder.has(path):
            with dataset.noting_faults(path):
                photo = finder.find(path.name, path)
                labelled[photo] = None
                labelled[photo] = read_labels(path, (), len(names) or 10000)
    if not labelled:
        raise InputError(
            f"{root} holds no Pascal VOC, COCO, LabelMe or YOLO labels for its photos: "
            "name the folder that has both"
        )
    texts = [path for path in files if path.suffix.lower() == ".txt" and not finder.has(path)]
    _report_strays(dataset, texts, [photo for photo in finder.photos if photo not in labelled])
    for photo in finder.photos:
        if (labels := labelled.get(photo, [])) is not None:
            dataset.splits[split_of(photo.parent, root)].append(LabelledPhoto(photo, labels))
    used = [label.class_id for photo in dataset.photos for label in photo.labels]
    dataset.classes = names or [str(number) for number in range(max(used, default=0) + 1)]
    return dataset


def write_classes(folder: Path, classes: Sequence[str]) -> None:
    if not (path := folder / CLASS_LISTS[0]).exists():
        write_atomically(path, "".join(f"{name}\n" for name in classes).encode())
    elif (listed := listed_classes([path]))[: len(classes)] != list(classes):
        raise InputError(f"{path} lists {listed}, but the model's classes are {list(classes)}")


def write_labels(class_ids: NDArray, boxes: NDArray, size_wh: tuple[int, int]) -> bytes:
    shares = boxes / (size_wh * 2)
    rows = np.hstack([box_centres(shares), box_sizes_wh(shares)])
    return "".join(
        f"{kind} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n"
        for kind, (x, y, width, height) in zip(class_ids, rows, strict=True)
    ).encode()
