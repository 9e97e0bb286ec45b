"""LAMP channel pruning (Lee et al., 2021), which really removes the channels."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import torch
import torch_pruning
from torch import nn

from tea_shoot_detector.errors import SettingsError
from tea_shoot_detector.networks.costs import PROBE_SIDE, gflops, output_areas, parameter_count
from tea_shoot_detector.networks.heads import DetectorNetwork
from tea_shoot_detector.networks.light_blocks import GhostConv
from tea_shoot_detector.networks.odconv import ODConv

SHARE_TAKEN_BEFORE_RESCORING = 0.15


@dataclass(frozen=True)
class Budget:
    gflops: float
    parameters: float = float("inf")


class Pruner:
    """Sets of channels that must go together, each named by the first layer that makes them."""

    def __init__(self, network: DetectorNetwork) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about BiFPN's shares, which have no channels
            self._graph = torch_pruning.DependencyGraph().build_dependency(
                network.eval(), torch.zeros(1, 3, PROBE_SIDE, PROBE_SIDE)
            )
        fixed = set(_layers_of_fixed_shape(network))
        self.roots: list[nn.Conv2d] = [
            group[0].dep.target.module
            for group in self._graph.get_all_groups(list(network.heads), (nn.Conv2d,))
            if not any(member.dep.target.module in fixed for member in group)
        ]

    def group(self, root: nn.Conv2d, channels: list[int]) -> torch_pruning.Group:
        return self._graph.get_pruning_group(root, torch_pruning.prune_conv_out_channels, channels)

    def weakest(self, root: nn.Conv2d, count: int) -> tuple[float, list[int]]:
        """The mean LAMP score of the set's `count` weakest channels, and their indices."""
        whole = self.group(root, list(range(root.out_channels)))
        squares = torch_pruning.importance.GroupMagnitudeImportance(normalizer=None)(whole)
        ranked, channels = squares.sort()
        scores = ranked / ranked.flip(0).cumsum(0).flip(0)
        return scores[:count].mean().item(), channels[:count].tolist()


def prune(
    network: DetectorNetwork, input_size: int, budget: Budget, multiple: int, area_bias: float
) -> None:
    """Remove the weakest channels, `multiple` at a time, until `network` is within `budget`.

    LAMP alone is blind to cost, and spares the narrow, early layers that take most of the time.
    So scores are divided by their map's area to the power `area_bias`.
    """
    pruner, areas = Pruner(network), output_areas(network, input_size)

    def fits() -> bool:
        return gflops(areas) <= budget.gflops and parameter_count(network) <= budget.parameters

    while not fits():
        offers = [
            (*pruner.weakest(root, root.out_channels % multiple or multiple), root)
            for root in pruner.roots
            if root.out_channels > multiple
        ]
        if not offers:
            raise SettingsError(
                f"this network cannot go below {gflops(areas):.2f} GFLOPs and "
                f"{parameter_count(network):,} parameters in multiples of {multiple} channels"
            )
        offers.sort(key=lambda offer: offer[0] / areas[offer[2]] ** area_bias)
        for _, channels, root in offers[: int(SHARE_TAKEN_BEFORE_RESCORING * len(offers)) + 1]:
            if not fits():
                pruner.group(root, channels).prune()


def _layers_of_fixed_shape(network: DetectorNetwork) -> Iterator[nn.Module]:
    """Layers that tie channels together in ways that the pruner cannot follow."""
    for module in network.modules():
        if isinstance(module, ODConv):
            yield from module.modules()
        elif isinstance(module, GhostConv):
            yield module.cheap.conv
        elif isinstance(module, nn.Conv2d) and module.groups not in (1, module.out_channels):
            yield module
