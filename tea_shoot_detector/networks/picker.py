"""The picker: from a crop to a shoot's mask, landmarks and grade, and how sure it is.

The colour branch never sees depth, so `pick_uv` is the same with and without it. Lengths are in
crop sides, and depths are logarithms scaled to the same unit, so nothing depends on the camera.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_shoot_detector.networks.blocks import Residual, doubled, relu_conv
from tea_shoot_detector.picking.crops import CROP_SIZE, MAP_SIZE, cell_centres

LANDMARKS = 3  # cut point, node, tip
GRID_SIZE = CROP_SIZE // 4
# Between two likely stems, choose one: their mean would be in thin air.
SHARPNESS = 2.5
# Each pass narrows in on the depth that most of the mask agrees on.
CONSENSUS_WIDTHS = (2.0, 1.0, 0.5, 0.3)


class PickerOutput(NamedTuple):
    landmarks: Tensor  # (N, 3, 2) crop coordinates
    landmark_spreads: Tensor  # (N, 3) logarithms of the standard deviations
    grades: Tensor  # (N, 4) logits: bud, one leaf, two leaves, not a shoot
    mask: Tensor  # (N, MAP_SIZE, MAP_SIZE) logits
    depths: Tensor  # (N, 2) the cut point's, and the tip's less the cut point's
    depth_spreads: Tensor  # (N, 2)
    length: Tensor  # (N,)
    heat: Tensor  # (N, 3, GRID_SIZE ** 2) logits of where each landmark lies
    votes: Tensor  # (N, 3, 2, GRID_SIZE ** 2) where each cell puts it


class PickerNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            relu_conv(4, 16, 2, kernel=4), relu_conv(16, 32, 2), relu_conv(32, 32)
        )
        self.middle = nn.Sequential(relu_conv(32, 64, 2), Residual(64))
        self.coarse = nn.Sequential(relu_conv(64, 96, 2), Residual(96))
        self.coarse_lateral, self.middle_merge = relu_conv(96, 64, kernel=1), relu_conv(64, 64)
        self.middle_lateral, self.fine_merge = relu_conv(64, 32, kernel=1), relu_conv(32, 32)
        self.maps_head = nn.Conv2d(32, 4 + 3 * LANDMARKS, 1)
        self.summary = nn.Sequential(relu_conv(64, 64, 2), nn.Conv2d(64, 96, 3), nn.ReLU())
        self.colour_head = nn.Linear(96 + 2 * LANDMARKS + 1, LANDMARKS + 4)
        self.depth_fine = relu_conv(4, 32, 2, kernel=4)
        self.depth_middle = relu_conv(32, 64, 2)
        self.depth_summary = nn.Sequential(
            relu_conv(64, 48), relu_conv(48, 64, 2), nn.Conv2d(64, 96, 3), nn.ReLU()
        )
        self.depth_head = nn.Sequential(
            nn.Linear(2 * 96 + 2 * LANDMARKS + 3, 96), nn.ReLU(), nn.Linear(96, 6)
        )

    def forward(self, crops: Tensor, depth_m: Tensor, facts: Tensor) -> PickerOutput:
        """The inputs are those of `Windows`: colour, depth and facts."""
        fine = self.fine(_normalised_with_box(crops, facts[:, :2]))
        middle = self.middle(fine)
        middle = self.middle_merge(middle + doubled(self.coarse_lateral(self.coarse(middle))))
        fine = self.fine_merge(fine + doubled(self.middle_lateral(middle)))
        maps = self.maps_head(fine).float()
        mask = functional.pixel_shuffle(maps[:, :4], 2)[:, 0]
        landmarks, heat, votes = _locate(maps[:, 4:])
        summary = self.summary(middle).flatten(1).float()
        seen = torch.cat([summary, 3 * landmarks.detach().flatten(1), facts[:, 2:3]], 1)

        centre, support, relief = _relief(depth_m, mask.detach().sigmoid(), facts[:, 3])
        shape = self.depth_summary(self.depth_middle(self.depth_fine(relief) + fine) + middle)
        felt = torch.cat([seen, shape.flatten(1).float(), support, facts[:, 3:].log() - 2], 1)
        with torch.autocast(crops.device.type, enabled=False):
            by_colour, by_depth = self.colour_head(seen), self.depth_head(felt)
        return PickerOutput(
            landmarks=landmarks,
            landmark_spreads=by_colour[:, :LANDMARKS] - 2,
            # Relief helps to tell a lone leaf from a shoot.
            grades=torch.cat([by_colour[:, LANDMARKS:-1], by_colour[:, -1:] + by_depth[:, 5:]], 1),
            mask=mask,
            depths=torch.stack([centre + 0.3 * by_depth[:, 0], 0.3 * by_depth[:, 1]], 1),
            depth_spreads=by_depth[:, 2:4] - 1,
            length=(0.3 * by_depth[:, 4]).exp(),
            heat=heat,
            votes=votes,
        )


def _normalised_with_box(crops: Tensor, box_shares: Tensor) -> Tensor:
    """Even out exposure and colour casts, and show in a fourth channel which shoot is meant."""
    colour = crops.permute(0, 3, 1, 2).float()
    colour = colour - colour.mean((2, 3), keepdim=True)
    colour = colour / (colour.abs().mean((1, 2, 3), keepdim=True) + 4)
    from_centre = torch.from_numpy(abs(cell_centres(CROP_SIZE))).to(crops.device)
    inside = ((box_shares[:, :, None] / 2 - from_centre) * CROP_SIZE).clamp(0, 1)
    box = inside[:, 1, :, None] * inside[:, 0, None, :]
    return torch.cat([colour.clamp(-5, 5), box[:, None]], 1)


def _locate(maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Every cell votes for a place; the votes are averaged by the heat map."""
    cells = torch.from_numpy(cell_centres(GRID_SIZE)).to(maps.device)
    grid = torch.stack([cells.repeat(GRID_SIZE), cells.repeat_interleave(GRID_SIZE)])
    votes = maps.reshape(-1, LANDMARKS, 3, GRID_SIZE**2)
    heat = votes[:, :, 0]
    places = grid + votes[:, :, 1:] / GRID_SIZE
    return ((SHARPNESS * heat).softmax(2)[:, :, None] * places).sum(3), heat, places


def _relief(depth_m: Tensor, mask: Tensor, sides_away: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The depth that the shoot's own pixels agree on, how well they do, and maps about it."""
    known = (depth_m > 0).float().flatten(1)
    depth = depth_m.clamp(min=0.001).log().flatten(1) * sides_away[:, None]
    own = mask.flatten(1).square()
    weights = trusted = (own + 1e-5) * known
    for width in CONSENSUS_WIDTHS:
        centre = (weights * depth).sum(1, keepdim=True) / (weights.sum(1, keepdim=True) + 1e-12)
        offset = (depth - centre) * known
        weights = trusted / (1 + (offset / width).square()).square()
    support = weights.sum(1, keepdim=True) / (own.sum(1, keepdim=True) + 0.01)
    maps = [(2 * offset).clamp(-1, 1), (offset / 2).clamp(-1, 1), known, weights]
    return centre[:, 0], support, torch.stack(maps, 1).reshape(-1, 4, MAP_SIZE, MAP_SIZE)
