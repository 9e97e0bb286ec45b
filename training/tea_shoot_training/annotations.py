"""What is known of a photo's shoots: everything if it is simulated, else their outlines."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.photos import open_upright, read_photo
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.files import read_text
from tea_shoot_detector.shoots import GRADES

UNKNOWN_GRADE = -1


@dataclass(frozen=True)
class Annotated:
    """One photo with all that is known of its shoots."""

    rgb: NDArray
    owners: NDArray  # (H, W) the id of each pixel's shoot, or 0
    ids: NDArray
    boxes: NDArray
    grades: NDArray
    landmarks_uv: NDArray  # (N, 3, 2)
    depths: NDArray  # (N, 2) of the cut point and the tip
    lengths: NDArray
    depth_m: NDArray | None = None
    focal_length: float = 600.0


def annotate(photo: LabelledPhoto) -> Annotated:
    """Simulated pictures have a truth file beside their labels; others give only outlines."""
    folder, name = photo.path.parent.parent, photo.path.stem
    if (folder / "truth" / f"{name}.json").exists():
        return _from_truth(photo, folder, name)
    rgb = read_photo(photo.path)
    size_wh = (rgb.shape[1], rgb.shape[0])
    owners = np.zeros(rgb.shape[:2], np.uint16)
    ids = np.flatnonzero([len(outline) > 2 for outline in photo.labels.outlines])
    for index in ids:
        polygon = np.rint(photo.labels.outlines[index] * size_wh - 0.5).astype(np.int32)
        cv2.fillPoly(owners, [polygon], (int(index) + 1,))
    unknown = [np.full((len(ids), *row), np.nan) for row in ((3, 2), (2,), ())]
    boxes, grades = photo.labels.boxes(size_wh)[ids], np.full(len(ids), UNKNOWN_GRADE)
    return Annotated(rgb, owners, ids + 1, boxes, grades, *unknown)  # type: ignore[arg-type]


def _from_truth(photo: LabelledPhoto, folder: Path, name: str) -> Annotated:
    truth = json.loads(read_text(folder / "truth" / f"{name}.json"))
    size_wh = (truth["camera"]["width"], truth["camera"]["height"])
    labelled = photo.labels.boxes(size_wh).round().astype(int).tolist()
    shoots = [shoot for shoot in truth["shoots"] if shoot["box"] in labelled]

    def column(row: tuple[int, ...], *keys: str) -> NDArray:
        return np.reshape([[shoot[key] for key in keys] for shoot in shoots], (-1, *row))

    depth_file = folder / "depth" / f"{name}.png"
    return Annotated(
        rgb=read_photo(photo.path),
        owners=np.asarray(open_upright(folder / "masks" / f"{name}.png")),
        ids=column((), "id").astype(int) + 1,
        boxes=column((4,), "box").astype(float),
        grades=np.array([GRADES.index(shoot["grade"]) for shoot in shoots], int),
        landmarks_uv=column((3, 2), "pick_uv", "node_uv", "tip_uv"),
        depths=column((2, 3), "pick_xyz", "tip_xyz")[..., 2],
        lengths=column((), "length"),
        depth_m=read_depth(depth_file) if depth_file.exists() else None,
        focal_length=truth["camera"]["fx"],
    )
