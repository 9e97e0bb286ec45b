"""Everything needed to resume a run, in one safetensors file."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from tea_shoot_detector.detection.model_files import FORMAT_VERSION, check_format_version
from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.files import write_atomically


def save_checkpoint(
    path: Path,
    networks: list[nn.Module],
    optimizers: list[torch.optim.Optimizer],
    progress: dict[str, Any],
) -> None:
    tensors = {"progress": torch.tensor(list(json.dumps(progress).encode()), dtype=torch.uint8)}
    for index, network in enumerate(networks):
        tensors |= {f"network{index}/{name}": value for name, value in network.state_dict().items()}
    for index, optimizer in enumerate(optimizers):
        for slot, state in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer{index}/{slot}.{name}": value for name, value in state.items()}
    metadata = {"format_version": str(FORMAT_VERSION)}
    packed = {name: value.contiguous() for name, value in tensors.items()}
    write_atomically(path, safetensors.torch.save(packed, metadata))


def read_checkpoint(path: Path) -> bytes:
    """The checked content of the file, or nothing if there is none yet."""
    if not path.exists():
        return b""
    try:
        with safetensors.safe_open(path, "pt") as file:
            check_format_version(int(file.metadata()["format_version"]), path)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ModelError(f"checkpoint {path} is damaged: {error}") from error
    return path.read_bytes()


def restore(
    checkpoint: bytes, networks: list[nn.Module], optimizers: list[torch.optim.Optimizer]
) -> dict[str, Any]:
    """Fill the networks and optimisers in place, and return the saved progress."""
    if not checkpoint:
        return {}
    tensors = safetensors.torch.load(checkpoint)
    progress = json.loads(tensors.pop("progress").numpy().tobytes())
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        group, name = key.split("/")
        groups[group][name] = value
    for index, network in enumerate(networks):
        try:
            network.load_state_dict(groups[f"network{index}"])
        except RuntimeError as error:
            raise ModelError("the checkpoint is another network's: choose another --out") from error
    for index, optimizer in enumerate(optimizers):
        slots = [value for group in optimizer.param_groups for value in group["params"]]
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in groups[f"optimizer{index}"].items():
            slot, name = key.split(".")
            # Fused optimisers need their state laid out in memory as its parameter is.
            like = slots[int(slot)]
            state[int(slot)][name] = torch.empty_like(like).copy_(value) if value.ndim else value
        optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    return progress
