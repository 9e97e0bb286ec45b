"""Where training runs, and at what precision."""

import os
from typing import TypeVar

import torch
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def best_device() -> torch.device:
    """Under `torchrun`, each process of a host takes its own GPU."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.cuda.set_device(index := int(os.environ.get("LOCAL_RANK", "0")))
    return torch.device("cuda", index)


def place_for_training(network: Network) -> Network:
    return network.to(best_device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it: emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
