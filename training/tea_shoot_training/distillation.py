"""Three ways to measure how far a student is from its teacher."""

import torch
from torch import Tensor
from torch.nn import functional

from tea_shoot_training.loss import LEVEL_WEIGHTS

BOX_SHARE = 0.1
RELATION_CELLS = 10


def response_loss(levels: list[Tensor], taught: list[Tensor]) -> Tensor:
    """The teacher's scores everywhere, and its boxes and classes where it sees a shoot."""
    total = levels[0].new_zeros((), dtype=torch.float32)
    for logits, teacher, weight in zip(levels, taught, LEVEL_WEIGHTS, strict=True):
        ours, chances = logits.float().unflatten(1, (3, -1)), teacher.unflatten(1, (3, -1))
        gaps = functional.binary_cross_entropy_with_logits(ours, chances, reduction="none")
        gaps = gaps - torch.special.entr(chances) - torch.special.entr(1 - chances)
        seen = chances[:, :, 4].square()
        rest = gaps.sum(2) - gaps[:, :, 4]
        total = (
            total
            + weight * gaps[:, :, 4].mean()
            + BOX_SHARE * (rest * seen).sum() / (seen.sum() + 1)
        )
    return total


def feature_loss(adapted: Tensor, taught: Tensor) -> Tensor:
    """The share of each teacher channel's variance that the student leaves unexplained."""
    standard = functional.batch_norm(taught, None, None, training=True)
    return functional.mse_loss(adapted.float(), standard.float())


def relation_loss(features: Tensor, taught: Tensor) -> Tensor:
    """Places that look alike to the teacher should look alike to the student."""

    def likeness(maps: Tensor) -> Tensor:
        pooled = functional.avg_pool2d(maps, max(maps.shape[2] // RELATION_CELLS, 1))
        cells = pooled.float().flatten(2)
        cells = functional.normalize(cells - cells.mean(2, keepdim=True), dim=1)
        return cells.mT @ cells

    return functional.mse_loss(likeness(features), likeness(taught))
