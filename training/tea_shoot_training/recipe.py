"""The settings of one training run."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tea_shoot_detector import schema
from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.files import read_yaml
from tea_shoot_detector.networks.yolov5 import Architecture
from tea_shoot_detector.schema import setting

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Recipe:
    family: Literal["yolov5", "edge"] = setting("yolov5", "The network, when not fine-tuning.")
    architecture: Architecture = setting(Architecture(), "The switches of `yolov5`.")  # noqa: RUF009
    pretrained: str = setting("", "First weights for the backbone of `edge`: hub name or folder.")
    merge_classes: bool = setting(True, "Train all classes as one, `shoot`.")
    input_size: int = setting(640, "The long side that the model will run at.", 64, 4096)
    crop_size: int = setting(320, "The side of a training crop, a multiple of 32.", 64, 4096)
    steps: int = setting(3000, "Optimiser steps.", 1, 10**8)
    epochs: int = setting(0, "If not 0, replaces `steps`: crops for each photo.", 0, 10**6)
    batch_size: int = setting(16, "Crops in a step, in each process.", 2, 4096)
    optimizer: Literal["muon", "sgd"] = setting("muon", "The papers use `sgd`.")
    learning_rate: float = setting(0.002, "The peak, after warming up.", 1e-7, 1.0)
    final_rate: float = setting(0.01, "The last learning rate, as a share of the peak.", 0.0, 1.0)
    frozen_stages: int = setting(0, "Backbone stages left as they are, from the stem.", 0, 5)
    small_start: float = setting(0.0, "The share of steps on cheaper, shrunken crops.", 0.0, 1.0)
    weight_decay: float = setting(0.05, "On convolution kernels only.", 0.0, 1.0)
    min_zoom: float = setting(0.5, "The smallest scale, against the input size.", 0.05, 1.0)
    max_zoom: float = setting(1.8, "The largest scale.", 1.0, 8.0)
    max_turn: float = setting(180.0, "Degrees, either way.", 0.0, 180.0)
    mosaic: float = setting(0.5, "The share of crops pieced from four photos.", 0.0, 1.0)
    colour: float = setting(1.0, "The strength of colour, blur and noise changes.", 0.0, 2.0)
    paste: float = setting(0.0, "Outlined shoots pasted into 320x320 pixels.", 0.0, 20.0)
    mask_weight: float = setting(0.0, "Of a loss on the shoots' outlines.", 0.0, 100.0)
    hint_model: str = setting("", "A DINOv2 model, by hub name or folder, to imitate.")
    hint_weight: float = setting(1.0, "Of the loss against `hint_model`.", 0.0, 100.0)
    response_weight: float = setting(1.0, "Of the loss against teachers' answers.", 0.0, 100.0)
    feature_weight: float = setting(2.0, "Of the loss against a teacher's maps.", 0.0, 100.0)
    relation_weight: float = setting(0.5, "Of the loss on likeness between places.", 0.0, 100.0)
    best_by: Literal["ap", "recall_precision"] = setting("ap", "The latter weighs them 3:2.")
    confidence: float = setting(0.0, "The model's default; 0 is the best on `valid`.", 0.0, 0.99)
    mix_share: float = setting(0.5, "The share of crops from the `--mix` data.", 0.0, 1.0)
    mix_zoom: float = setting(1.0, "Enlarges the `--mix` photos by this much more.", 0.25, 4.0)
    cache_megabytes: int = setting(4000, "Memory for decoded photos.", 0, 10**6)
    validate_every: int = setting(500, "Steps between scoring and checkpoints.", 1, 10**8)
    seed: int = setting(0, "Fixes the first weights and every crop.", 0, 2**31)

    def __post_init__(self) -> None:
        if self.crop_size % 32:
            raise SettingsError(f"crop_size is {self.crop_size}, but must be a multiple of 32")


def parse_changes(changes: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` words. A value is JSON if it can be, and else text."""
    values = {}
    for change in changes:
        key, _, text = change.partition("=")
        try:
            values[key] = json.loads(text)
        except ValueError:
            values[key] = text
    return values


def find_recipe(name: str, folder: Path) -> Path:
    """One of the shipped files in `folder` by name, or a YAML file."""
    shipped = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    path = shipped.get(name, Path(name))
    if not path.is_file():
        raise SettingsError(f"recipe '{name}' is neither a file nor one of {', '.join(shipped)}")
    return path


def load_recipe(name: str, overrides: dict[str, Any]) -> Recipe:
    steps_win = {"epochs": 0} if "steps" in overrides else {}
    values = read_yaml(find_recipe(name, RECIPES)) | steps_win | overrides
    return schema.build(Recipe, values)


def chosen_recipe(name: str | None, start_from: str | None, changes: Iterable[str]) -> Recipe:
    """What a command's --recipe, --from and --set ask for."""
    return load_recipe(name or ("fine_tune" if start_from else "scratch"), parse_changes(changes))
