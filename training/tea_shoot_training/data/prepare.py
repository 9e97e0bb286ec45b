"""Turns a data set as it was labelled into one that is ready for training."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.formats import coco
from tea_shoot_detector.evaluation.formats.collecting import UNSPLIT, Dataset
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.files import write_atomically
from tea_shoot_training.data.sources import group_by_source, thumbnail
from tea_shoot_training.folders import claim_folder, command_of, digest

# One source photo's pictures, each with the split that it came in.
Source = list[tuple[str, LabelledPhoto]]


def find_sources(dataset: Dataset, pattern: re.Pattern[str] | None) -> list[Source]:
    """Decodes every photo. One that cannot be read becomes a fault, and is left out."""
    pictures, thumbnails = [], []
    listed = [(split, photo) for split, photos in dataset.splits.items() for photo in photos]
    for split, photo in tqdm(listed, unit="photo", disable=None, leave=False):
        with dataset.noting_faults(photo.path):
            thumbnails.append(thumbnail(read_photo(photo.path)))
            pictures.append((split, _without_repeats(photo, dataset)))
    groups = group_by_source([photo.path for _, photo in pictures], thumbnails, pattern)
    return [[pictures[index] for index in sorted(group)] for group in groups]


def _without_repeats(photo: LabelledPhoto, dataset: Dataset) -> LabelledPhoto:
    unique = {(label.class_id, label.outline.tobytes()): label for label in photo.labels}
    if repeats := len(photo.labels) - len(unique):
        dataset.notes.append(f"{photo.path} repeats {repeats} labels, which are dropped")
    return LabelledPhoto(photo.path, list(unique.values()))


def merge_classes(dataset: Dataset, renames: Mapping[str, str]) -> None:
    """`renames` maps old names to new ones; `*` stands for every other name."""
    if unknown := set(renames) - {"*", *dataset.classes}:
        raise InputError(f"there is no class '{min(unknown)}', only {', '.join(dataset.classes)}")
    names = [renames.get(name, renames.get("*", name)) for name in dataset.classes]
    dataset.classes = list(dict.fromkeys(names))
    new_ids = [dataset.classes.index(name) for name in names]
    for photos in dataset.splits.values():
        for index, photo in enumerate(photos):
            labels = [dataclasses.replace(x, class_id=new_ids[x.class_id]) for x in photo.labels]
            photos[index] = LabelledPhoto(photo.path, labels)


def as_labelled(sources: list[Source]) -> dict[str, list[LabelledPhoto]]:
    splits = defaultdict(list)
    for source in sources:
        for split, photo in source:
            splits[split].append(photo)
    return dict(splits)


def straddling(sources: list[Source]) -> list[Source]:
    return [source for source in sources if len({split for split, _ in source}) > 1]


def split_sources(
    sources: list[Source], shares: Mapping[str, float], seed: int, keep: bool
) -> dict[str, list[LabelledPhoto]]:
    """Give whole sources to each split of `shares`, and the rest to `train`.

    With `keep`, a source stays where most of its pictures were, and only absent splits are drawn.
    """
    homes = [Counter(split for split, _ in source).most_common(1)[0][0] for source in sources]
    homes = [home if keep and home != UNSPLIT else "train" for home in homes]
    labelled = [any(photo.labels for _, photo in source) for source in sources]
    free = [i for i in np.random.default_rng(seed).permutation(len(homes)) if homes[i] == "train"]
    free.sort(key=lambda index: not labelled[index])  # empty photos teach, but cannot score
    for split, share in shares.items():
        wanted = share * sum(map(len, sources)) if split not in homes else 0
        while wanted > 0 and len(free) > 1:
            homes[index := free.pop(0)] = split
            wanted -= len(sources[index])
    if not {"train", "valid"} <= {home for home, has in zip(homes, labelled, strict=True) if has}:
        raise InputError(
            f"train and valid each need a labelled source photo, but of {len(sources)} in all, "
            f"{sum(labelled)} have labels: add photos, or pass --source-pattern if names mislead"
        )
    moved = zip(homes, sources, strict=True)
    return as_labelled([[(home, photo) for _, photo in source] for home, source in moved])


def is_prepared(data: Path) -> bool:
    """Whether `write_dataset` made it, which split it by more than the photos' names."""
    return command_of(data) == "data"


def write_dataset(
    splits: Mapping[str, list[LabelledPhoto]], classes: list[str], source: Path, out: Path
) -> None:
    """COCO, as the one format that keeps outlines, keypoints and the `difficult` flag."""
    labels = (name.encode() + coco.write_file(photos, classes) for name, photos in splits.items())
    pictures = (photo.path.read_bytes() for photos in splits.values() for photo in photos)
    digests = {"labels_digest": digest(labels), "photos_digest": digest(pictures)}
    claim_folder(out, "data", {"source": str(source.resolve()), **digests})
    for split, photos in splits.items():
        uses, copies = Counter(photo.path.stem.casefold() for photo in photos), []
        for number, photo in enumerate(photos, 1):
            prefix = f"{number}_" if uses[photo.path.stem.casefold()] > 1 else ""
            copies.append(LabelledPhoto(out / split / f"{prefix}{photo.path.name}", photo.labels))
            if not copies[-1].path.exists():
                write_atomically(copies[-1].path, photo.path.read_bytes())
        if not (file := out / split / "annotations.json").exists():  # it may have been corrected
            write_atomically(file, coco.write_file(copies, classes))
