"""The colour and shape of every vertex, and their values where rays hit."""

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.geometry import unit
from tea_shoot_training.simulator.looks import Look
from tea_shoot_training.simulator.organs import ACROSS, ALONG, COLUMNS, ROWS, Organs, Tissue
from tea_shoot_training.simulator.raycast import Hits
from tea_shoot_training.simulator.textures import TILE_COUNT, TILE_HEIGHT, TILE_WIDTH, leaf_atlas

SHEET_WIDTH = 64  # organs side by side; OpenCV samples only images under 32768 pixels tall
WEATHERED = np.array([0.2, 0.15, 0.07], np.float32)


def as_sheet(vectors: NDArray, scalars: NDArray) -> NDArray:
    """Lay (N, ROWS, COLUMNS, 3) and a fourth value out as one image, for OpenCV to interpolate."""
    count = len(vectors)
    grids = np.zeros((count + -count % SHEET_WIDTH, ROWS, COLUMNS, 4), np.float32)
    grids[:count, ..., :3], grids[:count, ..., 3] = vectors, scalars
    tiled = grids.reshape(-1, SHEET_WIDTH, ROWS, COLUMNS, 4).transpose(0, 2, 1, 3, 4)
    return tiled.reshape(-1, SHEET_WIDTH * COLUMNS, 4)


def shape_sheets(organs: Organs, sky_light: NDArray) -> list[NDArray]:
    """Normal and youth; the direction of bumps and whether it is a leaf; the sky's light."""
    along, sideways = (unit(np.gradient(organs.vertices, axis=axis)) for axis in (1, 2))
    is_leaf = (organs.tissues == Tissue.LEAF)[:, None, None]
    return [
        as_sheet(unit(np.cross(along, sideways)), organs.youth[:, None, None]),
        as_sheet((along + sideways) * is_leaf[..., None], is_leaf),
        as_sheet(sky_light[..., :3], sky_light[..., 3]),
    ]


def colour_sheet(organs: Organs, look: Look) -> NDArray:
    """Reflectance, and the level above which the blemish texture shows."""
    rng, palette, count = np.random.default_rng(look.seed), look.palette, len(organs)
    tissues, youth = organs.tissues[:, None, None], organs.youth[:, None, None]
    along = ALONG[:, None]
    # Fading leaves pass through green, whatever colour they began with.
    newness = youth.clip(0, 1) ** np.where(youth > 0.3, palette.fading, 1.3)
    leaf = palette.mature + (palette.young - palette.mature) * newness
    leaf = leaf + np.array([0.01, 0.035, 0]) * 4 * newness * (1 - newness)
    weathered = (rng.random((count, 1, 1)) < palette.weathered_share) & (youth < 0.3)
    tan = weathered * rng.random((count, 1, 1)) * (0.5 + 0.5 * along)
    leaf = leaf + (WEATHERED - leaf) * tan
    leaf = np.where(along < 0.1, (leaf + palette.stalk) / 2, leaf)
    ripening = (1 - youth) * 1.5 * (1 - along) ** 2
    stalk = palette.stalk + (palette.wood - palette.stalk) * ripening
    wood = palette.wood + (palette.stalk / 2 - palette.wood) * along**30 * rng.random((count, 1, 1))
    bud = palette.stalk + (palette.bud - palette.stalk) * np.sqrt(along)
    colours = np.choose(tissues, [leaf, bud, stalk, wood])
    colours *= np.exp(rng.normal(0, 0.07, (count, 1, 3)) + rng.normal(0, 0.15, (count, 1, 1)))
    blemish_level = np.where(weathered, rng.uniform(0.8, 2.5, (count, 1, 1)), 3.1 + 4 * youth)
    # Blades thin and pale toward their margins, and shade off along their length.
    is_leaf = (tissues == Tissue.LEAF)[..., None]
    paling = rng.uniform(0, 0.5, (count, 1, 1, 1)) * (0.3 + youth[..., None]) * is_leaf
    shading = rng.normal(0, 0.3, (count, 1, 1, 1)) + rng.normal(0, 0.1, (count, 1, 1, 3))
    gains = 1 + paling * (ACROSS[:, None] ** 2 - 0.5) + shading * (along[:, None] - 0.5)
    return as_sheet(colours[:, :, None] * gains, blemish_level)


def sample_sheets(sheets: list[NDArray], hits: Hits) -> list[NDArray]:
    """Each sheet at the hits, as (4, H, W)."""
    x = (hits.organs & (SHEET_WIDTH - 1)).astype(np.float32) * COLUMNS + hits.columns
    y = (hits.organs // SHEET_WIDTH).astype(np.float32) * ROWS + hits.rows
    return [sample(sheet, x, y) for sheet in sheets]


def sample_leaf_texture(hits: Hits, blur: float) -> NDArray:
    """(4, H, W); `blur` is in texels, and stops distant veins from sparkling."""
    tile = (hits.organs & (TILE_COUNT - 1)).astype(np.float32)
    x = tile * TILE_WIDTH + hits.columns * ((TILE_WIDTH - 1) / (COLUMNS - 1))
    y = hits.rows * ((TILE_HEIGHT - 1) / (ROWS - 1))
    return sample(cv2.GaussianBlur(leaf_atlas(), (0, 0), blur), x, y)


def sample(image: NDArray, x: NDArray, y: NDArray) -> NDArray:
    """Channels first, which NumPy works through far faster."""
    values = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.stack(cv2.split(values))
