"""An endless, seeded supply of turned, scaled and pieced training crops."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.detection.letterbox import PADDING_GREY, shrink_or_grow
from tea_shoot_detector.evaluation.labels import Label, LabelledPhoto
from tea_shoot_training.colour import vary_colour
from tea_shoot_training.hints import HINT_CHANNELS, hint_maps
from tea_shoot_training.outlines import as_polygon, fill, visible_box, warp_matrix
from tea_shoot_training.pasting import is_whole_outline, paste_shoot
from tea_shoot_training.photo_store import PhotoStore
from tea_shoot_training.recipe import Recipe

AIMED_SHARE = 0.5
MASK_STRIDE, HINT_STRIDE = 4, 16


class Batch(NamedTuple):
    """NaN marks what is unknown."""

    rgb: NDArray  # (B, side, side, 3)
    masks: NDArray  # (B, side / MASK_STRIDE, side / MASK_STRIDE): how much is shoot
    hints: NDArray  # (B, side / HINT_STRIDE, side / HINT_STRIDE, HINT_CHANNELS)
    targets: NDArray  # (N, 6): crop index, class, x1, y1, x2, y2


class CropSampler:
    """A batch depends only on the seed and its number, so a resumed run sees the same data."""

    def __init__(
        self, photos: list[LabelledPhoto], mixed_in: list[LabelledPhoto], recipe: Recipe
    ) -> None:
        self._photos, self._mixed_in, self._recipe = photos, mixed_in, recipe
        self._store = PhotoStore(recipe)
        paths = [photo.path for photo in photos]
        self._hints = hint_maps(recipe.hint_model, paths) if recipe.hint_model else {}
        self._donors = [
            (photo, label)
            for photo in photos
            for label in photo.labels
            if is_whole_outline(label.outline)
        ]

    def batch(self, number: int, side: int, count: int, zoom: float = 1.0) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, number])
        rgb = np.empty((count, side, side, 3), np.uint8)
        masks = np.empty((count, side // MASK_STRIDE, side // MASK_STRIDE), np.float32)
        hints = np.empty((count, side // HINT_STRIDE, side // HINT_STRIDE, HINT_CHANNELS), "f4")
        wholes: tuple[NDArray, ...] = (rgb, masks, hints)
        targets = []
        for index in range(count):
            for x1, y1, x2, y2 in self._windows(rng, side):
                *maps, rows = self._view(rng, (x2 - x1, y2 - y1), zoom)
                for whole, part in zip(wholes, maps, strict=True):
                    step = side // whole.shape[1]
                    whole[index, y1 // step : y2 // step, x1 // step : x2 // step] = part
                targets.append(np.insert(rows + np.array([0, x1, y1, x1, y1]), 0, index, axis=1))
        stacked = np.vstack(targets).astype(np.float32)
        stacked[:, 1] *= not self._recipe.merge_classes
        return Batch(rgb, masks, hints, stacked)

    def _windows(self, rng: np.random.Generator, side: int) -> list[tuple[int, int, int, int]]:
        if rng.random() >= self._recipe.mosaic:
            return [(0, 0, side, side)]
        cells = side // HINT_STRIDE
        x, y = (HINT_STRIDE * rng.integers(cells // 4, cells - cells // 4 + 1, 2)).tolist()
        return [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]

    def _view(
        self, rng: np.random.Generator, size_wh: tuple[int, int], zoom: float
    ) -> tuple[NDArray, ...]:
        """A random view of a random photo, its mask and hints, and its rows of class and box."""
        recipe = self._recipe
        mixed = bool(self._mixed_in) and rng.random() < recipe.mix_share
        pool = self._mixed_in if mixed else self._photos
        photo = pool[rng.integers(len(pool))]
        low, high = math.log(recipe.min_zoom) - 1e-6, math.log(recipe.max_zoom)
        zoom *= math.exp(rng.triangular(low, 0, high)) * (recipe.mix_zoom if mixed else 1)
        rgb, linear = self._turned(rng, photo, zoom)
        photo_wh = np.array(rgb.shape[1::-1])
        inverse = np.linalg.inv(linear)
        centre = _view_centre(rng, photo.labels, photo_wh, np.abs(inverse) @ size_wh)
        shift = np.array(size_wh) / 2 - linear @ centre
        view = cv2.warpAffine(
            rgb, warp_matrix(linear, shift), size_wh, borderValue=(PADDING_GREY,) * 3
        )
        mask, rows = np.zeros(size_wh[::-1], np.float32), []
        for label in photo.labels:
            polygon = (as_polygon(label.outline) * photo_wh) @ linear.T + shift
            if (box := visible_box(polygon, size_wh)) is not None:
                rows.append([label.class_id, *box])
                # The simulator's polygons are only hulls.
                fill(mask, polygon, np.nan if mixed or len(label.outline) == 2 else 1)
        hints = _sample_hints(
            self._hints.get(photo.path), inverse / photo_wh[:, None], shift, size_wh
        )
        pasted = rng.poisson(recipe.paste * mask.size / 320**2) if self._donors else 0
        for _ in range(pasted):
            source, label = self._donors[rng.integers(len(self._donors))]
            donor, turn = self._turned(rng, source, zoom * rng.uniform(0.8, 1.4))
            boxes = np.reshape(rows, (-1, 5))[:, 1:]
            placed = paste_shoot(view, boxes, donor, label.outline * donor.shape[1::-1], turn, rng)
            if placed is not None and (box := visible_box(placed, size_wh)) is not None:
                rows.append([label.class_id, *box])
                fill(mask, placed, 1)
                x1, y1, x2, y2 = np.rint(box / HINT_STRIDE).astype(int)
                hints[y1:y2, x1:x2] = np.nan
        small_wh = (size_wh[0] // MASK_STRIDE, size_wh[1] // MASK_STRIDE)
        mask = cv2.resize(mask, small_wh, interpolation=cv2.INTER_AREA)
        return vary_colour(view, rng, recipe.colour), mask, hints, np.reshape(rows, (-1, 5))

    def _turned(
        self, rng: np.random.Generator, photo: LabelledPhoto, zoom: float
    ) -> tuple[NDArray, NDArray]:
        """A photo, and a (2, 2) matrix that turns, stretches, mirrors and scales it."""
        rgb, long_side = self._store[photo]
        scale = zoom * long_side / max(rgb.shape[:2])
        if scale < 0.6:  # warping alone would alias
            rgb, scale = shrink_or_grow(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2)), 2 * scale
        # Half the views stay nearly upright: a robot mostly sees shoots pointing up.
        turn = math.radians(self._recipe.max_turn) * rng.uniform(-1, 1) * rng.choice([0.1, 1])
        stretch = math.exp(rng.uniform(-0.12, 0.12))
        rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        return rgb, scale * rotation * np.array([stretch * rng.choice([-1, 1]), 1 / stretch])


def _sample_hints(
    grid: NDArray | None, to_shares: NDArray, shift: NDArray, size_wh: tuple[int, int]
) -> NDArray:
    """The photo's hints at the centres of the view's cells."""
    x, y = (np.arange(HINT_STRIDE / 2, side, HINT_STRIDE) for side in size_wh)
    hints = np.full((len(y), len(x), HINT_CHANNELS), np.nan, np.float32)
    if grid is not None:
        shares = (np.stack(np.meshgrid(x, y), axis=2) - shift) @ to_shares.T
        inside = (np.abs(shares - 0.5) < 0.5).all(axis=2)
        columns, rows = (shares[inside] * len(grid)).astype(int).T
        hints[inside] = grid[rows, columns]
    return hints


def _view_centre(
    rng: np.random.Generator, labels: Sequence[Label], photo_wh: NDArray, span_wh: NDArray
) -> NDArray:
    """A place that wastes little work: mostly inside the photo, and often near a shoot."""
    margin = np.minimum(0.35 * span_wh, photo_wh / 2)
    if not labels or rng.random() > AIMED_SHARE:
        return rng.uniform(margin, photo_wh - margin)
    # The larger of two: near shoots are few, and matter most.
    drawn = (labels[index].outline for index in rng.integers(len(labels), size=2))
    shoot = max(drawn, key=lambda outline: np.ptp(outline, axis=0).max()).mean(axis=0) * photo_wh
    return (shoot + rng.uniform(-0.35, 0.35, 2) * span_wh).clip(margin, photo_wh - margin)
