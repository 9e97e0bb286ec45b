"""Saves and loads networks as half-precision safetensors."""

from pathlib import Path

import safetensors
import safetensors.torch
from torch import nn

from tea_shoot_detector import schema
from tea_shoot_detector.detection.model_files import (
    METADATA_KEY,
    AnyInfo,
    DetectorInfo,
    ModelInfo,
)
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.networks.picker import PickerNetwork
from tea_shoot_detector.networks.yolov5 import Architecture, YoloV5


def build_network(info: ModelInfo) -> nn.Module:
    if isinstance(info, DetectorInfo):
        return YoloV5(schema.build(Architecture, info.architecture), len(info.classes))
    return PickerNetwork()


def save_network(path: Path, network: nn.Module, info: ModelInfo) -> None:
    # Variances can exceed half precision's range, and are few.
    tensors = {
        name: (value.half() if value.ndim > 1 else value).contiguous()
        for name, value in network.state_dict().items()
    }
    write_atomically(path, safetensors.torch.save(tensors, {METADATA_KEY: info.to_json()}))


def load_network(path: Path, kind: type[AnyInfo]) -> tuple[nn.Module, AnyInfo]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            info = kind.from_json((file.metadata() or {}).get(METADATA_KEY), path)
        network = build_network(info)
        network.load_state_dict(safetensors.torch.load_file(path))
    except (safetensors.SafetensorError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"model {path} is damaged or not a safetensors file: {cause}") from error
    return network.eval(), info
