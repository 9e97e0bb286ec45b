"""Plain convolution blocks, those of YOLOv5, and the BiFPN node."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

Activation = Callable[[], nn.Module]
UnitFactory = Callable[[int], nn.Module]


def batch_norm(channels: int) -> nn.BatchNorm2d:
    return nn.BatchNorm2d(channels, eps=0.001, momentum=0.03)


class StridedDepthwise(nn.Conv2d):
    """On a CPU, torch takes 30 times as long over its gradient in bfloat16 as in float32."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.to(self.weight.dtype)).to(x.dtype)


class ConvBlock(nn.Module):
    """Convolution, BatchNorm and activation: the papers' CBS."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
        activation: Activation = nn.SiLU,
    ) -> None:
        super().__init__()
        padding = (kernel - 1) // 2
        kind = StridedDepthwise if groups > 1 and stride > 1 else nn.Conv2d
        self.conv = kind(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.norm: nn.Module = batch_norm(outputs)
        self.activation = activation()

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(self.norm(self.conv(x)))


def fold_batch_norm(network: nn.Module) -> None:
    """For inference only: the same function, in fewer steps."""
    for block in network.eval().modules():
        if isinstance(block, ConvBlock):
            block.conv = nn.utils.fuse_conv_bn_eval(block.conv, block.norm)  # type: ignore[arg-type]
            block.norm = nn.Identity()


def relu_conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    return ConvBlock(inputs, outputs, kernel, stride, activation=nn.ReLU)


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(relu_conv(width, width), relu_conv(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def bottleneck(width: int) -> nn.Module:
    return nn.Sequential(ConvBlock(width, width), ConvBlock(width, width, 3))


class Parts(nn.ModuleList):
    """One layer whose outputs come as several maps. Unlike a split, they survive pruning."""

    def forward(self, x: Tensor) -> list[Tensor]:
        return [part(x) for part in self]


class C3(nn.Module):
    """Half the channels pass through repeated units, and half go round them."""

    def __init__(
        self, inputs: int, width: int, repeats: int, residual: bool, unit: UnitFactory
    ) -> None:
        super().__init__()
        self.entry = ConvBlock(inputs, width)
        self.bypass = ConvBlock(inputs, width)
        self.units = nn.ModuleList(unit(width) for _ in range(repeats))
        self.merge: nn.Module = ConvBlock(2 * width, 2 * width)
        self.residual = residual

    def forward(self, x: Tensor) -> Tensor:
        y = self.entry(x)
        for unit in self.units:
            y = y + unit(y) if self.residual else unit(y)
        return self.merge(torch.cat([y, self.bypass(x)], 1))


class SPPF(nn.Module):
    """Three chained max-pools widen the view. With ReLU it is SimSPPF."""

    def __init__(self, channels: int, activation: Activation) -> None:
        super().__init__()
        self.entry = ConvBlock(channels, channels // 2, activation=activation)
        self.merge = ConvBlock(2 * channels, channels, activation=activation)

    def forward(self, x: Tensor) -> Tensor:
        maps = [self.entry(x)]
        for _ in range(3):
            maps.append(functional.max_pool2d(maps[-1], 5, stride=1, padding=2))
        return self.merge(torch.cat(maps, 1))


class Concat(nn.Module):
    def forward(self, maps: list[Tensor]) -> Tensor:
        return torch.cat(maps, 1)


class WeightedFusion(nn.Module):
    """The BiFPN node: a learned, normalised sum of maps of one shape."""

    def __init__(self, channels: int, count: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.ones(count))
        self.conv = nn.Conv2d(channels, channels, 1)

    def forward(self, maps: list[Tensor]) -> Tensor:
        shares = self.shares.relu()
        shares = shares / (shares.sum() + 0.0001)
        total = shares[0] * maps[0]
        for index in range(1, len(maps)):
            total = total + shares[index] * maps[index]
        return self.conv(functional.silu(total))
