"""The GPU back end: half precision, with the whole network replayed as one CUDA graph.

A light network's hundreds of kernels take longer to launch from Python than to run.
"""

from collections.abc import Callable

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tea_shoot_detector.detection.recent import RecentShapes
from tea_shoot_detector.detection.torch_backend import to_network_input
from tea_shoot_detector.networks.blocks import fold_batch_norm

WARM_UP_RUNS = 3

Step = Callable[[], None]


def capture_on_cuda(step: Step) -> Step:
    """Record `step`'s kernels. Replaying them reads and writes the same tensors."""
    # cuDNN chooses its algorithms in the first runs, which a graph cannot hold.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(WARM_UP_RUNS):
            step()
    torch.cuda.synchronize()
    # The node's worker may be running the old model while a new one is recorded.
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), capture_error_mode="thread_local"):
        step()
    return graph.replay


class GraphBackend:
    """It takes the network over. Bytes go to the device, which scales and reorders them."""

    def __init__(
        self, network: nn.Module, device: torch.device, capture: Callable[[Step], Step]
    ) -> None:
        self._network = _in_half_precision(network).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._device, self.device, self._capture = device, device.type, capture
        self._plans: RecentShapes[tuple[Tensor, Step, list[Tensor]]] = RecentShapes()

    @torch.inference_mode()
    def __call__(self, rgb: NDArray) -> list[NDArray]:
        source, replay, levels = self._plans.get(rgb.shape, lambda: self._plan(rgb.shape))
        source.copy_(torch.from_numpy(rgb))
        replay()
        return [level.cpu().numpy() for level in levels]

    def _plan(self, shape: tuple[int, ...]) -> tuple[Tensor, Step, list[Tensor]]:
        network, source = self._network, torch.zeros(shape, dtype=torch.uint8, device=self._device)
        levels: list[Tensor] = []

        def step() -> None:
            levels[:] = [level.float() for level in network(to_network_input(source).half())]

        return source, self._capture(step), levels


def _in_half_precision(network: nn.Module) -> nn.Module:
    """BatchNorm's variances do not fit half precision, so it is folded away or left in float."""
    fold_batch_norm(network)
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.half()
    return network
