"""A detector for int8 on small processors.

The backbone is MobileNetV4-Conv-S (Qin et al., 2024), which can start from ImageNet's weights. The
neck is plain 3x3 convolutions and sums. With ReLU alone, each layer is one fused int8 kernel.
"""

from torch import Tensor, nn

from tea_shoot_detector.networks.blocks import ConvBlock, Residual, doubled, relu_conv
from tea_shoot_detector.networks.heads import DetectorNetwork

WIDTHS = (64, 96, 128)  # at strides 8, 16 and 32
# For each block: the depthwise kernels before and after widening (0 for none), and the widening.
MIDDLE_BLOCKS = ((5, 5, 3), (0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2), (3, 0, 4))
COARSE_BLOCKS = ((3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4))


class InvertedBottleneck(nn.Module):
    """It halves the map when it changes the width, and is residual otherwise."""

    def __init__(self, inputs: int, outputs: int, before: int, after: int, widening: int) -> None:
        super().__init__()
        wide, self.residual = inputs * widening, inputs == outputs
        self.body = nn.Sequential()
        if before:
            self.body.append(ConvBlock(inputs, inputs, before, 1, inputs, nn.Identity))
        self.body.append(ConvBlock(inputs, wide, activation=nn.ReLU))
        if after:
            self.body.append(ConvBlock(wide, wide, after, 1 if self.residual else 2, wide, nn.ReLU))
        self.body.append(ConvBlock(wide, outputs, activation=nn.Identity))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x) if self.residual else self.body(x)


def _stage(inputs: int, width: int, blocks: tuple[tuple[int, int, int], ...]) -> nn.Module:
    first, *rest = blocks
    return nn.Sequential(
        InvertedBottleneck(inputs, width, *first),
        *(InvertedBottleneck(width, width, *block) for block in rest),
    )


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.stem = relu_conv(3, 32, 2)
        self.stages = nn.ModuleList(
            [
                nn.Sequential(relu_conv(32, 32, 2), relu_conv(32, 32, kernel=1)),
                nn.Sequential(relu_conv(32, 96, 2), relu_conv(96, fine, kernel=1)),
                _stage(fine, middle, MIDDLE_BLOCKS),
                _stage(middle, coarse, COARSE_BLOCKS),
            ]
        )

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.stages[1](self.stages[0](self.stem(images)))
        middle = self.stages[2](fine)
        return fine, middle, self.stages[3](middle)


class Neck(nn.Module):
    """Down the pyramid and up again. Most work goes to stride 16, where most shoots are found."""

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.coarse_entry = relu_conv(coarse, coarse)
        self.coarse_lateral = relu_conv(coarse, middle, kernel=1)
        self.middle_entry = relu_conv(middle, middle, kernel=1)
        self.middle_top_down = Residual(middle)
        self.middle_lateral = relu_conv(middle, fine, kernel=1)
        self.fine_output = relu_conv(fine, fine)
        self.fine_downsample = relu_conv(fine, middle, 2)
        self.middle_output = relu_conv(middle, middle)
        self.middle_downsample = relu_conv(middle, coarse, 2)
        self.coarse_output = relu_conv(coarse, coarse)

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        coarse = self.coarse_entry(coarse)
        middle = self.middle_entry(middle) + doubled(self.coarse_lateral(coarse))
        middle = self.middle_top_down(middle)
        fine = self.fine_output(fine + doubled(self.middle_lateral(middle)))
        middle = self.middle_output(middle + self.fine_downsample(fine))
        return [fine, middle, self.coarse_output(coarse + self.middle_downsample(middle))]


def build_edge(class_count: int) -> DetectorNetwork:
    return DetectorNetwork(Backbone(), Neck(), list(WIDTHS), class_count)
