"""What is known of a photo's shoots: everything if it is simulated, else what is labelled."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.photos import open_upright, read_photo
from tea_shoot_detector.evaluation.labels import KEYPOINTS, LabelledPhoto, label_boxes
from tea_shoot_detector.files import read_json
from tea_shoot_detector.shoots import GRADES
from tea_shoot_training.outlines import fill

UNKNOWN_GRADE = -1
LANDMARK_ORDER = [KEYPOINTS.index(name) for name in ("cut", "node", "tip")]


@dataclass(frozen=True)
class Annotated:
    """One photo with all that is known of its shoots."""

    rgb: NDArray
    owners: NDArray  # (H, W) the id of each pixel's shoot, or 0
    ids: NDArray  # 0 for a shoot that has no outline
    boxes: NDArray
    grades: NDArray
    landmarks_uv: NDArray  # (N, 3, 2)
    depths: NDArray  # (N, 2) of the cut point and the tip
    lengths: NDArray
    depth_m: NDArray | None = None
    focal_length: float = 600.0


def annotate(photo: LabelledPhoto) -> Annotated:
    """Simulated pictures have a truth file beside their labels; others, outlines or keypoints."""
    folder, name = photo.path.parent.parent, photo.path.stem
    if (folder / "truth" / f"{name}.json").exists():
        return _from_truth(photo, folder, name)
    rgb = read_photo(photo.path)
    size_wh, owners = (rgb.shape[1], rgb.shape[0]), np.zeros(rgb.shape[:2], np.uint16)
    labels = [x for x in photo.labels if len(x.outline) > 2 or np.isfinite(x.keypoints).any()]
    ids = np.array([n * (len(label.outline) > 2) for n, label in enumerate(labels, 1)], int)
    for number, label in zip(ids, labels, strict=True):
        if number:
            fill(owners, label.outline * size_wh, int(number))
    keypoints = np.reshape([label.keypoints for label in labels], (-1, len(KEYPOINTS), 2))
    return Annotated(
        rgb,
        owners,
        ids,
        label_boxes(labels, size_wh),
        grades=np.full(len(ids), UNKNOWN_GRADE),
        landmarks_uv=keypoints[:, LANDMARK_ORDER] * size_wh - 0.5,
        depths=np.full((len(ids), 2), np.nan),
        lengths=np.full(len(ids), np.nan),
    )


def has_keypoints(photo: LabelledPhoto) -> bool:
    return any(np.isfinite(label.keypoints).any() for label in photo.labels)


def has_depth(photo: LabelledPhoto) -> bool:
    return (photo.path.parent.parent / "true_depth" / f"{photo.path.stem}.png").exists()


def _from_truth(photo: LabelledPhoto, folder: Path, name: str) -> Annotated:
    truth = read_json(folder / "truth" / f"{name}.json")
    size_wh = (truth["camera"]["width"], truth["camera"]["height"])
    labelled = label_boxes(photo.labels, size_wh).round().astype(int).tolist()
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
