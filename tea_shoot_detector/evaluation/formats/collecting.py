"""What every reader shares: the data set that it fills, and the finding of photos."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from tea_shoot_detector.camera.photos import PHOTO_SUFFIXES
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.labels import LabelledPhoto

UNSPLIT = "all"
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}


@dataclass
class Dataset:
    format: str
    classes: list[str] = field(default_factory=list)
    splits: dict[str, list[LabelledPhoto]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)  # each cost one photo or file
    notes: list[str] = field(default_factory=list)

    @property
    def photos(self) -> list[LabelledPhoto]:
        return [photo for split in self.splits.values() for photo in split]

    @property
    def is_unsplit(self) -> bool:
        return set(self.splits) <= {UNSPLIT}

    def class_id(self, name: str) -> int:
        if name not in self.classes:
            self.classes.append(name)
        return self.classes.index(name)

    def settle_repeated_photos(self) -> None:
        """Photos are found by name, so the labels of a missing one fall to its namesake."""
        versions = defaultdict(set)
        for photo in self.photos:
            versions[photo.path].add(frozenset(label.fingerprint for label in photo.labels))
        self.faults += [
            f"{path} is labelled in {len(found)} ways: a photo of the same name is missing from "
            "another folder, or a label file is a stale copy"
            for path, found in versions.items()
            if len(found) > 1
        ]
        for photos in self.splits.values():
            photos[:] = {x.path: x for x in photos if len(versions[x.path]) == 1}.values()

    @contextmanager
    def noting_faults(self, place: object) -> Iterator[None]:
        """One bad file must not hide the others."""
        try:
            with faults_at(place):
                yield
        except InputError as error:
            self.faults.append(str(error))


@contextmanager
def faults_at(place: object) -> Iterator[None]:
    """Turns what a malformed record raises into an error that says where it is."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{place}: {error}") from error


def files_under(root: Path) -> list[Path]:
    """Every file, less hidden ones and those that macOS adds to archives."""
    found = []
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(found)


def split_of(path: Path, root: Path) -> str:
    """The split that a path below `root` names, as in `annotations/instances_val2017.json`."""
    words = re.findall("[a-z]+", str(path.relative_to(root)).lower())
    return next((SPLIT_NAMES[word] for word in reversed(words) if word in SPLIT_NAMES), UNSPLIT)


class PhotoFinder:
    """Finds photos by name in any case: the folders in label files are another computer's."""

    def __init__(self, root: Path, files: list[Path]) -> None:
        self._root = root
        self.photos = [path for path in files if path.suffix.lower() in PHOTO_SUFFIXES]
        self._by_stem = defaultdict(list)
        for path in self.photos:
            self._by_stem[path.stem.casefold()].append(path)

    def has(self, label_file: Path) -> bool:
        return label_file.stem.casefold() in self._by_stem

    def find(self, written: str, label_file: Path) -> Path:
        """The photo that `label_file` means by `written`. Raises ValueError."""
        wanted = PureWindowsPath(written.casefold())
        split = split_of(label_file, self._root)
        folders = {*wanted.parts[:-1], *label_file.parent.as_posix().casefold().split("/")}

        def likeness(path: Path) -> tuple[int, ...]:
            return (
                len(folders.intersection(path.parent.as_posix().casefold().split("/"))),
                split_of(path.parent, self._root) == split,
                path.name.casefold() == wanted.name,
                path.suffix.lower() in (".jpg", ".jpeg"),  # VOC keeps masks as PNG
                -len(path.parts),
            )

        found = sorted(self._by_stem.get(wanted.stem, []), key=likeness, reverse=True)
        if not found:
            raise ValueError(f"there is no photo '{PureWindowsPath(written).stem}' in {self._root}")
        if len(found) > 1 and likeness(found[0]) == likeness(found[1]):
            raise ValueError(f"it could belong to {found[0]} or to {found[1]}")
        return found[0]
