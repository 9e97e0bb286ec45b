"""The network that a run starts from, and its teachers."""

import dataclasses

from tea_shoot_detector.detection.model_files import DetectorInfo, find_model
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.networks.weights import load_network
from tea_shoot_detector.networks.yolov5 import YoloV5
from tea_shoot_training.anchors import box_sizes_at, fit_anchors
from tea_shoot_training.recipe import Recipe

Model = tuple[YoloV5, DetectorInfo]


def load_detector(model: str) -> Model:
    network, info = load_network(find_model(model, ".safetensors"), DetectorInfo)
    assert isinstance(network, YoloV5)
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
        network = YoloV5(recipe.architecture, len(classes))
        design = dataclasses.asdict(recipe.architecture)
        info = DetectorInfo(design, classes, anchors[0], recipe.input_size)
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
    for layer in [network.backbone.stem, *network.backbone.stages][: recipe.frozen_stages]:
        layer.requires_grad_(False)
    return network, info
