"""The light blocks of the HLTS-Model paper: PFD, and the units of FC3, GC3 and DSC3."""

import torch
from torch import Tensor, nn

from tea_shoot_detector.networks.blocks import ConvBlock, Parts


class ParallelDownsample(nn.Module):
    """PFD. Both branches see one map (PFD_1), or each sees one of two halves (PFD_2)."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        width = outputs // 2
        self.pooled = nn.Sequential(nn.MaxPool2d(2), ConvBlock(width, width))
        self.strided = nn.Sequential(
            ConvBlock(width, width, 3, stride=2, groups=width), ConvBlock(width, width)
        )

    def forward(self, x: Tensor | list[Tensor]) -> Tensor:
        first, second = x if isinstance(x, list) else (x, x)
        return torch.cat([self.pooled(first), self.strided(second)], 1)


def _quarter_and_rest(width: int) -> tuple[int, int]:
    return width // 4, width - width // 4


class FasterUnit(nn.Module):
    """FasterNet's block: a 3x3 convolution on a quarter of the channels, then a wide 1x1 pair."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.partial = nn.Conv2d(width // 4, width // 4, 3, padding=1, bias=False)
        self.expand = ConvBlock(width, 2 * width)
        self.project = Parts(
            nn.Conv2d(2 * width, part, 1, bias=False) for part in _quarter_and_rest(width)
        )

    def forward(self, quarter: Tensor, rest: Tensor) -> list[Tensor]:
        return self.project(self.expand(torch.cat([self.partial(quarter), rest], 1)))


class FC3(nn.Module):
    """C3 with FasterNet's units, whose two sets of channels stay apart."""

    def __init__(self, inputs: int, width: int, repeats: int, residual: bool) -> None:
        super().__init__()
        self.entry = Parts(ConvBlock(inputs, part) for part in _quarter_and_rest(width))
        self.bypass = ConvBlock(inputs, width)
        self.units = nn.ModuleList(FasterUnit(width) for _ in range(repeats))
        self.merge: nn.Module = ConvBlock(2 * width, 2 * width)
        self.residual = residual

    def forward(self, x: Tensor) -> Tensor:
        parts = self.entry(x)
        for unit in self.units:
            fresh = unit(*parts)
            parts = list(map(torch.add, fresh, parts)) if self.residual else fresh
        return self.merge(torch.cat([*parts, self.bypass(x)], 1))


class GhostConv(nn.Module):
    """Half the outputs are cheap depthwise copies of the other half."""

    def __init__(self, width: int) -> None:
        super().__init__()
        half = width // 2
        self.primary = ConvBlock(width, half)
        self.cheap = ConvBlock(half, half, 5, groups=half)

    def forward(self, x: Tensor) -> Tensor:
        x = self.primary(x)
        return torch.cat([x, self.cheap(x)], 1)


def ghost_unit(width: int) -> nn.Module:
    """A stand-in: the paper's GC3 cannot be identified. This matches its parameters, not FLOPs."""
    return nn.Sequential(GhostConv(width), GhostConv(width))


def separable_unit(width: int) -> nn.Module:
    half = width // 2
    return nn.Sequential(ConvBlock(width, half), ConvBlock(half, width, 3, groups=half))
