"""Trains a detector. The same call resumes an interrupted run."""

import copy
import dataclasses
import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import update_bn
from tqdm import tqdm

from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.detection.letterbox import LARGEST_STRIDE
from tea_shoot_detector.detection.torch_backend import TorchBackend, to_network_input
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.datasets import read_sound_dataset, read_split, take_split
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.evaluation.metrics import (
    RECALL_WEIGHT,
    compare_photos,
    score,
)
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.networks.blocks import fold_batch_norm
from tea_shoot_detector.networks.weights import save_network
from tea_shoot_training.checkpoints import read_checkpoint, restore, save_checkpoint
from tea_shoot_training.crops import CropSampler
from tea_shoot_training.curves import draw_curves
from tea_shoot_training.data.prepare import is_prepared
from tea_shoot_training.data.sources import refuse_shared_sources
from tea_shoot_training.devices import mixed_precision, place_for_training
from tea_shoot_training.folders import claim_folder, input_digests
from tea_shoot_training.objective import Objective
from tea_shoot_training.optimizers import Optimizer
from tea_shoot_training.recipe import Recipe
from tea_shoot_training.starting import first_network, load_detector
from tea_shoot_training.team import Team

NORM_BATCHES, NORM_CROPS = 3, 16
SMALL_START_ZOOM = 0.7

History = list[dict[str, float]]


@dataclass(frozen=True)
class Sources:
    """What a run learns from."""

    data: Path
    mix: tuple[Path, ...] = ()
    start_from: str | None = None
    teachers: tuple[str, ...] = ()

    def as_settings(self) -> dict[str, Any]:
        paths = {"data": str(self.data.resolve()), "mix": [str(p.resolve()) for p in self.mix]}
        return {**dataclasses.asdict(self), **paths}


