"""The files that a command is given, and safe names for what it writes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import PHOTO_SUFFIXES, read_photo
from tea_shoot_detector.camera.videos import VIDEO_SUFFIXES, is_video, read_video
from tea_shoot_detector.errors import InputError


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
    suffixes, photos = PHOTO_SUFFIXES | (VIDEO_SUFFIXES if videos else set()), []
    for path in inputs:
        found = [path]
        if path.is_dir():
            found = [p for p in path.iterdir() if p.suffix.lower() in suffixes and p.name[0] != "."]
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
