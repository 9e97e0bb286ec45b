"""Where the camera stands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.geometry import rotations_from_axes
from tea_shoot_training.simulator.plants import Bush


@dataclass(frozen=True)
class View:
    """A camera looking at `target` from `distance` metres. Angles are in degrees."""

    camera: Camera
    target: NDArray
    distance: float
    elevation: float  # 0 is level, 90 overhead
    bearing: float = 0.0
    roll: float = 0.0

    @property
    def pose(self) -> NDArray:
        """(4, 4), from the optical frame (x right, y down, z forward) to the world."""
        elevation, bearing, roll = np.radians([self.elevation, self.bearing, self.roll])
        flat = np.cos(elevation)
        forward = np.array([flat * np.cos(bearing), flat * np.sin(bearing), -np.sin(elevation)])
        level = np.array([np.sin(bearing), -np.cos(bearing), 0])
        right = level * np.cos(roll) + np.cross(forward, level) * np.sin(roll)
        pose = np.eye(4)
        pose[:3, :3] = rotations_from_axes(right, forward)
        pose[:3, 3] = self.target - self.distance * forward
        return pose


def pinhole(size_wh: tuple[int, int], field_degrees: float) -> Camera:
    """`field_degrees` spans the long side."""
    focal = float(max(size_wh) / 2 / np.tan(np.radians(field_degrees) / 2))
    return Camera(*size_wh, focal, focal, (size_wh[0] - 1) / 2, (size_wh[1] - 1) / 2)


def random_view(
    rng: np.random.Generator, size_wh: tuple[int, int], distance: float, bush: Bush
) -> View:
    """Mostly as a picking robot looks: from the side and above, at a shoot near the middle."""
    nodes = bush.landmarks[:, 1]
    prominence = nodes[:, 2] - 0.5 * np.hypot(nodes[:, 0], nodes[:, 1])
    target = nodes[rng.choice(np.argsort(-prominence)[:8])] + rng.normal(0, 0.06 * distance, 3)
    # From afar a wide lens would leave a shoot only a few pixels.
    widest = np.interp(distance, [0.3, 0.8], [88, 48])
    return View(
        camera=pinhole(size_wh, rng.uniform(36, widest)),
        target=target,
        distance=distance,
        elevation=float(rng.choice([rng.uniform(25, 62), rng.uniform(0, 90)], p=[0.65, 0.35])),
        bearing=rng.uniform(0, 360),
        roll=float(rng.choice([rng.normal(0, 8), rng.uniform(-180, 180)], p=[0.85, 0.15])),
    )
