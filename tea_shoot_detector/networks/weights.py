"""Saves and loads networks as half-precision safetensors."""

import dataclasses
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from tea_shoot_detector import schema
from tea_shoot_detector.detection.model_files import (
    METADATA_KEY,
    AnyInfo,
    DetectorInfo,
    ModelInfo,
    read_info,
)
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.networks.costs import gflops, output_areas, parameter_count
from tea_shoot_detector.networks.edge import build_edge
from tea_shoot_detector.networks.heads import DetectorNetwork
from tea_shoot_detector.networks.picker import PickerNetwork
from tea_shoot_detector.networks.yolov5 import Architecture, build_yolov5


def build_detector(info: DetectorInfo) -> DetectorNetwork:
    if info.family == "edge":
        return build_edge(len(info.classes))
    return build_yolov5(schema.build(Architecture, info.architecture), len(info.classes))


def build_network(info: ModelInfo) -> nn.Module:
    return build_detector(info) if isinstance(info, DetectorInfo) else PickerNetwork()


def save_network(path: Path, network: nn.Module, info: ModelInfo) -> None:
    write_atomically(path, network_bytes(network, info))


def network_bytes(network: nn.Module, info: ModelInfo) -> bytes:
    info = dataclasses.replace(info, parameters=parameter_count(network))
    if isinstance(info, DetectorInfo):
        info = dataclasses.replace(info, gflops=gflops(output_areas(network, info.input_size)))
    # Variances can exceed half precision's range, and are few.
    tensors = {
        name: (value.half() if value.ndim > 1 else value).contiguous()
        for name, value in network.state_dict().items()
    }
    return safetensors.torch.save(tensors, {METADATA_KEY: info.to_json()})


def _take_widths(network: nn.Module, tensors: dict[str, Tensor]) -> None:
    """Pruning leaves each layer its own width, which the shapes of its weights record."""
    for prefix, layer in network.named_modules():
        weight = tensors.get(f"{prefix}.weight")
        if weight is None or weight.shape == layer.weight.shape:
            continue
        if isinstance(layer, nn.Conv2d):
            if layer.groups > 1:
                layer.groups = layer.groups * len(weight) // layer.out_channels
            layer.out_channels, layer.in_channels = len(weight), weight.shape[1] * layer.groups
        elif isinstance(layer, nn.BatchNorm2d):
            layer.num_features = len(weight)
        for name, value in layer.state_dict(keep_vars=True).items():
            shape = tensors.get(f"{prefix}.{name}", value).shape
            value.data = torch.empty(shape, dtype=value.dtype)


def load_network(path: Path, kind: type[AnyInfo]) -> tuple[nn.Module, AnyInfo]:
    info = read_info(path, kind)
    try:
        network = build_network(info)
        tensors = safetensors.torch.load_file(path)
        _take_widths(network, tensors)
        network.load_state_dict(tensors)
    except (safetensors.SafetensorError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise ModelError(f"model {path} is damaged or not a safetensors file: {cause}") from error
    return network.eval(), info
