"""Chooses how a detector's network is run."""

import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from numpy.typing import NDArray

from tea_shoot_detector.detection.model_files import DetectorInfo, find_model
from tea_shoot_detector.errors import ModelError, SettingsError
from tea_shoot_detector.settings import Settings


class Backend(Protocol):
    device: str  # "cpu" or "cuda"

    def __call__(self, rgb: NDArray, /) -> Sequence[NDArray]:
        """Letterboxed bytes (1, H, W, 3) to one batch of logits for each stride."""


def has_cuda() -> bool:
    try:
        # Importing torch costs a second and 200 MB, which a robot without the driver is spared.
        ctypes.CDLL("libcuda.so.1")
        import torch
    except (OSError, ImportError):
        return False
    return torch.cuda.is_available()


def load_backend(settings: Settings) -> tuple[Backend, DetectorInfo]:
    weights = find_model(settings.model, ".safetensors")
    is_for_torch = weights.suffix == ".safetensors"
    if settings.device == "cuda" and not is_for_torch:
        raise SettingsError(f"device is cuda, which needs a .safetensors model, not {weights}")
    if is_for_torch and settings.device != "cpu" and has_cuda():
        return _load_on_torch(weights, on_gpu=True)
    if settings.device == "cuda":
        raise SettingsError("device is cuda, but there is no torch that finds a CUDA device")
    if (path := find_model(settings.model, ".onnx")).suffix == ".safetensors":
        return _load_on_torch(path, on_gpu=False)
    from tea_shoot_detector.detection.onnx_model import OnnxModel

    model = OnnxModel(path, settings.threads)
    return model, DetectorInfo.from_json(model.description, path)


def _load_on_torch(path: Path, on_gpu: bool) -> tuple[Backend, DetectorInfo]:
    try:
        import torch

        from tea_shoot_detector.detection.graph_backend import GraphBackend, capture_on_cuda
        from tea_shoot_detector.detection.torch_backend import TorchBackend
        from tea_shoot_detector.networks.weights import load_network
    except ModuleNotFoundError as error:
        raise ModelError(
            f"model {path} needs {error.name}: install it, or run the model's .onnx on the CPU"
        ) from error
    network, info = load_network(path, DetectorInfo)
    if on_gpu:
        return GraphBackend(network, torch.device("cuda"), capture_on_cuda), info
    return TorchBackend(network, torch.device("cpu")), info
