import numpy as np
import pytest

from tea_shoot_detector import Shoots, TeaShootError
from tea_shoot_detector.evaluation.labels import Label
from tea_shoot_detector.evaluation.matching import confusion_matrix
from tea_shoot_detector.evaluation.metrics import compare, score

BOXES = np.array([[0, 0, 10, 10], [50, 50, 60, 60], [20, 20, 30, 30]], float)
SCORES = np.array([0.9, 0.8, 0.7])


def label(row, class_id=0, difficult=False):
    return Label(class_id, BOXES[row].reshape(2, 2) / 100, difficult)


def test_ap_of_a_hit_a_false_alarm_and_a_hit():
    found = Shoots.from_boxes(BOXES, SCORES)
    comparisons = [compare([label(0), label(2, 1)], ["a", "b"], found, (100, 100))]
    accuracy = score(comparisons)
    assert accuracy.ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert (accuracy.f1, accuracy.confidence) == pytest.approx((0.8, 0.7))
    assert (score(comparisons, 0.85).precision, score(comparisons, 0.85).recall) == (1, 0.5)


def test_a_difficult_shoot_is_neither_demanded_nor_punished():
    labels = [label(0), label(1, difficult=True), label(2, difficult=True)]
    found = Shoots.from_boxes(BOXES[[1, 0]], SCORES[:2])
    accuracy = score([compare(labels, ["a"], found, (100, 100))])
    assert (accuracy.ap50, accuracy.precision, accuracy.recall) == pytest.approx((1, 1, 1))


def test_classes_are_matched_by_name_not_by_number():
    found = Shoots.from_boxes(BOXES[:2], SCORES[:2], ("bud", "leaf"), class_ids=np.array([0, 1]))
    comparison = compare([label(0, 0), label(2, 1)], ["leaf", "bud"], found, (100, 100))
    assert confusion_matrix([comparison], 2).tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
    with pytest.raises(TeaShootError, match="class 'flower', but the model knows only bud, leaf"):
        compare([label(0)], ["flower"], found, (100, 100))
