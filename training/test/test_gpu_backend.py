"""The GPU back end's logic runs on the CPU here, and on CUDA too where there is one."""

import numpy as np
import pytest
import torch

from tea_shoot_detector import Detector, TeaShootError
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.boxes import box_ious
from tea_shoot_detector.detection.graph_backend import GraphBackend, capture_on_cuda
from tea_shoot_detector.detection.model_files import find_model
from tea_shoot_detector.detection.recent import KEPT_SHAPES
from tea_shoot_detector.evaluation.datasets import read_split
from tea_shoot_training.starting import load_detector

HAS_CUDA = torch.cuda.is_available()
DEVICES = [
    pytest.param("cpu", lambda step: step, id="cpu"),
    pytest.param(
        "cuda", capture_on_cuda, id="cuda", marks=pytest.mark.skipif(not HAS_CUDA, reason="no GPU")
    ),
]


@pytest.mark.parametrize(("device", "capture"), DEVICES)
@pytest.mark.parametrize("model", ["edge", "hlts", "yolov5_tea"])
def test_half_precision_gives_the_cpus_boxes(simulated, model, device, capture):
    network, info = load_detector(model)
    graphed = Detector(loaded=(GraphBackend(network, torch.device(device), capture), info))
    plain = Detector(find_model(model, ".safetensors"), device="cpu")
    first, second = (read_photo(photo.path) for photo in read_split(simulated, "train")[0][:2])
    for rgb in (first, second[:, :300], second):
        expected, found = plain(rgb), graphed(rgb, 0.9 * info.confidence)
        overlaps = box_ious(expected.boxes, found.boxes)
        assert np.quantile(overlaps.max(axis=1), 0.1) > 0.95
        assert np.median(abs(found.scores[overlaps.argmax(axis=1)] - expected.scores)) < 0.01


def test_each_shape_is_recorded_once_and_only_recent_ones_are_kept():
    recorded = []
    backend = GraphBackend(
        load_detector("edge")[0], torch.device("cpu"), lambda step: recorded.append(step) or step
    )
    widths = [32 * (1 + number) for number in range(KEPT_SHAPES + 1)]
    for width in (*widths, widths[-1], widths[1]):
        assert backend(np.zeros((1, 32, width, 3), np.uint8))[0].shape == (1, 18, 4, width // 8)
    assert len(recorded) == len(widths)
    backend(np.zeros((1, 32, widths[0], 3), np.uint8))
    assert len(recorded) == len(widths) + 1


def test_auto_takes_the_best_device_present():
    assert Detector("edge").device == ("cuda" if HAS_CUDA else "cpu")
    assert Detector("edge", device="cpu").device == "cpu"


@pytest.mark.skipif(HAS_CUDA, reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused():
    with pytest.raises(TeaShootError, match="finds a CUDA device"):
        Detector("edge", device="cuda")
