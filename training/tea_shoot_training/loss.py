"""YOLOv5's loss: complete IoU for boxes, and cross-entropy for objectness and class."""

import math

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import one_hot

from tea_shoot_detector.detection.decoding import STRIDES

MAX_ANCHOR_RATIO = 4.0
BOX_WEIGHT, OBJECT_WEIGHT, CLASS_WEIGHT = 0.05, 1.0, 0.1
LEVEL_WEIGHTS = (4.0, 1.0, 0.4)


def complete_iou(
    centres: Tensor, sizes: Tensor, true_centres: Tensor, true_sizes: Tensor
) -> Tensor:
    """CIoU (Zheng et al., 2020) of paired boxes; each argument is (N, 2)."""
    gaps = (centres - true_centres).abs()
    reach = (sizes + true_sizes) / 2
    overlap = torch.minimum(reach - gaps, torch.minimum(sizes, true_sizes)).clamp(min=0).prod(1)
    iou = overlap / (sizes.prod(1) + true_sizes.prod(1) - overlap + 1e-7)
    enclosing = torch.maximum(reach + gaps, torch.maximum(sizes, true_sizes))
    distance = gaps.square().sum(1) / enclosing.square().sum(1)
    slant = torch.atan2(*sizes.unbind(1)) - torch.atan2(*true_sizes.unbind(1))
    shape = (2 / math.pi * slant).square()
    return iou - distance - shape * (shape / (1 - iou + shape + 1e-7)).detach()


def assign(centres: Tensor, sizes: Tensor, anchors: Tensor, grid_wh: Tensor) -> tuple[Tensor, ...]:
    """Which target, anchor and (x, y) cell go together. Lengths are in cells.

    A target belongs to each anchor of like size, in its own cell and the two nearest.
    """
    misfit = (sizes[:, None] / anchors).log().abs().amax(2)
    target, anchor = torch.nonzero(misfit < math.log(MAX_ANCHOR_RATIO), as_tuple=True)
    own = centres[target].floor()
    toward = torch.where(centres[target] - own < 0.5, -1.0, 1.0)
    along_x, along_y = torch.eye(2, device=own.device)
    cells = torch.cat([own, own + toward * along_x, own + toward * along_y]).long()
    inside = ((cells >= 0) & (cells < grid_wh)).all(1)
    return target.repeat(3)[inside], anchor.repeat(3)[inside], cells[inside]


def detection_loss(levels: list[Tensor], targets: Tensor, anchors_wh: Tensor) -> Tensor:
    """`targets` is (N, 6): crop index, class, x1, y1, x2, y2; `anchors_wh` is (3, 3, 2)."""
    total = levels[0].new_zeros((), dtype=torch.float32)
    centres, sizes = (targets[:, 2:4] + targets[:, 4:]) / 2, targets[:, 4:] - targets[:, 2:4]
    for logits, anchors, stride, weight in zip(
        levels, anchors_wh, STRIDES, LEVEL_WEIGHTS, strict=True
    ):
        count, _, height, width = logits.shape
        grid = logits.float().reshape(count, len(anchors), -1, height, width)
        grid_wh = torch.tensor([width, height], device=grid.device)
        target, anchor, cells = assign(centres / stride, sizes / stride, anchors / stride, grid_wh)
        quality = torch.zeros_like(grid[:, :, 4], memory_format=torch.contiguous_format)
        if len(target):
            crop, (x, y) = targets[target, 0].long(), cells.unbind(1)
            chosen = grid[crop, anchor, :, y, x]
            doubled = 2 * chosen[:, :4].sigmoid()
            iou = complete_iou(
                (doubled[:, :2] - 0.5 + cells) * stride,
                doubled[:, 2:].square() * anchors[anchor],
                centres[target],
                sizes[target],
            )
            total = total + BOX_WEIGHT * (1 - iou).mean()
            flat = ((crop * len(anchors) + anchor) * height + y) * width + x
            quality.view(-1).scatter_reduce_(0, flat, iou.detach(), "amax")
            if (class_count := chosen.shape[1] - 5) > 1:
                truth = one_hot(targets[target, 1].long(), class_count).float()
                total = total + CLASS_WEIGHT * cross_entropy(chosen[:, 5:], truth)
        total = total + OBJECT_WEIGHT * weight * cross_entropy(grid[:, :, 4], quality)
    return total
