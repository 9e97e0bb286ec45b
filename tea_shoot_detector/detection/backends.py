"""Chooses how a detector's network is run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from numpy.typing import NDArray

from tea_shoot_detector.detection.model_files import DetectorInfo, find_model
from tea_shoot_detector.errors import ModelError, SettingsError
from tea_shoot_detector.settings import Settings


class Backend(Protocol):
    def __call__(self, rgb: NDArray, /) -> Sequence[NDArray]:
        """Letterboxed bytes (1, H, W, 3) to one batch of logits for each stride."""


def load_backend(settings: Settings) -> tuple[Backend, DetectorInfo]:
    path = find_model(settings.model, ".safetensors" if settings.device == "cuda" else ".onnx")
    if path.suffix == ".safetensors":
        return _load_on_torch(path, settings.device)
    if settings.device == "cuda":
        raise SettingsError(f"device is cuda, which needs a .safetensors model, not {path}")
    from tea_shoot_detector.detection.onnx_model import OnnxModel

    model = OnnxModel(path, settings.threads)
    return model, DetectorInfo.from_json(model.description, path)


def _load_on_torch(path: Path, device: str) -> tuple[Backend, DetectorInfo]:
    try:
        import torch

        from tea_shoot_detector.detection.torch_backend import TorchBackend
        from tea_shoot_detector.networks.weights import load_network
    except ModuleNotFoundError as error:
        raise ModelError(
            f"model {path} needs {error.name}: install it, or run the model's .onnx on the CPU"
        ) from error
    if device == "cuda" and not torch.cuda.is_available():
        raise SettingsError("device is cuda, but torch finds no CUDA device")
    on_gpu = device != "cpu" and torch.cuda.is_available()
    network, info = load_network(path, DetectorInfo)
    return TorchBackend(network, torch.device("cuda" if on_gpu else "cpu")), info
