"""The network that a run starts from, and its teachers."""

import dataclasses

from tea_shoot_detector.detection.model_files import DetectorInfo, find_model
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.networks.heads import DetectorNetwork
from tea_shoot_detector.networks.weights import build_detector, load_network
from tea_shoot_training.anchors import box_sizes_at, fit_anchors
from tea_shoot_training.pretrained import load_pretrained
from tea_shoot_training.recipe import Recipe

Model = tuple[DetectorNetwork, DetectorInfo]


def load_detector(model: str) -> Model:
    network, info = load_network(find_model(model, ".safetensors"), DetectorInfo)
    assert isinstance(network, DetectorNetwork)
    return network, info


def first_network(
    recipe: Recipe,
    classes: list[str],
    photos: list[LabelledPhoto],
    start_from: str | None,
    teachers: dict[str, Model],
) -> Model:
    if start_from is None:
        known_anchors = [info.anchors_wh for _, info in teachers.values()]
        anchors = known_anchors or [fit_anchors(box_sizes_at(photos, recipe.input_size)).tolist()]
        design = dataclasses.asdict(recipe.architecture) if recipe.family == "yolov5" else {}
        info = DetectorInfo(design, classes, anchors[0], recipe.input_size, family=recipe.family)
        network = build_detector(info)
        if recipe.pretrained:
            load_pretrained(network.backbone, recipe.pretrained)
    else:
        network, known = load_detector(start_from)
        info = dataclasses.replace(known, classes=classes, input_size=recipe.input_size)
        if len(classes) != len(known.classes):
            network.reset_heads(len(classes))
    for name, (_, teacher) in teachers.items():
        if teacher.classes != classes:
            raise ModelError(f"teacher {name} has classes {teacher.classes}, not {classes}")
        if teacher.anchors_wh != info.anchors_wh:
            raise ModelError(f"teacher {name} has other anchors than the student")
    stem, stages = map(network.backbone.get_submodule, ("stem", "stages"))
    for layer in [stem, *stages.children()][: recipe.frozen_stages]:
        layer.requires_grad_(False)
    return network, info
