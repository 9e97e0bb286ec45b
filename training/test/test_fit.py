import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.torch
import torch
from commands import SMALL_STEPS, ap50, tea_train
from transformers import Dinov2Config, Dinov2Model

from tea_shoot_detector import Detector, Pipeline, Shoots
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.boxes import box_centres, box_sizes_wh
from tea_shoot_detector.detection.torch_backend import to_network_input
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.evaluation.datasets import read_split
from tea_shoot_detector.evaluation.labels import Label, LabelledPhoto
from tea_shoot_detector.evaluation.timing import sample_frame
from tea_shoot_detector.networks.edge import build_edge
from tea_shoot_detector.networks.yolov5 import ANCHORS_WH
from tea_shoot_training.anchors import covered_share, fit_anchors
from tea_shoot_training.annotations import annotate
from tea_shoot_training.crops import CropSampler
from tea_shoot_training.outlines import as_polygon
from tea_shoot_training.pretrained import load_pretrained
from tea_shoot_training.recipe import RECIPES, Recipe, load_recipe

TINY = ['architecture={"size": "n", "bifpn": true, "odconv": "neck"}', *SMALL_STEPS]


def fit_words(data, out, *changes):
    return ["fit", data, "--out", out, *(f"--set={change}" for change in [*TINY, *changes])]


def test_boxes_follow_their_shoots_through_turns_and_mosaics(blobs):
    sampler = CropSampler(read_split(blobs, "train")[0], [], Recipe(input_size=128, colour=0.0))
    crops, _, _, targets = sampler.batch(0, 128, 16)
    assert len(targets) > 16
    gaps = []
    for index, _, *box in targets:
        x1, y1, x2, y2 = np.rint(box).astype(int)
        rows, columns = np.nonzero(crops[int(index), y1:y2, x1:x2, 1] > 140)
        gaps.append(
            max(rows.min(), columns.min(), y2 - y1 - 1 - rows.max(), x2 - x1 - 1 - columns.max())
        )
    assert np.quantile(gaps, 0.9) <= 2


