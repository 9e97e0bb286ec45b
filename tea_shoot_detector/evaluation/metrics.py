"""Detection accuracy, by COCO's rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from numpy.typing import NDArray

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.boxes import to_xywh
from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.labels import Label, LabelledPhoto, label_boxes
from tea_shoot_detector.evaluation.matching import EXCUSED, Comparison
from tea_shoot_detector.shoots import Shoots

# AP needs the whole curve, so scoring looks far below any useful confidence.
SCORING_CONFIDENCE = 0.005
# COCO's 100 is too few for a canopy.
MAX_SCORED_SHOOTS = 300
# A missed shoot must be plucked by hand, so recall outweighs precision 3:2, as in YOLOv5-tea.
RECALL_WEIGHT = 0.6


@dataclass(frozen=True)
class Accuracy:
    """Shares from 0 to 1. Precision, recall and F1 are at `confidence`, over all classes."""

    ap50: float
    ap50_95: float
    precision: float
    recall: float
    f1: float
    confidence: float


class Curve(NamedTuple):
    """What keeping the boxes down to each score gives."""

    scores: NDArray
    precisions: NDArray
    recalls: NDArray

    def best_confidence(self) -> float:
        weighted = RECALL_WEIGHT * self.precisions + (1 - RECALL_WEIGHT) * self.recalls
        merits = self.precisions * self.recalls / np.maximum(weighted, 1e-9)
        return float(self.scores[merits.argmax()]) if len(merits) else SCORING_CONFIDENCE


def compare(
    labels: Sequence[Label], classes: Sequence[str], found: Shoots, size_wh: tuple[int, int]
) -> Comparison:
    """Classes are matched by name. A detector with one class is scored on all labels, merged."""
    names = [classes[label.class_id] for label in labels]
    if len(found.classes) > 1 and (unknown := set(names) - set(found.classes)):
        raise InputError(
            f"the labels have the class '{min(unknown)}', "
            f"but the model knows only {', '.join(found.classes)}"
        )
    class_ids = [found.classes.index(name) if len(found.classes) > 1 else 0 for name in names]
    boxes = label_boxes(labels, size_wh)
    truth = Shoots.from_boxes(
        boxes, np.ones(len(boxes)), found.classes, class_ids=np.array(class_ids, int)
    )
    return Comparison(truth, found, np.array([label.difficult for label in labels], bool))


def detect_for_scoring(detector: Detector, rgb: NDArray) -> Shoots:
    return detector(rgb, min(SCORING_CONFIDENCE, detector.confidence))


def compare_photos(
    detector: Detector, photos: Iterable[LabelledPhoto], classes: Sequence[str]
) -> list[Comparison]:
    comparisons = []
    for photo in photos:
        rgb = read_photo(photo.path)
        found = detect_for_scoring(detector, rgb)
        comparisons.append(compare(photo.labels, classes, found, rgb.shape[1::-1]))
    return comparisons


def precision_recall_curve(comparisons: list[Comparison]) -> Curve:
    demanded = sum(np.count_nonzero(~comparison.difficult) for comparison in comparisons)
    if not demanded:
        raise InputError("there are no labelled shoots to score against")
    scores = np.concatenate([comparison.found.scores for comparison in comparisons])
    matches = np.concatenate([comparison.matches() for comparison in comparisons])
    order = np.argsort(-scores, kind="stable")
    order = order[matches[order] != EXCUSED]
    hits = np.cumsum(matches[order] >= 0)
    return Curve(scores[order], hits / np.arange(1, len(hits) + 1), hits / demanded)


def score(comparisons: list[Comparison], confidence: float | None = None) -> Accuracy:
    """At `confidence`, or else at the best one."""
    curve = precision_recall_curve(comparisons)
    confidence = confidence or curve.best_confidence()
    kept = np.count_nonzero(curve.scores >= confidence)
    precision, recall = (float(x[kept - 1]) if kept else 0.0 for x in curve[1:])
    f1 = 2 * precision * recall / max(precision + recall, 1e-9)
    return Accuracy(*_average_precisions(comparisons), precision, recall, f1, confidence)


def _average_precisions(comparisons: list[Comparison]) -> tuple[float, float]:
    if not any(len(comparison.found) for comparison in comparisons):
        return 0.0, 0.0
    truths = _as_coco([(c.truth, c.difficult) for c in comparisons])
    finds = _as_coco([(c.found, np.zeros(len(c.found))) for c in comparisons])
    evaluation = COCOeval_faster(truths, finds, "bbox")
    evaluation.params.maxDets = [MAX_SCORED_SHOOTS]
    evaluation.evaluate()
    evaluation.accumulate()
    # (IoU, recall, class), for shoots of all sizes; -1 for a class without shoots.
    precisions = evaluation.eval["precision"][..., 0, 0]
    precisions = precisions[..., precisions[0, 0] >= 0]
    return float(precisions[0].mean()), float(precisions.mean())


def _as_coco(images: list[tuple[Shoots, NDArray]]) -> COCO:
    annotations = [
        {"image_id": image, "category_id": kind, "bbox": box, "score": score, "iscrowd": int(crowd)}
        for image, (shoots, difficult) in enumerate(images)
        for kind, box, score, crowd in zip(
            shoots.class_ids.tolist(),
            to_xywh(shoots.boxes).tolist(),
            shoots.scores.tolist(),
            difficult,
            strict=True,
        )
    ]
    for number, item in enumerate(annotations, 1):
        item.update(id=number, area=item["bbox"][2] * item["bbox"][3])
    return COCO(
        {
            "images": [{"id": image} for image in range(len(images))],
            "categories": [{"id": kind} for kind in {item["category_id"] for item in annotations}],
            "annotations": annotations,
        }
    )
