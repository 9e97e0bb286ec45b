"""Pairs found boxes with true ones, by COCO's rules at an IoU of 0.5."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.detection.boxes import box_ious, shares_inside
from tea_shoot_detector.shoots import Shoots

MIN_IOU = 0.5
FALSE, EXCUSED = -1, -2


@dataclass(frozen=True)
class Comparison:
    """One image's true and found shoots."""

    truth: Shoots
    found: Shoots
    difficult: NDArray  # (len(truth),) neither demanded nor punished

    def at(self, confidence: float) -> "Comparison":
        return Comparison(self.truth, self.found[self.found.scores >= confidence], self.difficult)

    def matches(self, by_class: bool = True) -> NDArray:
        """For each found shoot: the index of its true one, FALSE, or EXCUSED."""
        truth, found = self.truth, self.found
        rivals = (found.class_ids[:, None] == truth.class_ids) | (not by_class)
        ious = box_ious(found.boxes, truth.boxes) * rivals
        inside = shares_inside(found.boxes, truth.boxes) * rivals
        result = np.where((inside[:, self.difficult] >= MIN_IOU).any(axis=1), EXCUSED, FALSE)
        ious[:, self.difficult] = 0
        hopeful = np.flatnonzero(ious.max(axis=1, initial=0) >= MIN_IOU)
        for row in hopeful[np.argsort(-found.scores[hopeful], kind="stable")]:
            if ious[row, best := ious[row].argmax()] >= MIN_IOU:
                result[row], ious[:, best] = best, 0
        return result

    def missed(self, matches: NDArray) -> NDArray:
        """Indices of the true shoots that `matches` leaves unfound."""
        return np.setdiff1d(np.flatnonzero(~self.difficult), matches)


def confusion_matrix(comparisons: list[Comparison], class_count: int) -> NDArray:
    """Counts, by true class and then by found class. The last of each is the background."""
    counts = np.zeros((class_count + 1, class_count + 1), int)
    for comparison in comparisons:
        matches = comparison.matches(by_class=False)
        true_ids, judged = np.append(comparison.truth.class_ids, class_count), matches != EXCUSED
        np.add.at(counts, (true_ids[matches[judged]], comparison.found.class_ids[judged]), 1)
        np.add.at(counts, (true_ids[comparison.missed(matches)], class_count), 1)
    return counts
