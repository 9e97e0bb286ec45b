"""Reads and writes video files."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import check_size
from tea_shoot_detector.errors import InputError

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm"})
# Containers only estimate their length.
WHOLE_SHARE = 0.9


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def read_video(path: Path) -> Iterator[tuple[NDArray, float]]:
    """Each frame as RGB, turned upright, with the frames a second."""
    if not path.is_file():
        raise InputError(f"cannot read {path}: No such file")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # our error names the cause
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate, listed = video.get(cv2.CAP_PROP_FPS) or 30.0, video.get(cv2.CAP_PROP_FRAME_COUNT)
        count = 0
        while (bgr := video.read()[1]) is not None:
            check_size(bgr.shape[1], bgr.shape[0], path)
            count += 1
            yield cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), rate
    finally:
        video.release()
    if not count:
        raise InputError(f"{path} is damaged, or not in a known video format")
    if count < WHOLE_SHARE * listed:
        raise InputError(f"{path} is cut short: it ends after {count} of {listed:.0f} frames")


class VideoWriter:
    def __init__(self, path: Path, rate: float, size_wh: tuple[int, int]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, code = path, cv2.VideoWriter.fourcc(*"mp4v")
        self._video = cv2.VideoWriter(str(path.absolute()), code, rate, size_wh)
        if not self._video.isOpened():
            raise InputError(f"cannot write the video {path}")

    def add(self, rgb: NDArray) -> None:
        self._video.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._video.release()
