"""Reads a data set, whichever format it is in."""

from pathlib import Path

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.formats import coco, labelme, voc, yolo
from tea_shoot_detector.evaluation.formats.collecting import (
    SPLIT_NAMES,
    Dataset,
    PhotoFinder,
    files_under,
    split_of,
)
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.files import read_json, read_yaml

YAML_SUFFIXES = (".yaml", ".yml")


def read_dataset(data: Path) -> Dataset:
    """`data` is a folder, a YOLO data.yaml or a COCO file. Faults are listed, not raised."""
    dataset = _read_any_format(data)
    dataset.settle_repeated_photos()
    return dataset


def _read_any_format(data: Path) -> Dataset:
    if data.is_file() and data.suffix.lower() in YAML_SUFFIXES:
        return yolo.read_described(data)
    if data.is_file():
        if data.suffix.lower() != ".json":
            raise InputError(f"{data} is neither a folder, a data.yaml nor a COCO .json file")
        data = data.absolute()
        root = data.parent.parent if data.parent.name.lower() == "annotations" else data.parent
        return _read_json([data], root, PhotoFinder(root, files_under(root)))
    if not data.is_dir():
        raise InputError(f"there is no data set at {data}")
    for path in sorted(data.iterdir(), key=lambda path: (path.name != "data.yaml", path)):
        is_yaml = path.suffix.lower() in YAML_SUFFIXES and not path.name.startswith(".")
        if is_yaml and (path.name == "data.yaml" or "names" in read_yaml(path)):
            return yolo.read_described(path)
    files = files_under(data)
    finder = PhotoFinder(data, files)
    if not finder.photos:
        raise InputError(f"{data} holds no photos: name the folder that has photos and labels")
    if any(path.suffix.lower() == ".xml" for path in files):
        dataset = voc.read(data, files, finder)
    else:
        dataset = _read_json([p for p in files if p.suffix.lower() == ".json"], data, finder)
        if not dataset.photos and not dataset.faults:
            return yolo.read_bare(data, files, finder)
    if unlabelled := set(finder.photos) - {photo.path for photo in dataset.photos}:
        dataset.notes.append(
            f"{len(unlabelled)} photos have no sound label file and are left out, "
            f"such as {min(unlabelled)}"
        )
    return dataset


def _read_json(paths: list[Path], root: Path, finder: PhotoFinder) -> Dataset:
    dataset = Dataset("COCO")
    for path in paths:
        with dataset.noting_faults(path):
            content = read_json(path)
            if "shapes" in content:
                dataset.format = "LabelMe"
                labelme.add_file(dataset, split_of(path.parent, root), path, content, finder)
            elif "annotations" in content:
                coco.add_file(dataset, split_of(path, root), path, content, finder)
    return dataset


def read_sound_dataset(data: Path) -> Dataset:
    dataset = read_dataset(data)
    if dataset.faults:
        more = len(dataset.faults) - 1
        raise InputError(
            dataset.faults[0] + (f" (`tea-train data` lists {more} more faults)" if more else "")
        )
    if not dataset.photos:
        raise InputError("; ".join([f"{data} holds no labelled photos", *dataset.notes[:1]]))
    return dataset


def take_split(dataset: Dataset, split: str, data: Path) -> list[LabelledPhoto]:
    photos = dataset.splits.get(SPLIT_NAMES.get(split, split))
    if not photos:
        raise InputError(
            f"{data} has no split '{split}', only {', '.join(dataset.splits)}: "
            "`tea-train data` makes splits"
        )
    return photos


def read_split(data: Path, split: str) -> tuple[list[LabelledPhoto], list[str]]:
    """A split's photos, and the class names."""
    dataset = read_sound_dataset(data)
    return take_split(dataset, split, data), dataset.classes


def read_training_photos(data: Path) -> list[LabelledPhoto]:
    """The split `train`, or all of a data set that has no splits."""
    dataset = read_sound_dataset(data)
    return dataset.photos if dataset.is_unsplit else take_split(dataset, "train", data)