class Run:
    def __init__(self, sources: Sources, recipe: Recipe, out: Path) -> None:
        self.recipe, self.out, self.team = recipe, out, Team()
        dataset = read_sound_dataset(sources.data)
        photos, self.valid = (take_split(dataset, s, sources.data) for s in ("train", "valid"))
        if not is_prepared(sources.data):
            refuse_shared_sources(dataset)
        classes = self.labelled_classes = dataset.classes
        if not any(photo.labels for photo in self.valid):
            raise InputError(f"the split 'valid' of {sources.data} has no labelled shoots")
        mixed_in = _read_mix(sources, None if recipe.merge_classes else classes)
        per_step = recipe.batch_size * self.team.size
        self.steps = math.ceil(recipe.epochs * len(photos) / per_step) or recipe.steps
        torch.manual_seed(recipe.seed)
        teachers = {name: load_detector(name) for name in sources.teachers}
        classes = ["shoot"] if recipe.merge_classes else classes
        self.network, self.info = first_network(
            recipe, classes, photos, sources.start_from, teachers
        )
        if self.team.leads:
            models = [sources.start_from, *sources.teachers]
            digests = input_digests([*photos, *self.valid, *mixed_in], models)
            claim_folder(out, "fit", sources.as_settings() | dataclasses.asdict(recipe) | digests)
        with self.team.one_first_on_each_host():
            self.sampler = CropSampler(photos, mixed_in, recipe)
        tutors = [network for network, _ in teachers.values()]
        for tutor in tutors:
            fold_batch_norm(tutor)
            place_for_training(tutor).eval().requires_grad_(False)
        self.objective = Objective(self.network, self.info.anchors_wh, tutors, recipe)
        place_for_training(self.objective)
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.optimizer = Optimizer(self.objective, recipe)

    def train(self) -> Path:
        """Train to the last step, and return the file of the best weights."""
        team, checkpoint = self.team, self.out / "checkpoint.safetensors"
        networks: list[nn.Module] = [self.objective, self.average]
        saved = team.from_leader(lambda: read_checkpoint(checkpoint))
        history = restore(saved, networks, self.optimizer.parts).get("history", [])
        first = history[-1]["step"] if history else 0
        objective, losses = team.averaging_gradients(self.objective), defaultdict(list)
        steps = range(first + 1, self.steps + 1)
        for step in tqdm(steps, initial=first, total=self.steps, disable=not team.leads):
            parts = objective(*self._batch(step))
            total = torch.stack(list(parts.values())).sum()
            self.optimizer.descend(total * self.recipe.batch_size * team.size, step / self.steps)
            _follow(self.average, self.network, min(step / (step + 19), 0.998))
            for name, loss in parts.items():
                losses[f"{name}_loss"].append(loss.item())
            if team.leads and (step % self.recipe.validate_every == 0 or step == self.steps):
                means = {name: float(np.mean(losses.pop(name))) for name in list(losses)}
                self._validate(history, {"step": step, **means})
                save_checkpoint(checkpoint, networks, self.optimizer.parts, {"history": history})
        return self.out / "best.safetensors"

    def _batch(self, step: int) -> list[torch.Tensor]:
        recipe, team = self.recipe, self.team
        zoom = SMALL_START_ZOOM if step <= recipe.small_start * self.steps else 1.0
        side = _whole_cells(recipe.crop_size * zoom)
        batch = self.sampler.batch(step * team.size + team.rank, side, recipe.batch_size, zoom)
        return [torch.from_numpy(array).to(team.device) for array in batch]

    def _refresh_batch_norm(self) -> None:
        """Measure the averaged network's own statistics, on pictures of the size that it runs at.

        ODConv normalises whole-picture means, which vary so little that stale statistics, or ones
        from small crops, drive its gates to their limits.
        """
        side, device = _whole_cells(self.recipe.input_size), self.team.device
        crops = (self.sampler.batch(index, side, NORM_CROPS).rgb for index in range(NORM_BATCHES))
        with mixed_precision(device):
            update_bn(
                (to_network_input(torch.from_numpy(x).to(device)) for x in crops), self.average
            )

    def _validate(self, history: History, row: dict[str, float]) -> None:
        self._refresh_batch_norm()
        loaded = (TorchBackend(self.average, self.team.device), self.info)
        detector = Detector(loaded=loaded)
        comparisons = compare_photos(detector, self.valid, self.labelled_classes)
        accuracy = score(comparisons, self.recipe.confidence)
        history.append(row | dataclasses.asdict(accuracy))
        confidence = self.recipe.confidence or round(max(accuracy.confidence, 0.05), 2)
        info = dataclasses.replace(self.info, confidence=confidence)
        save_network(self.out / "last.safetensors", self.average, info)
        merits = [_merit(earlier, self.recipe.best_by) for earlier in history]
        if merits[-1] == max(merits):
            save_network(self.out / "best.safetensors", self.average, info)
        write_atomically(self.out / "history.json", json.dumps(history, indent=1).encode())
        draw_curves(history, self.out / "curves.png")
        tqdm.write("  ".join(f"{key} {round(value, 4)}" for key, value in history[-1].items()))


def _merit(row: dict[str, float], best_by: str) -> float:
    if best_by == "recall_precision":
        return RECALL_WEIGHT * row["recall"] + (1 - RECALL_WEIGHT) * row["precision"]
    return row["ap50"] + row["ap50_95"]


def _whole_cells(side: float) -> int:
    return math.ceil(side / LARGEST_STRIDE) * LARGEST_STRIDE


def _read_mix(sources: Sources, classes: list[str] | None) -> list[LabelledPhoto]:
    photos = []
    for other in sources.mix:
        more, other_classes = read_split(other, "train")
        if classes is not None and other_classes != classes:
            raise InputError(
                f"{other} has classes {other_classes}, but {sources.data} has {classes}"
            )
        photos += more
    return photos


@torch.no_grad()
def _follow(average: nn.Module, network: nn.Module, decay: float) -> None:
    """One step of the exponential moving average of the weights."""
    for slow, fast in zip(average.parameters(), network.parameters(), strict=True):
        slow.lerp_(fast, 1 - decay)
