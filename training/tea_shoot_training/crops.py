"""An endless, seeded supply of turned, scaled and pieced training crops."""

import functools
import math
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.boxes import box_sizes_wh
from tea_shoot_detector.detection.letterbox import PADDING_GREY, shrink_or_grow
from tea_shoot_detector.evaluation.labels import LabelledPhoto, Labels
from tea_shoot_training.colour import vary_colour
from tea_shoot_training.recipe import Recipe

MIN_VISIBLE_SHARE = 0.2
MIN_SIDE_PIXELS = 3
AIMED_SHARE = 0.5
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class CropSampler:
    """A batch depends only on the seed and its step, so a resumed run sees the same data."""

    def __init__(
        self, photos: list[LabelledPhoto], mixed_in: list[LabelledPhoto], recipe: Recipe
    ) -> None:
        self._photos, self._mixed_in, self._recipe = photos, mixed_in, recipe
        self._load = functools.lru_cache(recipe.cached_photos)(self._read)

    def batch(self, step: int, side: int) -> tuple[NDArray, NDArray]:
        """Crops (B, side, side, 3), and targets (N, 6): crop index, class, x1, y1, x2, y2."""
        rng = np.random.default_rng([self._recipe.seed, step])
        crops = [self._crop(rng, side) for _ in range(self._recipe.batch_size)]
        targets = [np.insert(rows, 0, index, axis=1) for index, (_, rows) in enumerate(crops)]
        return np.stack([rgb for rgb, _ in crops]), np.vstack(targets).astype(np.float32)

    def _read(self, path: Path) -> NDArray:
        rgb = read_photo(path)
        scale = min(self._recipe.input_size * self._recipe.max_zoom / max(rgb.shape[:2]), 1)
        return shrink_or_grow(rgb, (round(rgb.shape[1] * scale), round(rgb.shape[0] * scale)))

    def _crop(self, rng: np.random.Generator, side: int) -> tuple[NDArray, NDArray]:
        windows = [(0, 0, side, side)]
        if rng.random() < self._recipe.mosaic:
            x, y = (int(cut) for cut in rng.integers(side // 4, 3 * side // 4, 2))
            windows = [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]
        canvas = np.empty((side, side, 3), np.uint8)
        targets = []
        for x1, y1, x2, y2 in windows:
            canvas[y1:y2, x1:x2], rows = self._view(rng, (x2 - x1, y2 - y1))
            targets.append(rows + np.array([0, x1, y1, x1, y1]))
        return canvas, np.vstack(targets)

    def _view(self, rng: np.random.Generator, size_wh: tuple[int, int]) -> tuple[NDArray, NDArray]:
        """A random view of a random photo, and its rows of class and box."""
        recipe = self._recipe
        mixed = bool(self._mixed_in) and rng.random() < recipe.mix_share
        pool = self._mixed_in if mixed else self._photos
        photo = pool[rng.integers(len(pool))]
        rgb = self._load(photo.path)
        zoom = math.exp(
            rng.triangular(math.log(recipe.min_zoom) - 1e-6, 0, math.log(recipe.max_zoom))
        )
        zoom *= recipe.mix_zoom if mixed else 1
        scale = zoom * recipe.input_size / max(rgb.shape[:2])
        if scale < 0.6:  # warping alone would alias
            rgb, scale = shrink_or_grow(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2)), 2 * scale
        photo_wh = np.array(rgb.shape[1::-1])
        linear = self._turn_and_stretch(rng) * scale
        shift = np.array(size_wh) / 2 - linear @ _view_centre(
            rng, photo.labels, photo_wh, np.abs(np.linalg.inv(linear)) @ size_wh
        )
        # Labels count from the pixel's corner, OpenCV from its centre.
        matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
        view = cv2.warpAffine(rgb, matrix, size_wh, borderValue=(PADDING_GREY,) * 3)
        rows = []
        for class_id, outline in zip(photo.labels.class_ids, photo.labels.outlines, strict=True):
            box = visible_box((as_polygon(outline) * photo_wh) @ linear.T + shift, size_wh)
            if box is not None:
                rows.append([0 if recipe.merge_classes else class_id, *box])
        return vary_colour(view, rng, recipe.colour), np.reshape(rows, (-1, 5))

    def _turn_and_stretch(self, rng: np.random.Generator) -> NDArray:
        # Half the views stay nearly upright: a robot mostly sees shoots pointing up.
        turn = math.radians(self._recipe.max_turn) * rng.uniform(-1, 1) * rng.choice([0.1, 1])
        stretch = math.exp(rng.uniform(-0.12, 0.12))
        rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        return rotation * np.array([stretch * rng.choice([-1, 1]), 1 / stretch])


def _view_centre(
    rng: np.random.Generator, labels: Labels, photo_wh: NDArray, span_wh: NDArray
) -> NDArray:
    """A place that wastes little work: mostly inside the photo, and often near a shoot."""
    margin = np.minimum(0.35 * span_wh, photo_wh / 2)
    if not labels.outlines or rng.random() > AIMED_SHARE:
        return rng.uniform(margin, photo_wh - margin)
    # The larger of two: near shoots are few, and matter most.
    drawn = (labels.outlines[index] for index in rng.integers(len(labels.outlines), size=2))
    shoot = max(drawn, key=lambda outline: np.ptp(outline, axis=0).max()).mean(axis=0) * photo_wh
    return (shoot + rng.uniform(-0.35, 0.35, 2) * span_wh).clip(margin, photo_wh - margin)


def as_polygon(outline: NDArray) -> NDArray:
    """A bare box becomes its inner ellipse: its corners would swell the box when turned."""
    if len(outline) > 2:
        return outline
    return outline.mean(axis=0) + _CIRCLE * (outline[1] - outline[0]) / 2


def visible_box(polygon: NDArray, size_wh: tuple[int, int]) -> NDArray | None:
    """The box of the part of `polygon` that is in view, unless too little is."""
    low, high = polygon.min(axis=0), polygon.max(axis=0)
    width, height = size_wh
    if high[0] <= 0 or high[1] <= 0 or low[0] >= width or low[1] >= height:
        return None
    if low.min() < 0 or high[0] > width or high[1] > height:
        hull = cv2.convexHull(polygon.astype(np.float32))
        window = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        area, inside = cv2.intersectConvexConvex(hull, window)
        if inside is None or area < MIN_VISIBLE_SHARE * cv2.contourArea(hull):
            return None
        low, high = inside.reshape(-1, 2).min(axis=0), inside.reshape(-1, 2).max(axis=0)
    box = np.concatenate([low, high])
    return box if box_sizes_wh(box[None]).min() >= MIN_SIDE_PIXELS else None
