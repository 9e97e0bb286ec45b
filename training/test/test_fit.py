import json
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.torch
import torch
from click.testing import CliRunner

from tea_shoot_detector import Detector, Pipeline
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.evaluation.labels import read_split
from tea_shoot_detector.evaluation.metrics import score_detector
from tea_shoot_training.cli import main
from tea_shoot_training.crops import CropSampler
from tea_shoot_training.recipe import Recipe

TINY = [
    'architecture={"size": "n", "bifpn": true, "odconv": "neck"}',
    *("input_size=128", "crop_size=96", "batch_size=8", "colour=0.2", "learning_rate=4e-3"),
]


def tea_train(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def fit_words(data, out, *changes):
    return ["fit", data, "--out", out, *(f"--set={change}" for change in [*TINY, *changes])]


def test_boxes_follow_their_shoots_through_turns_and_mosaics(blobs):
    sampler = CropSampler(read_split(blobs, "train")[0], [], Recipe(input_size=128, colour=0.0))
    crops, targets = sampler.batch(0, 128)
    assert len(targets) > 16
    gaps = []
    for index, _, *box in targets:
        x1, y1, x2, y2 = np.rint(box).astype(int)
        rows, columns = np.nonzero(crops[int(index), y1:y2, x1:x2, 1] > 140)
        gaps.append(
            max(rows.min(), columns.min(), y2 - y1 - 1 - rows.max(), x2 - x1 - 1 - columns.max())
        )
    assert np.quantile(gaps, 0.9) <= 2


def test_a_tiny_network_learns_and_keeps_its_accuracy_in_int8(blobs, tmp_path):
    assert tea_train(*fit_words(blobs, tmp_path, "steps=300")).exit_code == 0
    assert tea_train("export", tmp_path / "best.safetensors", "--data", blobs).exit_code == 0
    on_torch, on_openvino = (
        score_detector(Detector(tmp_path / name, confidence=0.005), read_split(blobs, "valid")[0])
        for name in ("best.safetensors", "best.onnx")
    )
    assert on_torch.ap50 > 0.8
    assert on_openvino.ap50 == pytest.approx(on_torch.ap50, abs=0.05)


def test_a_killed_run_resumes_to_the_same_weights(blobs, tmp_path):
    def command(name):
        words = fit_words(blobs, tmp_path / name, "steps=30", "validate_every=10")
        return [sys.executable, "-m", "tea_shoot_training", *words]

    with subprocess.Popen(command("killed")) as process:
        while not (tmp_path / "killed" / "checkpoint.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert len(json.loads((tmp_path / "killed" / "history.json").read_text())) < 3
    weights = []
    for name in ("killed", "whole"):
        subprocess.run(command(name), check=True)
        weights.append(safetensors.torch.load_file(tmp_path / name / "last.safetensors"))
    assert all(torch.equal(weights[0][name], value) for name, value in weights[1].items())

    refused = tea_train(*fit_words(blobs, tmp_path / "whole", "steps=31"))
    assert "holds work with steps 30, not 31" in refused.output


def test_the_shipped_detector_can_be_fine_tuned_to_new_classes(simulated, tmp_path):
    words = fit_words(simulated, tmp_path, "steps=2", "merge_classes=false", "optimizer=sgd")
    assert tea_train(*words, "--from", "yolov5_tea").exit_code == 0
    info = Detector(tmp_path / "best.safetensors").info
    assert (info.classes, info.architecture["size"]) == (["bud", "one_leaf", "two_leaves"], "s")


def test_a_fine_tuned_picker_exports_and_still_finds_the_cut_points(simulated, tmp_path):
    changes = ["rounds=1", "photos_per_round=4", "batch_size=32", "learning_rate=1e-5"]
    words = ["fit-picker", simulated, "--out", tmp_path, "--from", "picker"]
    assert tea_train(*words, *(f"--set={change}" for change in changes)).exit_code == 0
    assert tea_train("export", tmp_path / "picker.safetensors", "--data", simulated).exit_code == 0
    rgb = read_photo(read_split(simulated, "valid")[0][0].path)
    tuned, shipped = Pipeline(picker_model=str(tmp_path / "picker.onnx"))(rgb), Pipeline()(rgb)
    assert 0 < np.median(np.linalg.norm(tuned.pick_uv - shipped.pick_uv, axis=1)) < 1


def test_an_unknown_recipe_key_is_refused(blobs, tmp_path):
    assert "did you mean 'steps'" in tea_train(*fit_words(blobs, tmp_path, "step=3")).output
