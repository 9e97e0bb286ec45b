"""The light blocks of the HLTS-Model paper: PFD, and the units of FC3, GC3 and DSC3."""

import torch
from torch import Tensor, nn

from tea_shoot_detector.networks.blocks import ConvBlock


class ParallelDownsample(nn.Module):
    """PFD. Both branches see all channels when they double (PFD_1), else half each (PFD_2)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.halves = inputs == outputs
        width = outputs // 2
        self.pooled = nn.Sequential(nn.MaxPool2d(2), ConvBlock(width, width))
        self.strided = nn.Sequential(
            ConvBlock(width, width, 3, stride=2, groups=width), ConvBlock(width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        first, second = x.chunk(2, 1) if self.halves else (x, x)
        return torch.cat([self.pooled(first), self.strided(second)], 1)


class FasterUnit(nn.Module):
    """FasterNet's block: a 3x3 convolution on a quarter of the channels, then a wide 1x1 pair."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.partial = nn.Conv2d(width // 4, width // 4, 3, padding=1, bias=False)
        self.expand = ConvBlock(width, 2 * width)
        self.project = nn.Conv2d(2 * width, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        quarter = self.partial.in_channels
        x = torch.cat([self.partial(x[:, :quarter]), x[:, quarter:]], 1)
        return self.project(self.expand(x))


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
