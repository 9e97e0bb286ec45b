"""A bag's frames as photos: exported for labelling, and matched again with their labels."""

import re
from collections.abc import Sequence
from pathlib import Path

from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import PHOTO_SUFFIXES, write_image
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.datasets import read_sound_dataset
from tea_shoot_detector.evaluation.formats import yolo
from tea_shoot_detector.evaluation.formats.collecting import files_under
from tea_shoot_detector.evaluation.labels import Label
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.shoots import Shoots

STAMP_DIGITS = 19
# Labelling sites add to a name, so a stamp may lie anywhere in it.
_STAMP, _FRAME_NUMBER = re.compile(r"\d{19}|\d{10}\.\d{9}"), re.compile(r"\D*(\d{1,9})")


class FrameExporter:
    """Writes YOLO labels beside the photos, which is how labelImg and its like open them."""

    def __init__(self, folder: Path, every: float | None) -> None:
        self._folder, self._every = folder, every
        self._last_ns: int | None = None
        self._written = self._kept = 0

    def offer(self, stamp_ns: int, rgb: NDArray, shoots: Shoots) -> None:
        if self._every is None:
            return
        if self._last_ns is not None and abs(stamp_ns - self._last_ns) < 0.999e9 * self._every:
            return
        self._last_ns, photo = stamp_ns, self._folder / f"{stamp_ns:0{STAMP_DIGITS}}.jpg"
        if photo.exists() or photo.with_suffix(".txt").exists():  # it may have been corrected
            self._kept += 1
            return
        yolo.write_classes(self._folder, shoots.classes)
        labels = yolo.write_labels(shoots.class_ids, shoots.boxes, rgb.shape[1::-1])
        write_atomically(photo.with_suffix(".txt"), labels)
        write_image(photo, rgb)
        self._written += 1

    def notes(self) -> list[str]:
        kept = f"; {self._kept} that were there are kept" * bool(self._kept)
        note = f"exported {self._written} model-labelled frames to {self._folder}{kept}"
        return [note] if self._every is not None else []


class FrameLabels:
    """Labels in any format. A photo's name is its stamp in nanoseconds, or its frame's number."""

    def __init__(self, path: Path) -> None:
        files = files_under(path)
        named: dict[Path, Sequence[Label]]
        if path.is_dir() and not any(file.suffix.lower() in PHOTO_SUFFIXES for file in files):
            self.classes = yolo.listed_classes(files)
            texts = [f for f in files if f.suffix == ".txt" and f.name not in yolo.CLASS_LISTS]
            named = {file: yolo.read_labels(file, (), len(self.classes) or 10000) for file in texts}
            self.classes = self.classes or [str(number) for number in range(10000)]
        else:
            dataset = read_sound_dataset(path)
            self.classes, named = dataset.classes, {p.path: p.labels for p in dataset.photos}
        self._labels: dict[tuple[str, int], Sequence[Label]] = {}
        for file, labels in named.items():
            if (key := _key(file)) in self._labels:
                raise InputError(f"{path} labels the {key[0]} {key[1]} twice, once as {file}")
            self._labels[key] = labels
        if not any(named.values()):
            raise InputError(f"{path} holds no labelled shoots")
        self._unused = set(self._labels)

    def of(self, stamp_ns: int, number: int) -> Sequence[Label] | None:
        for key in (("stamp", stamp_ns), ("frame", number)):
            if key in self._labels:
                self._unused.discard(key)
                return self._labels[key]
        return None

    def notes(self) -> list[str]:
        if not self._unused:
            return []
        kind, value = min(self._unused)
        counts = f"{len(self._unused)} of {len(self._labels)}"
        return [f"{counts} labelled photos match no frame, such as the {kind} {value}"]


def _key(file: Path) -> tuple[str, int]:
    if stamp := _STAMP.search(file.stem):
        return "stamp", int(stamp[0].replace(".", ""))
    if number := _FRAME_NUMBER.fullmatch(file.stem):
        return "frame", int(number[1])
    raise InputError(f"{file} must be named by its stamp in nanoseconds, or by its frame's number")
