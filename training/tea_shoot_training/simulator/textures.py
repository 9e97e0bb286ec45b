"""Procedural leaf surfaces, and noise."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

TILE_COUNT, TILE_HEIGHT, TILE_WIDTH = 32, 192, 96


def smooth_noise(rng: np.random.Generator, size_wh: tuple[int, int], grain: float) -> NDArray:
    """Noise of about unit spread, with blobs `grain` pixels wide."""
    cells = [int(side / grain) + 2 for side in size_wh[::-1]]
    return cv2.resize(
        rng.standard_normal(cells, np.float32), size_wh, interpolation=cv2.INTER_CUBIC
    )


def layered_noise(rng: np.random.Generator, size_wh: tuple[int, int], grain: float) -> NDArray:
    layers = [smooth_noise(rng, size_wh, grain / 2.5**k) * 0.6**k for k in range(4)]
    return np.sum(layers, axis=0) / 1.2


@functools.cache
def leaf_atlas() -> NDArray:
    """Tiles side by side, base at the top. Channels: veins, mottle, slope and blemishes."""
    rng = np.random.default_rng(0)
    return np.hstack([_leaf_tile(rng) for _ in range(TILE_COUNT)])


def _leaf_tile(rng: np.random.Generator) -> NDArray:
    size_wh = (TILE_WIDTH, TILE_HEIGHT)
    along, side = np.mgrid[0 : 1 : TILE_HEIGHT * 1j, -1 : 1 : TILE_WIDTH * 1j]
    out = np.abs(side)
    # Side veins sweep toward the tip, and loop into each other short of the margin.
    phase = (along - rng.uniform(0.08, 0.2) * out - 0.1 * out**4) * rng.uniform(7, 11)
    phase += (side > 0) * rng.random() + 0.1 * smooth_noise(rng, size_wh, 30)
    from_vein = np.abs(phase % 1 - 0.5)
    laterals = np.exp(-((from_vein / 0.07) ** 2)) * (1 - out**3)
    blade_width = np.sin(np.pi * along.clip(0.02, 0.97)) ** 0.8
    midrib = np.exp(-((out * blade_width / (0.055 - 0.035 * along)) ** 2))
    teeth = 0.6 + 0.4 * np.sin(along * rng.uniform(130, 190))
    margin = np.exp(-(((1 - out) / 0.08) ** 2)) * teeth
    net = np.exp(-((smooth_noise(rng, size_wh, 6) / 0.25) ** 2))
    veins = (
        midrib + rng.uniform(0.1, 0.35) * laterals + rng.uniform(0.05, 0.7) * margin + 0.05 * net
    )
    # The blade puckers between its veins.
    height = np.sqrt(from_vein + 0.04) * np.sin(np.pi * out**0.8) * rng.uniform(1.5, 5)
    height += 0.35 * smooth_noise(rng, size_wh, 12) - 0.1 * net - 0.8 * midrib
    slope = np.sum(np.gradient(cv2.GaussianBlur(height, (0, 0), 1.0)), axis=0)
    blemishes = layered_noise(rng, size_wh, 28) + 1.2 * out**4 + along**4
    channels = [veins.clip(0, 1), layered_noise(rng, size_wh, 50), slope, blemishes]
    return np.dstack(channels).astype(np.float32)
