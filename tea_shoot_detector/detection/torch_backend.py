"""Runs a detector's network on torch."""

import torch
from numpy.typing import NDArray
from torch import Tensor, nn


def to_network_input(rgb: Tensor) -> Tensor:
    """Bytes (B, H, W, 3) to floats (B, 3, H, W) in 0..1."""
    return rgb.permute(0, 3, 1, 2).float() / 255


class TorchBackend:
    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self._device, self.device = device, device.type
        self._network = network.to(device).eval()

    def __call__(self, rgb: NDArray) -> list[NDArray]:
        with torch.inference_mode():
            images = to_network_input(torch.from_numpy(rgb).to(self._device))
            return [level.cpu().numpy() for level in self._network(images)]
