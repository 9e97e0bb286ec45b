"""A pretrained vision transformer's view of the training photos, as targets to imitate.

Few photos teach a network little of what leaves, stems and buds are. The transformer knows, but is
far too slow for every crop. So it sees each photo once, and its maps are warped with the crops.
"""

import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.letterbox import shrink_or_grow
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.resources import cache_directory
from tea_shoot_training.devices import best_device, mixed_precision

HINT_CHANNELS = 64
MAX_HINTED_PHOTOS = 400
WINDOW = 448  # four windows cost half as much as one picture of twice the side
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def hint_maps(model: str, photos: list[Path]) -> dict[Path, NDArray]:
    """Square maps (G, G, HINT_CHANNELS) of unit variance, for up to MAX_HINTED_PHOTOS photos."""
    chosen = [photos[i] for i in np.random.default_rng(0).permutation(len(photos))]
    chosen = chosen[:MAX_HINTED_PHOTOS]
    key = hashlib.sha256(model.encode())
    for path in chosen:
        key.update(path.read_bytes())
    cached = cache_directory() / "hints" / f"{key.hexdigest()}.npy"
    if not cached.exists():
        describe = _load_describer(model)
        maps = np.stack([describe(path) for path in tqdm(chosen, desc=f"Running {model}")])
        np.save(content := io.BytesIO(), _principal_components(maps))
        write_atomically(cached, content.getvalue())
    return dict(zip(chosen, np.load(cached), strict=True))


def _load_describer(model: str) -> Callable[[Path], NDArray]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from transformers import Dinov2Model

    device = best_device()
    try:
        network = Dinov2Model.from_pretrained(model, use_safetensors=True).to(device).eval()
    except (OSError, ValueError) as error:
        raise ModelError(
            f"cannot load the hint_model '{model}' ({str(error).splitlines()[0]}): "
            "name a folder that holds it, or train without it by `--set hint_model=`"
        ) from error
    cells = WINDOW // network.config.patch_size

    def describe(path: Path) -> NDArray:
        rgb = shrink_or_grow(read_photo(path), (2 * WINDOW, 2 * WINDOW)) / 255
        pixels = torch.tensor((rgb - IMAGENET_MEAN) / IMAGENET_SPREAD, dtype=torch.float32)
        windows = pixels.view(2, WINDOW, 2, WINDOW, 3).permute(0, 2, 4, 1, 3).flatten(0, 1)
        with torch.inference_mode(), mixed_precision(device):
            tokens = network(windows.to(device)).last_hidden_state[:, 1:]
        grid = tokens.reshape(2, 2, cells, cells, -1).transpose(1, 2)
        return grid.reshape(2 * cells, 2 * cells, -1).half().cpu().numpy()

    return describe


def _principal_components(maps: NDArray) -> NDArray:
    # The mean at each place holds the position code, which no crop could predict.
    mean = maps.mean(axis=0, dtype=np.float32)
    sample = (maps[:, ::3, ::3] - mean[::3, ::3]).reshape(-1, maps.shape[-1])
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    spreads = np.sqrt(variances[-HINT_CHANNELS:].clip(1e-6))
    # Half whitened: fine distinctions count, but less than coarse ones.
    projection = axes[:, -HINT_CHANNELS:] / np.sqrt(spreads * spreads.mean())
    return np.stack([((grid - mean) @ projection).astype(np.float16) for grid in maps])
