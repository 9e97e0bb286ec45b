"""Pascal VOC: one XML file for each photo."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from numpy.typing import NDArray

from tea_shoot_detector.evaluation.formats.collecting import (
    SPLIT_NAMES,
    Dataset,
    PhotoFinder,
    faults_at,
    split_of,
)
from tea_shoot_detector.evaluation.labels import (
    Label,
    LabelledPhoto,
    checked_outline,
    labelled_size,
)
from tea_shoot_detector.files import read_text

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(root: Path, files: list[Path], finder: PhotoFinder) -> Dataset:
    dataset, listed = Dataset("Pascal VOC"), _listed_splits(files)
    for path in files:
        if path.suffix.lower() == ".xml":
            with dataset.noting_faults(path):
                photo = _read_file(path, finder, dataset)
                split = listed.get(path.stem) or split_of(path.parent, root)
                dataset.splits[split].append(photo)
    return dataset


def _listed_splits(files: list[Path]) -> dict[str, str]:
    """From ImageSets/Main/train.txt and its like."""
    return {
        line.strip(): SPLIT_NAMES[path.stem.lower()]
        for path in files
        if path.suffix.lower() == ".txt" and path.stem.lower() in SPLIT_NAMES
        for line in read_text(path).splitlines()
    }


def _read_file(path: Path, finder: PhotoFinder, dataset: Dataset) -> LabelledPhoto:
    content = path.read_bytes()
    try:
        tree = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"it is not valid XML: {error}") from error
    if tree.tag != "annotation":
        raise ValueError(f"it holds <{tree.tag}>, where Pascal VOC has <annotation>")
    # Renaming files leaves <filename> behind, so the XML file's own name comes first.
    photo = finder.find(
        path.name if finder.has(path) else tree.findtext("filename", path.name), path
    )
    sides = (float(tree.findtext(f"size/{side}", "").strip() or 0) for side in ("width", "height"))
    size_wh, labels = labelled_size(photo, *sides), []
    starts, line, counted = re.finditer(rb"<object\b", content), 1, 0
    for item in tree.iterfind("object"):
        if start := next(starts, None):
            line, counted = line + content.count(b"\n", counted, start.start()), start.start()
        with faults_at(f"{path}, line {line}"):
            outline = checked_outline([float(_text(item, f"bndbox/{c}")) for c in CORNERS], size_wh)
            difficult = item.findtext("difficult", "").strip().lower() in ("1", "true")
            labels.append(Label(dataset.class_id(_text(item, "name")), outline, difficult))
    return LabelledPhoto(photo, labels)


def _text(item: ElementTree.Element, tag: str) -> str:
    if not (text := item.findtext(tag, "").strip()):
        raise KeyError(tag)
    return text


def write_labels(
    photo_name: str, names: Sequence[str], boxes: NDArray, size_wh: tuple[int, int]
) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, value in children.items():
            ElementTree.SubElement(element, name).text = str(value)
        return element

    tree = ElementTree.Element("annotation")
    add(tree, "filename").text = photo_name
    add(tree, "size", width=size_wh[0], height=size_wh[1], depth=3)
    for name, box in zip(names, boxes, strict=True):
        corners = [*box[:2].astype(int), *-(-box[2:] // 1).astype(int)]  # rounded outward
        item = add(tree, "object", name=name, difficult=0)
        add(item, "bndbox", **dict(zip(CORNERS, corners, strict=True)))
    ElementTree.indent(tree)
    return ElementTree.tostring(tree, "utf-8")
