"""What a network costs: parameters, and the FLOPs of its convolutions."""

import torch
from torch import Tensor, nn

PROBE_SIDE = 64


def parameter_count(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def output_areas(detector: nn.Module, side: int) -> dict[nn.Conv2d, float]:
    """How many places each convolution is applied at, for a square input. Pruning keeps these."""
    areas = {}

    def record(layer: nn.Conv2d, _: object, output: Tensor) -> None:
        area = output.shape[2] * output.shape[3]
        # A single place is a pooled map, which stays one at any size.
        areas[layer] = area * (side / PROBE_SIDE) ** 2 if area > 1 else 1

    layers = [layer for layer in detector.modules() if isinstance(layer, nn.Conv2d)]
    hooks = [layer.register_forward_hook(record) for layer in layers]
    with torch.no_grad():
        detector.eval()(layers[0].weight.new_zeros(1, 3, PROBE_SIDE, PROBE_SIDE))
    for hook in hooks:
        hook.remove()
    return areas


def gflops(areas: dict[nn.Conv2d, float]) -> float:
    """Twice the multiply-accumulates, as in the papers."""
    return sum(2 * layer.weight.numel() * area for layer, area in areas.items()) / 1e9
