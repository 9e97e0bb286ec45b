"""YOLOv5 with the switches of two papers, "HLTS-Model" and "YOLOv5-tea" (see docs/training.md)."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from tea_shoot_detector.networks import blocks, light_blocks
from tea_shoot_detector.networks.heads import DetectorNetwork
from tea_shoot_detector.networks.odconv import ODConv

DEPTH_AND_WIDTH = {
    "n": (0.33, 0.25),
    "s": (0.33, 0.5),
    "m": (0.67, 0.75),
    "l": (1.0, 1.0),
    "x": (1.33, 1.25),
}
UNITS: dict[str, blocks.UnitFactory] = {
    "c3": blocks.bottleneck,
    "gc3": light_blocks.ghost_unit,
    "dsc3": light_blocks.separable_unit,
}
ANCHORS_WH = (
    ((10.0, 13.0), (16.0, 30.0), (33.0, 23.0)),
    ((30.0, 61.0), (62.0, 45.0), (59.0, 119.0)),
    ((116.0, 90.0), (156.0, 198.0), (373.0, 326.0)),
)


@dataclass(frozen=True)
class Architecture:
    """Any row of either paper's ablation tables. The defaults give YOLOv5s."""

    size: Literal["n", "s", "m", "l", "x"] = "s"
    unit: Literal["c3", "fc3", "gc3", "dsc3"] = "c3"
    pfd: bool = False
    sim_sppf: bool = False
    bifpn: bool = False
    odconv: Literal["none", "neck", "all"] = "none"

    def channels(self, nominal: int) -> int:
        return math.ceil(nominal * DEPTH_AND_WIDTH[self.size][1] / 8) * 8

    def stage(self, inputs: int, outputs: int, repeats: int, residual: bool) -> nn.Module:
        repeats = max(round(repeats * DEPTH_AND_WIDTH[self.size][0]), 1)
        if self.unit == "fc3":
            return light_blocks.FC3(inputs, outputs // 2, repeats, residual)
        return blocks.C3(inputs, outputs // 2, repeats, residual, UNITS[self.unit])

    def lateral(self, inputs: int, outputs: int) -> nn.Module:
        return (blocks.ConvBlock if self.odconv == "none" else ODConv)(inputs, outputs)

    def downsample(self, inputs: int, outputs: int, in_neck: bool) -> nn.Module:
        if self.odconv == "all" or (self.odconv == "neck" and in_neck):
            return ODConv(inputs, outputs, 3, stride=2)
        if self.pfd:
            return light_blocks.ParallelDownsample(outputs)
        return blocks.ConvBlock(inputs, outputs, 3, stride=2)


class Backbone(nn.Module):
    def __init__(self, design: Architecture) -> None:
        super().__init__()
        widths = [design.channels(nominal) for nominal in (64, 128, 256, 512, 1024)]
        self.stem = blocks.ConvBlock(3, widths[0], 6, stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(
                design.downsample(inputs, outputs, in_neck=False),
                design.stage(outputs, outputs, repeats, residual=True),
            )
            for inputs, outputs, repeats in zip(widths, widths[1:], (3, 6, 9, 3), strict=False)
        )
        self.pyramid = blocks.SPPF(widths[-1], nn.ReLU if design.sim_sppf else nn.SiLU)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.stages[1](self.stages[0](self.stem(images)))
        middle = self.stages[2](fine)
        return fine, middle, self.pyramid(self.stages[3](middle))


class Junction(nn.Module):
    """Joins maps of one shape, by concatenation or BiFPN, and refines the result."""

    def __init__(self, design: Architecture, each: int, outputs: int, count: int = 2) -> None:
        super().__init__()
        self.join = blocks.WeightedFusion(each, count) if design.bifpn else blocks.Concat()
        self.stage = design.stage(each if design.bifpn else each * count, outputs, 3, False)

    def give_halves(self, outputs: int) -> None:
        """For a PFD_2 that follows."""
        self.stage.merge = blocks.Parts(blocks.ConvBlock(outputs, outputs // 2) for _ in range(2))

    def forward(self, *maps: Tensor) -> Tensor:
        return self.stage(self.join(list(maps)))


class Neck(nn.Module):
    def __init__(self, design: Architecture) -> None:
        super().__init__()
        fine, middle, coarse = (design.channels(nominal) for nominal in (256, 512, 1024))
        self.bifpn = design.bifpn
        rising, count = (middle, 3) if design.bifpn else (fine, 2)
        self.coarse_lateral = design.lateral(coarse, middle)
        self.middle_top_down = Junction(design, middle, middle)
        self.middle_lateral = design.lateral(middle, fine)
        self.fine_output = Junction(design, fine, fine)
        self.fine_downsample = design.downsample(fine, rising, in_neck=True)
        self.middle_output = Junction(design, rising, middle, count)
        self.middle_downsample = design.downsample(middle, middle, in_neck=True)
        self.coarse_output = Junction(design, middle, coarse)
        if design.pfd and design.odconv == "none":
            self.middle_output.give_halves(middle)
            if rising == fine:
                self.fine_output.give_halves(fine)

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        coarse = self.coarse_lateral(coarse)
        top_down = self.middle_top_down(blocks.doubled(coarse), middle)
        lateral = self.middle_lateral(top_down)
        fine = self.fine_output(blocks.doubled(lateral), fine)
        skips = (top_down, middle) if self.bifpn else (lateral,)
        middle = self.middle_output(self.fine_downsample(fine), *skips)
        maps = [fine, middle, self.coarse_output(self.middle_downsample(middle), coarse)]
        return [torch.cat(x, 1) if isinstance(x, list) else x for x in maps]


def build_yolov5(design: Architecture, class_count: int) -> DetectorNetwork:
    widths = [design.channels(nominal) for nominal in (256, 512, 1024)]
    return DetectorNetwork(Backbone(design), Neck(design), widths, class_count)
