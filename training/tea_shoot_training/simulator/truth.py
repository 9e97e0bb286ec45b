"""What is really in a picture."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.geometry import (
    any_across,
    rotations_from_axes,
    to_quaternions,
    transform_points,
    unit,
)
from tea_shoot_detector.shoots import GRADES
from tea_shoot_training.simulator.organs import NO_SHOOT
from tea_shoot_training.simulator.render import Picture, Scene
from tea_shoot_training.simulator.views import View


@dataclass(frozen=True)
class TrueShoot:
    """Points are in metres in the camera's optical frame, hidden or not."""

    id: int
    grade: str
    box: list[int]  # of the visible pixels
    outline: NDArray  # (K, 2) their convex hull
    visible: float  # the share that is neither hidden nor outside the picture
    landmarks: NDArray  # (3, 3) cut point, node, tip
    landmarks_uv: NDArray
    length: float  # from the cut point to the top, along the axis

    @property
    def axis(self) -> NDArray:
        return unit(self.landmarks[2] - self.landmarks[0])

    @property
    def quaternion(self) -> NDArray:
        """+z is the axis. The turn about it is arbitrary."""
        return to_quaternions(rotations_from_axes(any_across(self.axis), self.axis)[None])[0]

    def to_record(self) -> dict[str, Any]:
        record = {"id": self.id, "grade": self.grade, "box": self.box}
        numbers: dict[str, Any] = {"visible": self.visible, "length": self.length}
        for name, uv, xyz in zip(
            ("pick", "node", "tip"), self.landmarks_uv, self.landmarks, strict=True
        ):
            numbers |= {f"{name}_uv": uv, f"{name}_xyz": xyz}
        numbers |= {"axis": self.axis, "quaternion": self.quaternion}
        return record | {name: np.round(value, 5).tolist() for name, value in numbers.items()}


def shoots_in_view(scene: Scene, view: View, picture: Picture) -> list[TrueShoot]:
    rows, columns = np.nonzero(picture.shoot_map != NO_SHOOT)
    owners = picture.shoot_map[rows, columns]
    seen = np.unique(owners)
    organs = scene.bush.organs[np.isin(scene.bush.organs.shoots, seen)]
    shares = _visible_shares(scene, view, organs.vertices, organs.shoots)
    to_camera = np.linalg.inv(view.pose)
    shoots = []
    for index in seen:
        pixels = np.column_stack([columns[owners == index], rows[owners == index]])
        centres = cv2.convexHull(pixels.astype(np.int32))
        corners = (centres + np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.int32)).reshape(-1, 2)
        cut, _, tip = scene.bush.landmarks[index]
        landmarks = transform_points(to_camera, scene.bush.landmarks[index])
        shoots.append(
            TrueShoot(
                id=int(index),
                grade=GRADES[scene.bush.grades[index]],
                box=[*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()],
                outline=cv2.convexHull(corners).reshape(-1, 2),
                visible=float(shares[index]),
                landmarks=landmarks,
                landmarks_uv=view.camera.project(landmarks),
                length=float(
                    ((organs.vertices[organs.shoots == index] - cut) @ unit(tip - cut)).max()
                ),
            )
        )
    return shoots


def _visible_shares(scene: Scene, view: View, grids: NDArray, owners: NDArray) -> NDArray:
    """For each shoot, the share of its area facing the camera that a ray reaches."""
    count, eye = len(scene.bush.grades), view.pose[:3, 3]
    if not len(grids):
        return np.zeros(count)
    down, right = grids[:, 1:, :-1] - grids[:, :-1, :-1], grids[:, :-1, 1:] - grids[:, :-1, :-1]
    centres = grids[:, :-1, :-1] + (down + right) / 3
    areas = np.abs((np.cross(down, right) * unit(centres - eye)).sum(axis=-1))
    hit_organs = scene.caster.first_hits(eye, centres - eye).organs
    points = transform_points(np.linalg.inv(view.pose), centres)
    uv = view.camera.project(points) + 0.5
    in_frame = (points[..., 2] > 0) & ((uv >= 0) & (uv < view.camera.size_wh)).all(axis=-1)
    reached = in_frame & (scene.shoots_of(hit_organs) == owners[:, None, None])
    visible, whole = (
        np.bincount(owners, a.sum(axis=(1, 2)), count) for a in (areas * reached, areas)
    )
    return visible / np.maximum(whole, 1e-12)
