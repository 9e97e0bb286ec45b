"""The files that a command is given, and safe names for what it writes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import PHOTO_SUFFIXES, read_photo
from tea_shoot_detector.camera.videos import VIDEO_SUFFIXES, is_video, read_video
from tea_shoot_detector.errors import InputError

# Cameras save these too. They cannot be read, and that must be said.
UNREAD_SUFFIXES = frozenset({".heic", ".heif"})
MEDIA_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | UNREAD_SUFFIXES


class Picture(NamedTuple):
    path: Path
    rgb: NDArray
    frame: int | None = None  # of a video
    rate: float = 1.0

    @property
    def seconds(self) -> float | None:
        return None if self.frame is None else round(self.frame / self.rate, 6)


def photos_in(inputs: Iterable[Path], videos: bool = False) -> list[Path]:
    """Folders give their photos, less hidden files such as macOS's `._NAME.jpg`."""
    suffixes, photos = MEDIA_SUFFIXES if videos else MEDIA_SUFFIXES - VIDEO_SUFFIXES, []
    for path in inputs:
        found = [path]
        if path.is_dir():
            entries = [entry for entry in path.iterdir() if entry.name[0] != "."]
            found = [entry for entry in entries if entry.suffix.lower() in suffixes]
            if any(entry.is_dir() for entry in entries):
                click.echo(f"Note: the folders inside {path} are not searched", err=True)
        if not found:
            raise InputError(f"the folder {path} holds no photos")
        photos += sorted(found)
    return list(dict.fromkeys(photos))


def pictures_of(paths: Sequence[Path]) -> Iterator[Iterator[Picture]]:
    """Each file's pictures. The next photo is decoded while this one is worked on."""

    def pictures(path: Path, photo: Future[NDArray] | None) -> Iterator[Picture]:
        if photo:
            yield Picture(path, photo.result())
        else:
            for number, (rgb, rate) in enumerate(read_video(path)):
                yield Picture(path, rgb, number, rate)

    with ThreadPoolExecutor(1) as pool:
        started = (None if is_video(path) else pool.submit(read_photo, path) for path in paths)
        ahead = next(started, None)
        for path in paths:
            photo, ahead = ahead, next(started, None)
            yield pictures(path, photo)


def output_names(paths: Sequence[Path]) -> list[str]:
    """Files that share a name, as from two cameras' folders, get numbered outputs."""
    uses = Counter(path.stem for path in paths)
    return [p.stem if uses[p.stem] == 1 else f"{p.stem}.{i}" for i, p in enumerate(paths, 1)]


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    kept = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in kept:
            raise InputError(f"writing {path} would overwrite an input: choose another place")
