"""Which pictures are tiles or copies of one photo, and so must stay in one split."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.formats.collecting import Dataset

THUMBNAIL_SIDE = 16
MIN_LIKENESS = 0.97
RUNS_OF_FRAMES = 5
MIN_TILE_SIDE = 64  # more than any field of a date or time
_MARK = re.compile(
    r"(\.rf\.[0-9a-f]+|_(jpe?g|png|bmp)|[ _-]+(copy|副本|r\d+_?c\d+|x\d+_?y\d+|"
    r"(aug(mented)?|[hv]?flip(ped)?|rot(ated?)?|mirror|tile|crop|patch)([_-]?\d+){0,2}))$"
)
_CORNERS = re.compile(r"[_-](\d+)[_-](\d+)[_-](\d+)[_-](\d+)$")


def source_name(path: Path) -> str:
    """The file's name, less what Roboflow, tiling and augmenting scripts add to its end."""
    name = path.stem.casefold()
    while (mark := _MARK.search(name) or _tile_corners(name)) and mark.start():
        name = name[: mark.start()]
    return name


def _tile_corners(name: str) -> re.Match[str] | None:
    if corners := _CORNERS.search(name):
        x1, y1, x2, y2 = map(int, corners.groups())
        if min(x2 - x1, y2 - y1) >= MIN_TILE_SIDE:
            return corners
    return None


def _named_alike(paths: Sequence[Path], pattern: re.Pattern[str] | None) -> Iterator[list[int]]:
    by_name = defaultdict(list)
    for index, path in enumerate(paths):
        match = pattern.search(path.name) if pattern else None
        by_name[match.group(match.lastindex or 0) if match else source_name(path)].append(index)
    for name, indices in by_name.items():
        # Plain names repeat by chance, as in train/1.jpg and valid/1.jpg.
        if any(paths[index].stem.casefold() != name for index in indices):
            yield indices


def refuse_shared_sources(dataset: Dataset) -> None:
    """Scores on a tile of a training photo would flatter the model."""
    paths = [photo.path for photo in dataset.photos]
    splits = [name for name, photos in dataset.splits.items() for _ in photos]
    for first, *others in _named_alike(paths, None):
        for other in others:
            if splits[other] != splits[first]:
                raise InputError(
                    f"{paths[first]} and {paths[other]} come from one photo, but are in "
                    f"{splits[first]} and {splits[other]}: `tea-train data` splits by source photo"
                )


def thumbnail(rgb: NDArray) -> NDArray:
    """Of unit length and zero mean, so that exposure does not matter."""
    small = cv2.resize(rgb, (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA).mean(axis=2)
    small -= small.mean()
    return small / (np.linalg.norm(small) + 1e-6)


def _looking_alike(thumbnails: Sequence[NDArray]) -> Iterator[list[int]]:
    """Pairs that match when turned or mirrored. Hashing spares comparing all with all."""

    def hashes(small: NDArray) -> list[Hashable]:
        bits = np.packbits(small > np.median(small)).reshape(-1, 2).T.reshape(-1, 2)
        return [(band, bytes(two)) for band, two in enumerate(bits)]

    unique: dict[Hashable, list[int]] = defaultdict(list)
    for index, small in enumerate(thumbnails):
        twins = {
            other
            for view in (np.rot90(side, turns) for side in (small, small.T) for turns in range(4))
            for other in {other for key in hashes(view) for other in unique.get(key, ())}
            if np.vdot(view, thumbnails[other]) > MIN_LIKENESS
        }
        if twins:
            yield [index, *twins]
        elif small.any():
            for key in hashes(small):
                unique[key].append(index)


def _filmed_together(paths: Sequence[Path]) -> Iterator[list[int]]:
    """Frames exported from a bag show the same shoots as their neighbours, so they go in runs."""
    frames = sorted((p.stem, i) for i, p in enumerate(paths) if re.match(r"\d{19}", p.stem))
    for run in np.array_split([index for _, index in frames], RUNS_OF_FRAMES):
        if len(run):
            yield run.tolist()


def group_by_source(
    paths: Sequence[Path], thumbnails: Sequence[NDArray], pattern: re.Pattern[str] | None = None
) -> list[list[int]]:
    """The indices of each source photo's pictures. What `pattern` finds in a name is its source."""
    groups = [[index] for index in range(len(paths))]
    links = (*_named_alike(paths, pattern), *_filmed_together(paths), *_looking_alike(thumbnails))
    for first, *others in links:
        for other in others:
            small, large = sorted((groups[first], groups[other]), key=len)
            if small is not large:
                large += small
                for index in small:
                    groups[index] = large
    return [group for index, group in enumerate(groups) if group[0] == index]
