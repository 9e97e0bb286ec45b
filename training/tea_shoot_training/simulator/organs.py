"""Leaves and stems. Every organ is the same grid of vertices, so a bush is a few arrays."""

import dataclasses
import enum
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tea_shoot_detector.geometry import across, any_across, unit

ROWS, COLUMNS = 14, 7
# From base to tip, closer together where a leaf's outline bends most.
ALONG = np.array([0, 0.06, 0.11, 0.18, 0.27, 0.37, 0.48, 0.59, 0.69, 0.78, 0.86, 0.92, 0.965, 1])
ACROSS = np.linspace(-1, 1, COLUMNS)
PETIOLE_SHARE = ALONG[1]
NO_SHOOT = -1


class Tissue(enum.IntEnum):
    LEAF = 0
    BUD = 1
    STALK = 2
    WOOD = 3


@dataclass(frozen=True)
class Organs:
    vertices: NDArray  # (N, ROWS, COLUMNS, 3)
    tissues: NDArray  # (N,)
    youth: NDArray  # (N,) 0 for mature, 1 for the newest growth
    shoots: NDArray  # (N,) the shoot that each belongs to, or NO_SHOOT

    @classmethod
    def of(
        cls, vertices: NDArray, tissue: Tissue, youth: ArrayLike = 0, shoots: ArrayLike = NO_SHOOT
    ) -> "Organs":
        count = len(vertices)
        return cls(
            vertices.astype(np.float32),
            np.full(count, tissue),
            np.full(count, youth, np.float32),
            np.full(count, shoots),
        )

    @classmethod
    def joined(cls, parts: list["Organs"]) -> "Organs":
        names = [field.name for field in dataclasses.fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.vertices)

    def __getitem__(self, rows: NDArray) -> "Organs":
        return Organs(self.vertices[rows], self.tissues[rows], self.youth[rows], self.shoots[rows])


@dataclass(frozen=True)
class LeafForm:
    """Each value is one number, or one for each leaf. Angles are in radians."""

    length: ArrayLike
    width_share: ArrayLike
    fold: ArrayLike  # how far each half rises from the midrib
    cup: ArrayLike  # how much further the edge rises; negative turns it down
    droop: ArrayLike  # how far the midrib bends toward the underside
    bluntness: ArrayLike  # 0 for a drawn-out tip, 1 for a round one
    ripple: ArrayLike = 0.1


def leaf_grids(
    rng: np.random.Generator, bases: NDArray, headings: NDArray, faces: NDArray, form: LeafForm
) -> NDArray:
    """Leaves that leave `bases` along `headings`, with their upper sides toward `faces`."""
    count = len(bases)

    def each(values: ArrayLike) -> NDArray:
        return np.broadcast_to(values, count)[:, None, None]

    def noise(spread: float) -> NDArray:
        return each(rng.normal(0, spread, count))

    along, side = ALONG[:, None], ACROSS[None]
    blade = ((along - PETIOLE_SHARE) / (1 - PETIOLE_SHARE)).clip(0, 1)
    bluntness, length = each(form.bluntness), each(form.length)
    outline = np.sin(np.pi * blade ** np.exp(noise(0.13))).clip(0) ** (1.05 - 0.5 * bluntness)
    petiole = 0.0008 * (1 - along**6)
    half_width = np.maximum(outline * length * each(form.width_share) / 2, petiole)
    rise = each(form.fold) + each(form.cup) * np.abs(side)
    waves = np.sin(along * (11 + noise(3)) + noise(3) + side * noise(2))
    sideways = half_width * side * np.cos(rise)
    upward = half_width * (np.abs(side) * np.sin(rise) + each(form.ripple) * side**2 * waves)
    twist = noise(0.35) * along
    sideways, upward = (
        sideways * np.cos(twist) - upward * np.sin(twist),
        sideways * np.sin(twist) + upward * np.cos(twist),
    )
    bend = each(form.droop) * along**1.3
    steps = length * np.diff(ALONG, prepend=0)[:, None]
    local = np.stack(
        [
            np.cumsum(steps * np.cos(bend), axis=1) + upward * np.sin(bend),
            sideways + noise(0.06) * length * along**2,
            upward * np.cos(bend) - np.cumsum(steps * np.sin(bend), axis=1),
        ],
        axis=-1,
    )
    faces = across(faces, headings)
    frames = np.stack([headings, np.cross(faces, headings), faces], axis=1)
    return bases[:, None, None] + local @ frames[:, None]


def tube_grids(centres: NDArray, radii: NDArray) -> NDArray:
    """Tubes round `centres` (N, ROWS, 3), with `radii` (N, ROWS)."""
    axes = unit(centres[:, -1] - centres[:, 0])
    first = any_across(axes)
    angles = np.pi * ACROSS[:, None]
    rings = first[:, None] * np.cos(angles) - np.cross(axes, first)[:, None] * np.sin(angles)
    return centres[:, :, None] + radii[:, :, None, None] * rings[:, None]


def grid_triangles(count: int) -> NDArray:
    """Two triangles to a grid cell, ordered so that a hit maps straight back to the grid."""
    index = np.arange(count * ROWS * COLUMNS, dtype=np.int32).reshape(count, ROWS, COLUMNS)
    near, far = index[:, :-1, :-1], index[:, 1:, 1:]
    down, right = index[:, 1:, :-1], index[:, :-1, 1:]
    return np.stack([near, down, right, far, right, down], axis=-1).reshape(-1, 3)
