"""The picker's loss. A target that is NaN is unknown, and teaches nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from tea_shoot_detector.networks.picker import GRID_SIZE, PickerOutput
from tea_shoot_detector.picking.crops import cell_centres
from tea_shoot_training.annotations import UNKNOWN_GRADE
from tea_shoot_training.picker_examples import NOT_A_SHOOT

LANDMARK_WEIGHTS = (1.0, 0.3, 0.6)
# Student's t: a few landmarks are wildly wrong, and must not set the spread of all.
TAIL_FREEDOM = 4.0


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(values.numel(), 1)


def _surprise(squared_error: Tensor, log_spread: Tensor, dimensions: int) -> Tensor:
    scaled = squared_error * (-2 * log_spread).exp() / TAIL_FREEDOM
    return dimensions * log_spread + (TAIL_FREEDOM + dimensions) / 2 * scaled.log1p()


def picker_losses(output: PickerOutput, truth: dict[str, Tensor]) -> dict[str, Tensor]:
    outlined = truth["mask"][:, 0, 0].isfinite()
    chances = output.grades.log_softmax(1)
    any_grade = chances[:, :NOT_A_SHOOT].logsumexp(1)
    own_grade = chances.gather(1, truth["grades"].clamp(min=0)[:, None])[:, 0]
    mask_errors = functional.binary_cross_entropy_with_logits(
        output.mask[outlined], truth["mask"][outlined], reduction="none"
    )
    return {
        "mask": 8 * _mean(mask_errors),
        "grade": -torch.where(truth["grades"] == UNKNOWN_GRADE, any_grade, own_grade).mean(),
        **_landmark_losses(output, truth),
        **_depth_losses(output, truth),
    }


def _landmark_losses(output: PickerOutput, truth: dict[str, Tensor]) -> dict[str, Tensor]:
    rows = truth["landmarks"].isfinite().flatten(1).any(1)
    target = truth["landmarks"][rows].nan_to_num()
    weights = target.new_tensor(LANDMARK_WEIGHTS) * truth["landmarks"][rows, :, 0].isfinite()
    squared = (output.landmarks[rows] - target).square().sum(2)
    gaps = target.clamp(-0.5, 0.5)[..., None] - target.new_tensor(cell_centres(GRID_SIZE))
    x, y = (-0.5 * (gaps * GRID_SIZE / 0.5).square()).softmax(3).unbind(2)
    heat = (y[..., :, None] * x[..., None, :]).flatten(2)
    misses = (output.votes[rows] - target[..., None]).abs().sum(2).clamp(max=0.3)
    measured = truth["length"].isfinite()
    length_errors = (output.length[measured].log() - truth["length"][measured].log()).abs()
    return {
        "heat": -0.8 * _mean(weights * (heat * output.heat[rows].log_softmax(2)).sum(2)),
        "votes": 8 * _mean(weights * (heat * misses).sum(2)),
        "place": 3 * _mean(weights * (squared + 1e-6).sqrt()),
        "place_spread": 0.6 * _mean(weights * _surprise(squared, output.landmark_spreads[rows], 2)),
        "length": _mean(length_errors),
    }


def _depth_losses(output: PickerOutput, truth: dict[str, Tensor]) -> dict[str, Tensor]:
    rows = truth["depths"][:, 0].isfinite()
    errors = output.depths[rows] - truth["depths"][rows]
    return {
        "depth": 3 * _mean(errors.abs().clamp(max=1)),
        "depth_spread": _mean(_surprise(errors.square(), output.depth_spreads[rows], 1)),
    }
