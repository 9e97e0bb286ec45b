import json
import subprocess
import sys

import numpy as np
import pytest

from recording import REAL_DATA, ROOT, needs_real_data
from tea_shoot_detector import Detector, Shoots, TeaShootError
from tea_shoot_detector.detection.decoding import decode_boxes
from tea_shoot_detector.detection.letterbox import letterbox
from tea_shoot_detector.detection.model_files import DetectorInfo
from tea_shoot_detector.evaluation.datasets import read_split
from tea_shoot_detector.evaluation.matching import Comparison
from tea_shoot_detector.evaluation.metrics import compare_photos, score

MODEL = ROOT / "models" / "yolov5_tea.onnx"


@pytest.mark.parametrize(
    ("size_hw", "padded_hw"),
    [
        ((720, 1280), (384, 640)),
        ((1281, 721), (640, 384)),
        ((3024, 4032), (480, 640)),
        ((99, 99), (640, 640)),
    ],
)
def test_the_letterbox_fits_the_aspect_ratio_and_maps_back(size_hw, padded_hw):
    rgb = np.zeros((*size_hw, 3), np.uint8)
    rgb[40:80, 30:90] = 255
    padded, to_original = letterbox(rgb, 640)
    assert padded.shape[:2] == padded_hw
    rows, columns = np.nonzero(padded[..., 0] > 127)
    centre = (np.array([columns.mean(), rows.mean()]) + 0.5) * to_original
    assert centre == pytest.approx([60, 60], abs=0.6 * max(float(to_original.max()), 1))


def test_a_cell_decodes_to_its_anchor_at_its_centre():
    levels = [np.full((18, side, side), -9.0, np.float32) for side in (8, 4, 2)]
    levels[1][6:11, 2, 3] = (0, 0, 0, 0, 2)
    boxes, scores, _ = decode_boxes(levels, np.arange(2.0, 20).reshape(3, 3, 2), 0.5)
    assert boxes == pytest.approx(np.array([[56 - 5, 40 - 5.5, 56 + 5, 40 + 5.5]]))
    assert scores == pytest.approx([1 / (1 + np.exp(-2))])


def test_boxes_lie_on_the_true_shoots(pipeline, frame):
    boxes = np.array([shoot["box"] for shoot in frame.truth if shoot["visible"] > 0.35], float)
    truth = Shoots.from_boxes(boxes, np.ones(len(boxes)))
    assert (
        score([Comparison(truth, pipeline.detector(frame.rgb), np.zeros(len(truth), bool))]).f1
        > 0.5
    )


@needs_real_data
@pytest.mark.parametrize(("model", "ap50"), [("edge", 0.45), ("hlts", 0.47), ("yolov5_tea", 0.5)])
def test_a_shipped_model_keeps_its_accuracy_on_real_photos(model, ap50):
    valid = read_split(REAL_DATA / "tea-canopy", "valid")
    assert score(compare_photos(Detector(model), *valid)).ap50 > ap50


@pytest.mark.parametrize("level", [0, 114, 255])
def test_a_blank_picture_has_no_shoots(pipeline, level):
    assert len(pipeline(np.full((480, 640, 3), level, np.uint8))) == 0


def test_running_imports_neither_torch_nor_ros():
    program = (
        "import sys, numpy, tea_shoot_detector as t, tea_shoot_detector.cli.main;"
        "t.Pipeline()(numpy.zeros((64, 64, 3), 'u1'));"
        "print([name for name in ('torch', 'rclpy', 'openvino') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['openvino']\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:3_000_000] + bytes(64) + data[3_000_064:],
        lambda data: b"",
    ],
    ids=["cut short", "weights overwritten", "empty"],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    (tmp_path / "model.onnx").write_bytes(damage(MODEL.read_bytes()))
    with pytest.raises(TeaShootError, match=r"model\.onnx is damaged"):
        Detector(tmp_path / "model.onnx")


def test_a_picker_is_not_taken_for_a_detector():
    with pytest.raises(TeaShootError, match="is a picker, but a detector is needed"):
        Detector("picker")


def test_a_model_from_a_later_release_asks_for_an_upgrade():
    with pytest.raises(TeaShootError, match="format version 99"):
        DetectorInfo.from_json(json.dumps({"format_version": 99}), MODEL)


@pytest.mark.parametrize(
    "bad", [np.zeros((8, 8), "u1"), np.zeros((8, 8, 3)), np.zeros((0, 8, 3), "u1"), None]
)
def test_what_is_not_an_rgb_image_is_refused(pipeline, bad):
    with pytest.raises(TeaShootError, match="image"):
        pipeline(bad)
