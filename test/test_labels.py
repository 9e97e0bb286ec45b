import numpy as np
import pytest

from tea_shoot_detector import Shoots, TeaShootError
from tea_shoot_detector.camera.photos import write_image
from tea_shoot_detector.evaluation.labels import read_split, read_yolo_labels
from tea_shoot_detector.evaluation.metrics import score_boxes


@pytest.mark.parametrize(
    "text",
    [
        "0 0.5 0.5 0.2 0.4\n",
        "\ufeff0 0.5 0.5 0.2 0.4\r\n\r\n",
        "0\t0.5\t0.5\t0.2\t0.4\t0.93",
        "0 0.4 0.3 0.6 0.3 0.5 0.7",
    ],
)
def test_boxes_and_polygons_as_people_save_them(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    boxes = read_yolo_labels(tmp_path / "a.txt").boxes((200, 100))
    assert boxes == pytest.approx(np.array([[80, 30, 120, 70]]))


@pytest.mark.parametrize(
    "line",
    [
        "0 320 200 40 60",
        "0 0.5 0.5",
        "tea 0.5 0.5 0.1 0.1",
        "0 nan 0.5 0.1 0.1",
        "0 0.5 0.5 -0.1 0.1",
    ],
)
def test_a_bad_label_names_its_file_and_line(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"0 0.5 0.5 0.2 0.4\n{line}\n")
    with pytest.raises(TeaShootError, match=r"a\.txt, line 2"):
        read_yolo_labels(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("entry", "images"), [("../valid/images", "valid/images"), ("images/val", "images/val")]
)
def test_both_yolo_layouts_are_read(tmp_path, entry, images):
    data = tmp_path / "茶 园"
    for name in ("labelled.JPG", "empty.png"):
        write_image(data / images / name, np.zeros((8, 8, 3), np.uint8))
    labels = data / images.replace("images", "labels")
    labels.mkdir(parents=True)
    (labels / "labelled.txt").write_text("1 0.5 0.5 0.2 0.4")
    (data / "data.yaml").write_text(f"val: {entry}\nnames: {{0: bud, 1: leaf}}")
    photos, classes = read_split(data, "valid")
    assert classes == ["bud", "leaf"]
    assert [list(photo.labels.class_ids) for photo in photos] == [[], [1]]


def test_ap_of_a_hit_a_false_alarm_and_a_hit():
    boxes = np.array([[0, 0, 10, 10], [50, 50, 60, 60], [20, 20, 30, 30]], float)
    truth = Shoots.from_boxes(boxes[[0, 2]], np.ones(2))
    accuracy = score_boxes([(truth, Shoots.from_boxes(boxes, np.array([0.9, 0.8, 0.7])))])
    assert accuracy.ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert (accuracy.f1, accuracy.confidence) == pytest.approx((0.8, 0.7))
