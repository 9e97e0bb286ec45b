"""Casts rays into a bush, with Embree."""

from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import NDArray

from tea_shoot_training.simulator.organs import COLUMNS, ROWS, Organs, grid_triangles

SKY_DIRECTIONS = 14
SKY_SAMPLE_ROWS, SKY_SAMPLE_COLUMNS = [1, 4, 7, 12], [1, 5]
CLEARANCE = 0.0004  # keeps a surface from shading itself


@dataclass(frozen=True)
class Hits:
    """Where rays end. Each array has the rays' shape."""

    organs: NDArray  # -1 for a miss
    rows: NDArray  # fractional, on the organ's grid
    columns: NDArray
    distances: NDArray  # in lengths of the ray's direction


class RayCaster:
    def __init__(self, organs: Organs) -> None:
        self._organs = organs
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, organs.vertices.reshape(-1, 3), grid_triangles(len(organs)))

    def _run(self, origins: NDArray, directions: NDArray, **options: object) -> dict[str, NDArray]:
        rays = np.broadcast_arrays(origins.astype(np.float32), directions.astype(np.float32))
        return self._scene.run(*(np.array(part).reshape(-1, 3) for part in rays), **options)

    def first_hits(self, origin: NDArray, directions: NDArray) -> Hits:
        found = self._run(origin, directions, output=1)
        triangle, u, v, distance = (
            found[key].reshape(directions.shape[:-1]) for key in ("primID", "u", "v", "tfar")
        )
        hit = triangle >= 0
        cell, second = triangle >> 1, (triangle & 1).astype(bool)
        line = cell // (COLUMNS - 1)
        organ = line // (ROWS - 1)
        rows = (line - organ * (ROWS - 1)).astype(np.float32) + np.where(second, 1 - u, u)
        columns = (cell - line * (COLUMNS - 1)).astype(np.float32) + np.where(second, 1 - v, v)
        return Hits(organ, np.where(hit, rows, 0), np.where(hit, columns, 0), distance)

    def is_open(self, origins: NDArray, directions: NDArray) -> NDArray:
        """Whether nothing lies along each ray."""
        shape = np.broadcast_shapes(origins.shape, directions.shape)[:-1]
        return np.reshape(self._run(origins, directions, query="OCCLUDED"), shape) < 0  # type: ignore[call-overload]

    def sky_light(self) -> NDArray:
        """(N, ROWS, COLUMNS, 4): the mean direction to open sky, and the share that is open."""
        index = np.arange(SKY_DIRECTIONS)
        height, bearing = 0.08 + 0.92 * (index + 0.5) / SKY_DIRECTIONS, index * 2.39996
        flat = np.sqrt(1 - height**2)
        directions = np.column_stack([flat * np.cos(bearing), flat * np.sin(bearing), height])
        points = self._organs.vertices[:, SKY_SAMPLE_ROWS][:, :, SKY_SAMPLE_COLUMNS]
        # Start well clear, so that an organ's own folds are left to its normals.
        is_open = np.stack([self.is_open(points + 0.004 * way, way) for way in directions], axis=-1)
        samples = is_open @ np.column_stack([directions, np.ones(SKY_DIRECTIONS)]) / SKY_DIRECTIONS
        down = _spreading(ROWS, SKY_SAMPLE_ROWS)
        sideways = _spreading(COLUMNS, SKY_SAMPLE_COLUMNS)
        spread = np.einsum("ra,nabk,cb->nrck", down, samples, sideways, optimize=True)
        return spread.astype(np.float32)


def _spreading(size: int, samples: list[int]) -> NDArray:
    """(size, samples) weights that interpolate linearly."""
    return np.column_stack([np.interp(range(size), samples, one) for one in np.eye(len(samples))])
