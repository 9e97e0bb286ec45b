"""Detection accuracy, by COCO's rules."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.boxes import to_xywh
from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.shoots import Shoots

# AP needs the whole curve, so scoring looks far below any useful confidence.
SCORING_CONFIDENCE = 0.005
# COCO's 100 is too few for a canopy.
MAX_SCORED_SHOOTS = 300


@dataclass(frozen=True)
class Accuracy:
    """Shares from 0 to 1. Precision, recall and F1 are at `confidence`, where F1 is best."""

    ap50: float
    ap50_95: float
    precision: float
    recall: float
    f1: float
    confidence: float


def score_detector(detector: Detector, photos: Iterable[LabelledPhoto]) -> Accuracy:
    """A detector with one class is scored on all labels, merged."""
    pairs = []
    for photo in photos:
        rgb = read_photo(photo.path)
        boxes = photo.labels.boxes((rgb.shape[1], rgb.shape[0]))
        class_ids = photo.labels.class_ids * (len(detector.info.classes) > 1)
        truth = Shoots.from_boxes(boxes, np.ones(len(boxes)), class_ids=class_ids)
        pairs.append((truth, detector(rgb)))
    return score_boxes(pairs)


def score_boxes(pairs: list[tuple[Shoots, Shoots]]) -> Accuracy:
    """`pairs` holds each image's true and found shoots."""
    truths, finds = ([pair[side] for pair in pairs] for side in (0, 1))
    if not any(map(len, truths)):
        raise InputError("there are no labelled shoots to score against")
    if not any(map(len, finds)):
        return Accuracy(0.0, 0.0, 0.0, 0.0, 0.0, SCORING_CONFIDENCE)
    evaluation = COCOeval_faster(_as_coco(truths), _as_coco(finds), "bbox")
    evaluation.params.maxDets = [MAX_SCORED_SHOOTS]
    evaluation.evaluate()
    evaluation.accumulate()
    # Both are (IoU, recall, class), for shoots of all sizes.
    precisions, scores = (evaluation.eval[key][..., 0, 0] for key in ("precision", "scores"))
    curve: NDArray = precisions[0].mean(axis=1)
    recalls = evaluation.params.recThrs
    f1 = 2 * curve * recalls / np.maximum(curve + recalls, 1e-9)
    best = f1.argmax()
    figures = (curve[best], recalls[best], f1[best], scores[0, best].mean())
    return Accuracy(float(curve.mean()), float(precisions.mean()), *map(float, figures))


def _as_coco(images: list[Shoots]) -> COCO:
    annotations = [
        {"image_id": image, "category_id": kind, "bbox": box, "score": score}
        for image, shoots in enumerate(images)
        for kind, box, score in zip(
            shoots.class_ids.tolist(),
            to_xywh(shoots.boxes).tolist(),
            shoots.scores.tolist(),
            strict=True,
        )
    ]
    for number, item in enumerate(annotations, 1):
        item.update(id=number, iscrowd=0, area=item["bbox"][2] * item["bbox"][3])
    return COCO(
        {
            "images": [{"id": image} for image in range(len(images))],
            "categories": [{"id": kind} for kind in {item["category_id"] for item in annotations}],
            "annotations": annotations,
        }
    )
