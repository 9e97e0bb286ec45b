import cv2
import numpy as np
import pytest
from commands import SMALL_STEPS, ap50, tea_train

from tea_shoot_detector import Detector
from tea_shoot_detector.evaluation.datasets import read_split
from tea_shoot_training.explain import grad_cam
from tea_shoot_training.starting import load_detector

TINY_HLTS = """stages:
  - data {data} --out {out}/data
  - >-
    fit {out}/data --out {out}/l_yolo --set steps=250 --set paste=1 --set mask_weight=0.5
    --set 'architecture={"size": "n", "pfd": true, "unit": "fc3"}'
  - prune {out}/l_yolo/best.safetensors --rate 0.7 --multiple 4 --out {out}/pruned.safetensors
  - >-
    distill {out}/data --from {out}/pruned.safetensors --teacher {out}/l_yolo/best.safetensors
    --out {out}/distilled --set steps=150 --set frozen_stages=0 --set confidence=0.123
  - export {out}/distilled/best.safetensors --data {out}/data --out {out}/model.onnx
"""


@pytest.fixture(scope="module")
def chain(blobs, tmp_path_factory):
    out = tmp_path_factory.mktemp("a chain")
    (out / "tiny.yaml").write_text(TINY_HLTS)
    words = ["run", out / "tiny.yaml", "--data", blobs, "--out", out]
    words += [f"--set={change}" for change in SMALL_STEPS]
    assert tea_train(*words).exit_code == 0
    return out, words


def test_the_whole_chain_learns_and_keeps_its_accuracy_in_int8(chain, blobs):
    out, _ = chain
    teacher, student = (out / name / "best.safetensors" for name in ("l_yolo", "distilled"))
    assert Detector(out / "model.onnx").info.gflops <= 0.3 * Detector(teacher).info.gflops
    assert min(ap50(teacher, blobs), ap50(student, blobs)) > 0.8
    assert ap50(out / "model.onnx", blobs) == pytest.approx(ap50(student, blobs), abs=0.05)
    assert (out / "distilled" / "curves.png").exists()
    assert Detector(out / "model.onnx").confidence == 0.123 != Detector(teacher).confidence


def test_a_second_run_trains_nothing_again(chain):
    out, words = chain
    trained = (out / "distilled" / "best.safetensors").stat().st_mtime_ns
    assert tea_train(*words).exit_code == 0
    assert (out / "distilled" / "best.safetensors").stat().st_mtime_ns == trained


def test_grad_cam_lights_up_the_shoots(chain, blobs, tmp_path):
    model, photo = chain[0] / "l_yolo" / "best.safetensors", read_split(blobs, "valid")[0][0].path
    rgb = cv2.imread(str(photo))[..., ::-1].copy()
    heat, is_shoot = grad_cam(*load_detector(str(model)), rgb), rgb[..., 1] > 140
    assert np.mean(heat[is_shoot]) > 3 * np.mean(heat[~is_shoot])
    assert tea_train("explain", model, photo, "--out", tmp_path).exit_code == 0
    assert cv2.imread(str(tmp_path / f"{photo.stem}.jpg")).shape == rgb.shape


def test_a_slip_in_the_last_stage_is_found_before_the_first_runs(blobs, tmp_path):
    (tmp_path / "bad.yaml").write_text(TINY_HLTS.replace("steps=150", "step=150"))
    result = tea_train("run", tmp_path / "bad.yaml", "--data", blobs, "--out", tmp_path / "out")
    assert "did you mean 'steps'" in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("recipe", ["fine_tune", "edge", "hlts", "yolov5_tea"])
def test_the_shipped_chains_are_sound(recipe, blobs, tmp_path):
    result = tea_train("run", recipe, "--data", blobs, "--out", tmp_path, "--dry-run")
    assert "tea-train export" in result.output.splitlines()[-1]
