"""Trains the picker. The same call resumes an interrupted run."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from tea_shoot_detector import Detector
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.model_files import PickerInfo, find_model
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.labels import read_split
from tea_shoot_detector.networks.picker import PickerNetwork
from tea_shoot_detector.networks.weights import load_network, save_network
from tea_shoot_detector.schema import setting
from tea_shoot_training.checkpoints import load_checkpoint, save_checkpoint
from tea_shoot_training.devices import mixed_precision, place_for_training
from tea_shoot_training.folders import claim_folder
from tea_shoot_training.optimizers import Optimizer
from tea_shoot_training.picker_examples import shuffled_examples
from tea_shoot_training.picker_loss import picker_losses


@dataclass(frozen=True)
class PickerRecipe:
    rounds: int = setting(220, "Each round cuts fresh crops, trains on them and saves.", 1, 10**6)
    photos_per_round: int = setting(300, "Drawn at random from all the data.", 1, 5000)
    batch_size: int = setting(128, "Crops in a step.", 2, 4096)
    optimizer: Literal["muon", "sgd"] = setting("muon", "As for the detector.")
    learning_rate: float = setting(0.003, "The peak, after warming up.", 1e-7, 1.0)
    weight_decay: float = setting(0.03, "On convolution kernels only.", 0.0, 1.0)
    detector: str = setting("", "Also train on this detector's boxes, right and wrong.")
    seed: int = setting(0, "Fixes the first weights and every crop.", 0, 2**31)


def _box_finder(model: str) -> Callable[[Path], NDArray]:
    detector = Detector(model, threads=torch.get_num_threads())
    return functools.cache(lambda path: detector(read_photo(path)).boxes)


def fit_picker(data: list[Path], recipe: PickerRecipe, out: Path, start_from: str | None) -> Path:
    photos = [photo for source in data for photo in read_split(source, "train")[0]]
    detect = _box_finder(recipe.detector) if recipe.detector else None
    torch.manual_seed(recipe.seed)
    network: torch.nn.Module = PickerNetwork()
    if start_from:
        network, _ = load_network(find_model(start_from, ".safetensors"), PickerInfo)
    device = place_for_training(network)
    optimizer = Optimizer(network, recipe.optimizer, recipe.learning_rate, recipe.weight_decay)
    sources = {"data": [str(path.resolve()) for path in data], "start_from": start_from}
    claim_folder(out, sources | dataclasses.asdict(recipe))
    checkpoint, weights = out / "checkpoint.safetensors", out / "picker.safetensors"
    state: Any = ([network], optimizer.parts)
    first = load_checkpoint(checkpoint, *state)["rounds"] if checkpoint.exists() else 0
    for number in tqdm(range(first, recipe.rounds), initial=first, total=recipe.rounds):
        rng = np.random.default_rng([recipe.seed, number])
        drawn = [photos[index] for index in rng.integers(len(photos), size=recipe.photos_per_round)]
        examples = {
            k: torch.from_numpy(v).to(device)
            for k, v in shuffled_examples(drawn, rng, detect).items()
        }
        steps = len(examples["crops"]) // recipe.batch_size
        if not steps:
            raise InputError("a round gave less than one batch: the picker needs outlined shoots")
        totals: dict[str, float] = defaultdict(float)
        for step in range(steps):
            rows = slice(step * recipe.batch_size, (step + 1) * recipe.batch_size)
            batch: dict[str, Tensor] = {name: values[rows] for name, values in examples.items()}
            with mixed_precision(device):
                output = network(batch["crops"], batch["depth_m"], batch["facts"])
            losses = picker_losses(output, batch)
            total = torch.stack(list(losses.values())).sum()
            optimizer.descend(total, (number + (step + 1) / steps) / recipe.rounds)
            for name, loss in losses.items():
                totals[name] += loss.item() / steps
        save_network(weights, network, PickerInfo())
        save_checkpoint(checkpoint, state[0], state[1], {"rounds": number + 1})
        tqdm.write("  ".join(f"{name} {value:.3f}" for name, value in totals.items()))
    return weights
