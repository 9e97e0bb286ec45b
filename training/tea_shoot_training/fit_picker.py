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
from tea_shoot_detector.evaluation.datasets import read_training_photos
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.networks.picker import PickerNetwork
from tea_shoot_detector.networks.weights import load_network, save_network
from tea_shoot_detector.schema import setting
from tea_shoot_training.annotations import has_depth, has_keypoints
from tea_shoot_training.checkpoints import read_checkpoint, restore, save_checkpoint
from tea_shoot_training.devices import best_device, mixed_precision, place_for_training
from tea_shoot_training.folders import claim_folder, input_digests
from tea_shoot_training.optimizers import Optimizer
from tea_shoot_training.picker_examples import shuffled_examples
from tea_shoot_training.picker_loss import picker_losses

FINE_TUNING = {"rounds": 30, "learning_rate": 0.0005}


@dataclass(frozen=True)
class PickerRecipe:
    rounds: int = setting(220, "Each round cuts fresh crops, trains on them and saves.", 1, 10**6)
    photos_per_round: int = setting(300, "Drawn at random from all the data.", 1, 5000)
    batch_size: int = setting(128, "Crops in a step.", 2, 4096)
    optimizer: Literal["muon", "sgd"] = setting("muon", "As for the detector.")
    learning_rate: float = setting(0.003, "The peak, after warming up.", 1e-7, 1.0)
    final_rate: float = setting(0.01, "The last learning rate, as a share of the peak.", 0.0, 1.0)
    weight_decay: float = setting(0.03, "On convolution kernels only.", 0.0, 1.0)
    detector: str = setting("", "Also train on this detector's boxes, right and wrong.")
    seed: int = setting(0, "Fixes the first weights and every crop.", 0, 2**31)


def _box_finder(model: str) -> Callable[[Path], NDArray]:
    detector = Detector(model, threads=torch.get_num_threads())
    return functools.cache(lambda path: detector(read_photo(path)).boxes)


def _chances(photos: list[LabelledPhoto]) -> NDArray:
    """Real keypoints are few and precious, so their photos get half the draws."""
    marked = np.array([has_keypoints(photo) for photo in photos])
    weights = 1 / np.where(marked, marked.sum(), (~marked).sum())
    return weights / weights.sum()


def fit_picker(data: list[Path], recipe: PickerRecipe, out: Path, start_from: str | None) -> Path:
    photos = [photo for source in data for photo in read_training_photos(source)]
    if not any(map(has_depth, photos)):
        raise InputError(
            "without depth to train on, the picker's 3D poses would go wrong: "
            "add a data set from `tea-train simulate`"
        )
    chances = _chances(photos)
    detect = _box_finder(recipe.detector) if recipe.detector else None
    torch.manual_seed(recipe.seed)
    network: torch.nn.Module = PickerNetwork()
    if start_from:
        network, _ = load_network(find_model(start_from, ".safetensors"), PickerInfo)
    device = best_device()
    optimizer = Optimizer(place_for_training(network), recipe)
    sources = {"data": [str(path.resolve()) for path in data], "start_from": start_from}
    digests = input_digests(photos, [start_from])
    claim_folder(out, "fit-picker", sources | dataclasses.asdict(recipe) | digests)
    checkpoint, weights = out / "checkpoint.safetensors", out / "picker.safetensors"
    state: Any = ([network], optimizer.parts)
    first = restore(read_checkpoint(checkpoint), *state).get("rounds", 0)
    for number in tqdm(range(first, recipe.rounds), initial=first, total=recipe.rounds):
        rng = np.random.default_rng([recipe.seed, number])
        drawn = [
            photos[index] for index in rng.choice(len(photos), recipe.photos_per_round, p=chances)
        ]
        examples = {
            k: torch.from_numpy(v).to(device)
            for k, v in shuffled_examples(drawn, rng, detect).items()
        }
        steps = len(examples["crops"]) // recipe.batch_size
        if not steps:
            raise InputError("a round gave less than one batch: raise photos_per_round")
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
