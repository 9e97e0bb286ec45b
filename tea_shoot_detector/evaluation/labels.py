"""Labelled photos, whatever format they came in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tea_shoot_detector.camera.photos import upright_size

# Exports often put a corner slightly past the edge; far past it means other units.
EDGE_TOLERANCE = 0.1
KEYPOINTS = ("cut", "tip", "node")


def no_keypoints() -> NDArray:
    return np.full((len(KEYPOINTS), 2), np.nan)


@dataclass(frozen=True)
class Label:
    """One shoot. Coordinates are shares of the upright photo's width and height."""

    class_id: int
    outline: NDArray  # (K, 2); two corners where only the box is known
    difficult: bool = False  # scoring neither demands nor punishes it
    keypoints: NDArray = field(default_factory=no_keypoints)  # KEYPOINTS, or NaN

    @property
    def fingerprint(self) -> bytes:
        kind = f"{self.class_id} {self.difficult}".encode()
        return kind + self.outline.tobytes() + self.keypoints.tobytes()


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    labels: Sequence[Label]


def label_boxes(labels: Iterable[Label], size_wh: tuple[int, int]) -> NDArray:
    """(N, 4) in pixels."""
    corners = [[*label.outline.min(axis=0), *label.outline.max(axis=0)] for label in labels]
    return np.reshape(corners, (-1, 4)) * (size_wh * 2)


def checked_outline(points: ArrayLike, size_wh: Sequence[float] = (1, 1)) -> NDArray:
    """Two corners or a polygon, as shares of `size_wh`. Raises ValueError."""
    outline = np.reshape(np.asarray(points, float), (-1, 2)) / size_wh
    if not np.all(np.abs(outline - 0.5) <= 0.5 + EDGE_TOLERANCE):
        raise ValueError(f"coordinates must lie within 0 to {size_wh[0]:g} and 0 to {size_wh[1]:g}")
    outline = outline.clip(0, 1)
    if len(outline) < 2 or np.ptp(outline, axis=0).min() <= 0:
        raise ValueError("the box has no area")
    return np.sort(outline, axis=0) if len(outline) == 2 else outline


def labelled_size(photo: Path, width: float, height: float) -> tuple[float, float]:
    """The size that pixel labels count in, given what their file says. Raises ValueError.

    Labels belong to the photo as viewers show it, turned by its EXIF tag. It may since have been
    scaled.
    """
    shown = upright_size(photo)
    if width <= 0 or height <= 0:
        return shown
    if abs(width / height * shown[1] / shown[0] - 1) > 0.01:
        sideways = abs(width / height * shown[0] / shown[1] - 1) <= 0.01
        raise ValueError(
            f"the labels are for {width:g}x{height:g} pixels, but {photo.name} is shown at "
            f"{shown[0]}x{shown[1]}"
            + ("; the labelling tool and its EXIF rotation disagree" if sideways else "")
        )
    return width, height
