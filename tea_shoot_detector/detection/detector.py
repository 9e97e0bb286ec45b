"""Finds the shoots' boxes in a colour image."""

import functools
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import check_rgb
from tea_shoot_detector.detection.backends import Backend, load_backend
from tea_shoot_detector.detection.boxes import (
    VOTER_SHARE,
    box_sizes_wh,
    clip_boxes,
    suppress_overlaps,
    vote_on_boxes,
)
from tea_shoot_detector.detection.decoding import decode_boxes
from tea_shoot_detector.detection.letterbox import letterbox
from tea_shoot_detector.detection.model_files import DetectorInfo
from tea_shoot_detector.detection.tiles import Found, search_tiles
from tea_shoot_detector.settings import DEFAULT_MODEL, Settings
from tea_shoot_detector.shoots import Shoots


class Detector:
    """`Detector("hlts", confidence=0.4)(rgb)` gives Shoots with boxes and scores."""

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        *,
        loaded: tuple[Backend, DetectorInfo] | None = None,
        **settings: Any,
    ) -> None:
        self.settings = Settings.from_values({**settings, "model": str(model)})
        self._backend, self.info = loaded or load_backend(self.settings)
        self._lock = threading.Lock()  # a back end has one set of buffers
        self._anchors_wh = np.array(self.info.anchors_wh, np.float32)

    @property
    def device(self) -> str:
        return self._backend.device

    @property
    def confidence(self) -> float:
        return self.settings.confidence or self.info.confidence

    def __call__(self, rgb: NDArray, confidence: float | None = None) -> Shoots:
        """`rgb` is (H, W, 3) uint8, of any size. `confidence` is for this call alone."""
        check_rgb(rgb)
        settings = self.settings
        search = functools.partial(self._search, confidence=confidence or self.confidence)
        if rgb.shape[0] * rgb.shape[1] > settings.tile_above * 1e6:
            boxes, scores, class_ids = search_tiles(rgb, settings.tile_size, search)
            kept = suppress_overlaps(boxes, scores, settings.max_iou)[: settings.max_shoots]
            boxes, scores, class_ids = boxes[kept], scores[kept], class_ids[kept]
        else:
            boxes, scores, class_ids = search(rgb)
        return Shoots.from_boxes(boxes, scores, tuple(self.info.classes), class_ids=class_ids)

    def _search(self, rgb: NDArray, confidence: float) -> Found:
        settings = self.settings
        padded, to_original = letterbox(rgb, settings.input_size or self.info.input_size)
        with self._lock:
            levels = [batch[0] for batch in self._backend(padded[None])]
            boxes, scores, class_ids = decode_boxes(
                levels, self._anchors_wh, VOTER_SHARE * confidence
            )
        boxes = clip_boxes(boxes * np.tile(to_original, 2), (rgb.shape[1], rgb.shape[0]))
        rivals = np.flatnonzero((scores >= confidence) & (box_sizes_wh(boxes).min(axis=1) >= 1))
        kept = rivals[suppress_overlaps(boxes[rivals], scores[rivals], settings.max_iou)]
        kept = kept[: settings.max_shoots]
        return vote_on_boxes(boxes, scores, kept), scores[kept], class_ids[kept]