def test_masks_and_hints_follow_the_crops_and_pasted_shoots(blobs, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    torch.manual_seed(0)
    tiny = Dinov2Config(hidden_size=64, num_hidden_layers=1, num_attention_heads=1, patch_size=28)
    Dinov2Model(tiny).save_pretrained(tmp_path / "dino")
    photos = [
        LabelledPhoto(photo.path, [Label(0, as_polygon(label.outline)) for label in photo.labels])
        for photo in read_split(blobs, "train")[0]
    ]
    plain = {"input_size": 128, "colour": 0.0, "hint_model": str(tmp_path / "dino")}
    without, batch = (
        CropSampler(photos, [], Recipe(paste=paste, **plain)).batch(0, 128, 32) for paste in (0, 20)
    )
    assert len(batch.targets) > 1.3 * len(without.targets)
    is_blob = batch.rgb[:, 2::4, 2::4, 1] > 140
    assert np.mean(is_blob == (batch.masks > 0.5)) > 0.97
    known = np.isfinite(without.hints[..., -1])
    is_blob = without.rgb[:, 8::16, 8::16, 1] > 140
    assert abs(np.corrcoef(without.hints[..., -1][known], is_blob[known])[0, 1]) > 0.7


def test_pretrained_weights_meet_the_activations_that_they_were_trained_on():
    backbone, variances = build_edge(1).backbone, []
    try:
        load_pretrained(backbone, load_recipe("edge", {}).pretrained)
    except ModelError as error:
        pytest.skip(str(error))
    for layer in backbone.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_hook(lambda *x: variances.append(x[2].var((0, 2, 3)).median()))
    backbone(to_network_input(torch.from_numpy(sample_frame((640, 384))[0][None])))
    assert 0.3 < min(variances) < max(variances) < 2


def test_pretrained_weights_for_another_network_are_refused(blobs, tmp_path):
    safetensors.torch.save_file({"stem.weight": torch.ones(2)}, tmp_path / "model.safetensors")
    words = fit_words(blobs, tmp_path / "run", "family=edge", f"pretrained={tmp_path}")
    assert "does not fit this architecture's backbone" in tea_train(*words).output


def test_a_stray_settings_file_does_not_hide_a_photo_in_two_splits(blobs, tmp_path):
    data = shutil.copytree(blobs, tmp_path / "data")
    (data / "settings.yaml").write_text("exposure: 3")
    for split, tile in (("train", "bush_0_0_128_128"), ("valid", "bush_128_0_256_128")):
        shutil.copy(data / split / "images/0.png", data / split / f"images/{tile}.png")
    assert "come from one photo" in tea_train(*fit_words(data, tmp_path / "run")).output


def test_anchors_are_fitted_only_when_the_stock_ones_miss_boxes():
    rng = np.random.default_rng(0)
    assert np.array_equal(fit_anchors(rng.uniform(15, 150, (300, 2))), ANCHORS_WH)
    needles = rng.uniform([2, 100], [5, 400], (300, 2))
    assert covered_share(needles, np.array(ANCHORS_WH)) < 0.5
    assert covered_share(needles, fit_anchors(needles)) == 1


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_recipe_loads_and_steps_override_its_epochs(path):
    recipe = load_recipe(path.stem, {"steps": 7})
    assert (recipe.steps, recipe.epochs) == (7, 0)


def test_two_processes_under_torchrun_learn_and_keep_their_accuracy_in_int8(blobs, tmp_path):
    rendezvous = ["--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1"]
    command = [sys.executable, "-m", "torch.distributed.run", *rendezvous, "-m"]
    command += ["tea_shoot_training", *fit_words(blobs, tmp_path, "epochs=80")]
    for _ in ("train", "resume"):
        subprocess.run(command, check=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    assert [row["step"] for row in json.loads((tmp_path / "history.json").read_text())] == [200]
    assert tea_train("export", tmp_path / "best.safetensors", "--data", blobs).exit_code == 0
    on_torch = ap50(tmp_path / "best.safetensors", blobs)
    assert on_torch > 0.8
    assert ap50(tmp_path / "best.onnx", blobs) == pytest.approx(on_torch, abs=0.05)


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


def test_a_finished_run_does_not_pass_for_one_on_newer_labels_or_weights(blobs, tmp_path):
    data, start = shutil.copytree(blobs, tmp_path / "data"), tmp_path / "start.safetensors"
    prune = ["prune", "edge", "--out", start]
    assert tea_train(*prune, "--rate=0.02").exit_code == 0
    words = [*fit_words(data, tmp_path / "run", "steps=1"), "--from", start]
    assert tea_train(*words).exit_code == 0
    assert "already holds other weights" in tea_train(*prune, "--rate=0.1").output
    shutil.copy(tmp_path / "run/last.safetensors", start)
    assert "weights that have since changed" in tea_train(*words).output
    (data / "train/labels/0.txt").write_text("0 .5 .5 .2 .2")
    assert "labels that have since changed" in tea_train(*words).output


@pytest.mark.parametrize("model", ["edge", "hlts", "yolov5_tea"])
def test_a_shipped_detector_can_be_fine_tuned_to_new_classes(simulated, tmp_path, model):
    words = fit_words(simulated, tmp_path, "steps=2", "merge_classes=false", "optimizer=sgd")
    assert tea_train(*words, "--from", model).exit_code == 0
    info = Detector(tmp_path / "best.safetensors").info
    assert info.classes == ["bud", "one_leaf", "two_leaves"]
    assert info.parameters == pytest.approx(Detector(model).info.parameters, rel=0.01)


def test_a_fine_tuned_picker_exports_and_still_finds_the_cut_points(simulated, tmp_path):
    changes = ["rounds=1", "photos_per_round=4", "batch_size=32", "learning_rate=1e-5"]
    words = ["fit-picker", simulated, "--out", tmp_path, "--from", "picker"]
    assert tea_train(*words, *(f"--set={change}" for change in changes)).exit_code == 0
    assert tea_train("export", tmp_path / "picker.safetensors", "--data", simulated).exit_code == 0
    rgb = read_photo(read_split(simulated, "valid")[0][0].path)
    tuned, shipped = Pipeline(picker_model=str(tmp_path / "picker.onnx"))(rgb), Pipeline()(rgb)
    assert 0 < np.median(np.linalg.norm(tuned.pick_uv - shipped.pick_uv, axis=1)) < 1


def test_keypoints_move_the_pickers_cut_points_to_where_the_user_puts_them(simulated, tmp_path):
    photo = read_split(simulated, "train")[0][0]
    truth, rgb = annotate(photo), read_photo(photo.path)
    shoots = Shoots.from_boxes(truth.boxes, np.ones(len(truth.boxes)))
    marks, size_wh = truth.landmarks_uv[:, 0] * 0.6 + truth.landmarks_uv[:, 2] * 0.4, (480, 320)
    rows = np.hstack([box_centres(truth.boxes), box_sizes_wh(truth.boxes), marks + 0.5])
    (tmp_path / "own").mkdir()
    shutil.copy(photo.path, tmp_path / "own" / "a.jpg")
    np.savetxt(tmp_path / "own" / "a.txt", np.insert(rows / (size_wh * 3), 0, 0, axis=1))
    (tmp_path / "own" / "data.yaml").write_text("train: .\nnames: [shoot]\nkpt_shape: [1, 2]")
    words = ["fit-picker", tmp_path / "own", "--out", tmp_path / "run", "--from", "picker"]
    assert "add a data set from `tea-train simulate`" in tea_train(*words).output
    changes = ["rounds=3", "photos_per_round=16", "batch_size=32", "learning_rate=2e-3"]
    assert tea_train(*words, simulated, *(f"--set={change}" for change in changes)).exit_code == 0
    weights = tmp_path / "run" / "picker.safetensors"
    assert tea_train("export", weights, "--data", simulated, "--float").exit_code == 0
    before, after = (
        np.linalg.norm(Pipeline(picker_model=model).pick(shoots, rgb).pick_uv - marks, axis=1)
        for model in ("picker", str(weights.with_suffix(".onnx")))
    )
    assert np.median(after) < 0.7 * np.median(before)


def test_an_unknown_recipe_key_is_refused(blobs, tmp_path):
    assert "did you mean 'steps'" in tea_train(*fit_words(blobs, tmp_path, "step=3")).output
