"""Everything that a training step minimises, with the heads that only training needs."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_shoot_detector.detection.torch_backend import to_network_input
from tea_shoot_detector.networks.costs import PROBE_SIDE
from tea_shoot_detector.networks.heads import DetectorNetwork
from tea_shoot_training import distillation
from tea_shoot_training.devices import mixed_precision
from tea_shoot_training.hints import HINT_CHANNELS
from tea_shoot_training.loss import detection_loss
from tea_shoot_training.recipe import Recipe


class Objective(nn.Module):
    """Takes a Batch's arrays as tensors, and gives each loss by name, already weighted."""

    anchors_wh: Tensor

    def __init__(
        self,
        network: DetectorNetwork,
        anchors_wh: list,
        teachers: list[DetectorNetwork],
        recipe: Recipe,
    ) -> None:
        super().__init__()
        self.network, self._recipe = network, recipe
        self._teachers = teachers  # a plain list: neither trained nor saved
        self.register_buffer("anchors_wh", torch.tensor(anchors_wh), persistent=False)
        widths = _widths(network)
        self.mask_head = nn.Conv2d(widths[3], 4, 1) if recipe.mask_weight else None
        self.hint_head = None
        if recipe.hint_model:
            self.hint_head = nn.Sequential(
                nn.Conv2d(widths[1] + widths[4], 256, 1),
                nn.ReLU(),
                nn.Conv2d(256, HINT_CHANNELS, 1),
            )
        pairs = zip(widths, _widths(teachers[0]), strict=True) if teachers else ()
        self.adapter_heads = nn.ModuleList(
            nn.Conv2d(ours, theirs, 1) for ours, theirs in pairs if recipe.feature_weight
        )

    def forward(self, rgb: Tensor, masks: Tensor, hints: Tensor, targets: Tensor) -> dict:
        images, recipe, losses = to_network_input(rgb), self._recipe, {}
        with mixed_precision(rgb.device):
            features = self.network.features(images)
            levels = self.network.answer(features)
            if self.mask_head:
                logits = functional.pixel_shuffle(self.mask_head(features[3]), 2)[:, 0]
                gaps = functional.binary_cross_entropy_with_logits(
                    logits.float(), masks.nan_to_num(), reduction="none"
                )
                losses["mask"] = recipe.mask_weight * _mean_where_known(gaps, masks)
            if self.hint_head:
                guess = self.hint_head(torch.cat([features[1], features[4]], 1)).permute(0, 2, 3, 1)
                gaps = (guess.float() - hints.nan_to_num()).square()
                losses["hint"] = recipe.hint_weight * _mean_where_known(gaps, hints)
            if self._teachers:
                losses |= self._distillation_losses(images, features, levels)
        return {"detection": detection_loss(levels, targets, self.anchors_wh), **losses}

    def _distillation_losses(
        self, images: Tensor, features: list[Tensor], levels: list[Tensor]
    ) -> dict[str, Tensor]:
        """All teachers' responses are averaged; features and relations are the first's."""
        recipe = self._recipe
        with torch.no_grad():
            seen = [teacher.features(images) for teacher in self._teachers]
            answers = zip(*map(DetectorNetwork.answer, self._teachers, seen), strict=True)
            chances = [torch.stack(level).float().sigmoid().mean(0) for level in answers]
        losses = {"response": recipe.response_weight * distillation.response_loss(levels, chances)}
        if recipe.feature_weight:
            adapted = (head(x) for head, x in zip(self.adapter_heads, features, strict=True))
            gaps = list(map(distillation.feature_loss, adapted, seen[0]))
            losses["feature"] = recipe.feature_weight * torch.stack(gaps).mean()
        if recipe.relation_weight:
            gaps = list(map(distillation.relation_loss, features[3:], seen[0][3:]))
            losses["relation"] = recipe.relation_weight * torch.stack(gaps).mean()
        return losses


def _mean_where_known(gaps: Tensor, truth: Tensor) -> Tensor:
    known = ~truth.isnan()
    return (gaps * known).sum() / known.sum().clamp(min=1)


@torch.no_grad()
def _widths(network: DetectorNetwork) -> list[int]:
    device = next(network.parameters()).device
    probe = torch.zeros(1, 3, PROBE_SIDE, PROBE_SIDE, device=device)
    return [x.shape[1] for x in network.eval().features(probe)]
