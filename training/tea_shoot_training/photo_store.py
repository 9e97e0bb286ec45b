"""Decoded photos, no larger than training needs them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.boxes import box_sizes_wh
from tea_shoot_detector.detection.letterbox import scaled
from tea_shoot_detector.detection.tiles import OVERLAP
from tea_shoot_detector.evaluation.labels import LabelledPhoto, label_boxes
from tea_shoot_detector.settings import Settings
from tea_shoot_training.recipe import Recipe


class PhotoStore:
    """Photos are drawn at random, so the first to come are as good to keep as any."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._room = recipe, recipe.cache_megabytes * 10**6
        self._kept: dict[Path, tuple[NDArray, float]] = {}

    def __getitem__(self, photo: LabelledPhoto) -> tuple[NDArray, float]:
        """The photo, and its long side at the scale where the detector will find its shoots."""
        if photo.path in self._kept:
            return self._kept[photo.path]
        rgb, long_side = read_photo(photo.path), float(self._recipe.input_size)
        height, width = rgb.shape[:2]
        if photo.labels and width * height > Settings.tile_above * 1e6:
            sides = box_sizes_wh(label_boxes(photo.labels, (width, height))).max(axis=1)
            if np.median(sides) < OVERLAP * Settings.tile_size:
                long_side *= max(width, height) / Settings.tile_size
        rgb = scaled(rgb, min(long_side * self._recipe.max_zoom / max(width, height), 1))
        if rgb.nbytes <= self._room:
            self._kept[photo.path], self._room = (rgb, long_side), self._room - rgb.nbytes
        return rgb, long_side
