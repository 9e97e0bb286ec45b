"""Trains a detector. The same call resumes an interrupted run."""

import copy
import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import update_bn
from tqdm import tqdm

from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.detection.letterbox import LARGEST_STRIDE
from tea_shoot_detector.detection.model_files import DetectorInfo, find_model
from tea_shoot_detector.detection.torch_backend import TorchBackend, to_network_input
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.labels import read_split
from tea_shoot_detector.evaluation.metrics import SCORING_CONFIDENCE, score_detector
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.networks.weights import build_network, load_network, save_network
from tea_shoot_detector.networks.yolov5 import ANCHORS_WH
from tea_shoot_training.checkpoints import load_checkpoint, save_checkpoint
from tea_shoot_training.crops import CropSampler
from tea_shoot_training.devices import mixed_precision, place_for_training
from tea_shoot_training.folders import claim_folder
from tea_shoot_training.loss import detection_loss
from tea_shoot_training.optimizers import Optimizer
from tea_shoot_training.recipe import Recipe

NORM_BATCHES = 5


class Run:
    def __init__(
        self, data: Path, recipe: Recipe, out: Path, mix: list[Path], start_from: str | None
    ) -> None:
        self.recipe, self.out = recipe, out
        photos, classes = read_split(data, "train")
        self.valid, _ = read_split(data, "valid")
        mixed_in = []
        for other in mix:
            more, other_classes = read_split(other, "train")
            if not recipe.merge_classes and other_classes != classes:
                raise InputError(f"{other} has classes {other_classes}, but {data} has {classes}")
            mixed_in += more
        self.sampler = CropSampler(photos, mixed_in, recipe)
        torch.manual_seed(recipe.seed)
        self.network, self.info = _first_network(
            recipe, ["shoot"] if recipe.merge_classes else classes, start_from
        )
        self.device = place_for_training(self.network)
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.optimizer = Optimizer(
            self.network, recipe.optimizer, recipe.learning_rate, recipe.weight_decay
        )
        sources = {"data": str(data.resolve()), "mix": [str(path.resolve()) for path in mix]}
        claim_folder(out, {**sources, "start_from": start_from, **dataclasses.asdict(recipe)})

    def train(self) -> Path:
        """Train to the last step, and return the file of the best weights."""
        recipe, checkpoint = self.recipe, self.out / "checkpoint.safetensors"
        state: Any = ([self.network, self.average], self.optimizer.parts)
        history = load_checkpoint(checkpoint, *state)["history"] if checkpoint.exists() else []
        first = history[-1]["step"] if history else 0
        anchors = torch.tensor(self.info.anchors_wh, device=self.device)
        losses = []
        for step in tqdm(range(first, recipe.steps), initial=first, total=recipe.steps):
            crops, targets = (
                torch.from_numpy(x).to(self.device)
                for x in self.sampler.batch(step, recipe.crop_size)
            )
            with mixed_precision(self.device):
                levels = self.network(to_network_input(crops))
            loss = detection_loss(levels, targets, anchors)
            self.optimizer.descend(loss * recipe.batch_size, (step + 1) / recipe.steps)
            _follow(self.average, self.network, min((step + 1) / (step + 20), 0.998))
            losses.append(loss.item())
            if (step + 1) % recipe.validate_every == 0 or step + 1 == recipe.steps:
                self._validate(history, step + 1, float(np.mean(losses)))
                save_checkpoint(checkpoint, state[0], state[1], {"history": history})
                losses = []
        return self.out / "best.safetensors"

    def _refresh_batch_norm(self) -> None:
        """Measure the averaged network's own statistics, on pictures of the size that it runs at.

        ODConv normalises whole-picture means, which vary so little that stale statistics, or ones
        from small crops, drive its gates to their limits.
        """
        side = self.recipe.input_size + -self.recipe.input_size % LARGEST_STRIDE
        crops = (self.sampler.batch(index, side)[0] for index in range(NORM_BATCHES))
        with mixed_precision(self.device):
            update_bn(
                (to_network_input(torch.from_numpy(x).to(self.device)) for x in crops), self.average
            )

    def _validate(self, history: list[dict[str, float]], step: int, loss: float) -> None:
        self._refresh_batch_norm()
        loaded = (TorchBackend(self.average, self.device), self.info)
        accuracy = score_detector(
            Detector(loaded=loaded, confidence=SCORING_CONFIDENCE), self.valid
        )
        info = dataclasses.replace(self.info, confidence=round(max(accuracy.confidence, 0.05), 2))
        save_network(self.out / "last.safetensors", self.average, info)
        if all(accuracy.ap50 >= earlier["ap50"] for earlier in history):
            save_network(self.out / "best.safetensors", self.average, info)
        history.append({"step": step, "loss": loss, **dataclasses.asdict(accuracy)})
        write_atomically(self.out / "history.json", json.dumps(history, indent=1).encode())
        tqdm.write("  ".join(f"{name} {value:.4g}" for name, value in history[-1].items()))


def _first_network(
    recipe: Recipe, classes: list[str], start_from: str | None
) -> tuple[nn.Module, DetectorInfo]:
    if start_from is None:
        design = dataclasses.asdict(recipe.architecture)
        info = DetectorInfo(design, classes, np.array(ANCHORS_WH).tolist(), recipe.input_size)
        return build_network(info), info
    network, known = load_network(find_model(start_from, ".safetensors"), DetectorInfo)
    info = dataclasses.replace(known, classes=classes, input_size=recipe.input_size)
    if len(classes) != len(known.classes):
        network.heads = build_network(info).heads
    return network, info


@torch.no_grad()
def _follow(average: nn.Module, network: nn.Module, decay: float) -> None:
    """One step of the exponential moving average of the weights."""
    for slow, fast in zip(average.parameters(), network.parameters(), strict=True):
        slow.lerp_(fast, 1 - decay)
