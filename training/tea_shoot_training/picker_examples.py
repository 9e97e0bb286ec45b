"""Training crops for the picker, from simulated truth and from real outlines."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.photos import open_upright, read_photo
from tea_shoot_detector.detection.boxes import box_centres, box_sizes_wh
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.files import read_text
from tea_shoot_detector.picking.crops import CROP_SIZE, MAP_SIZE, Windows
from tea_shoot_detector.shoots import GRADES
from tea_shoot_training.colour import vary_colour

NOT_A_SHOOT, UNKNOWN_GRADE = len(GRADES), -1
SHOOTS_PER_PHOTO = 28
DECOY_SHARE = 0.12
EDGE_SHARE = 0.2  # shoots cut by the edge get no pose, so few are worth a crop

# Arrays with one row for each crop: the network's inputs, and what it should answer (or NaN).
Examples = dict[str, NDArray]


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


def draw_examples(photo: Annotated, rng: np.random.Generator) -> Examples:
    """Crops round boxes as a detector or a person might draw them, and round a few decoys."""
    # Large shoots are rare in a picture, but they are the ones within the arm's reach.
    priority = box_sizes_wh(photo.boxes).max(axis=1) * rng.random(len(photo.ids))
    size_wh = (photo.rgb.shape[1], photo.rgb.shape[0])
    is_whole = ((photo.boxes[:, :2] > 0) & (photo.boxes[:, 2:] < size_wh)).all(axis=1)
    rows = np.flatnonzero(is_whole | (rng.random(len(photo.ids)) < EDGE_SHARE))
    rows = rows[np.argsort(-priority[rows])[:SHOOTS_PER_PHOTO]]
    boxes = _jittered(photo.boxes[rows], rng)
    # Real photos have unlabelled shoots, so only simulated ones can vouch for a decoy.
    is_decoy = (rng.random(len(rows)) < DECOY_SHARE) & (photo.grades[rows] != UNKNOWN_GRADE)
    for index in np.flatnonzero(is_decoy):
        decoy = _decoy(photo, rows[index], rng)
        is_decoy[index] = decoy is not None
        boxes[index] = boxes[index] if decoy is None else decoy
    windows = Windows.around(boxes)
    facts = windows.facts(photo.focal_length)
    own = windows.nearest(photo.owners, size_wh, CROP_SIZE) == photo.ids[rows, None, None]
    scaled = np.log(photo.depths[rows].clip(0.001)) * facts[:, 3:]
    examples: dict[str, Any] = {
        "crops": windows.colour(photo.rgb),
        "depth_m": np.zeros((len(rows), MAP_SIZE, MAP_SIZE), np.float32),
        "facts": facts,
        "mask": own.reshape(-1, MAP_SIZE, 2, MAP_SIZE, 2).mean(axis=(2, 4), dtype=np.float32),
        "grades": np.where(is_decoy, NOT_A_SHOOT, photo.grades[rows]),
        "landmarks": windows.from_pixels(photo.landmarks_uv[rows]).astype(np.float32),
        "depths": np.column_stack([scaled[:, 0], scaled[:, 1] - scaled[:, 0]]).astype(np.float32),
        "length": (photo.lengths[rows] / photo.depths[rows, 0] * facts[:, 3]).astype(np.float32),
    }
    if photo.depth_m is not None:
        examples["depth_m"] = windows.depth(photo.depth_m, size_wh)
    for name in ("landmarks", "depths", "length", "mask"):
        examples[name][is_decoy] = np.nan
    examples["depths"][~examples["depth_m"].any(axis=(1, 2))] = np.nan
    return _varied(examples, rng) if len(rows) else examples


def _jittered(boxes: NDArray, rng: np.random.Generator) -> NDArray:
    sizes = box_sizes_wh(boxes)
    scales = np.tile(0.6 * sizes + 0.4 * sizes.max(axis=1, keepdims=True), 2)
    slack = rng.normal(0.01, 0.04, (len(boxes), 1)) * np.array([-1, -1, 1, 1])
    # People often take in a length of stalk, or a generous margin.
    generous = (rng.random(boxes.shape) < 0.08) * rng.uniform(0, 0.3, boxes.shape) * [-1, -1, 1, 1]
    spread = rng.uniform(0.01, 0.08, (len(boxes), 1))
    moved = boxes + scales * (slack + generous + spread * rng.standard_normal(boxes.shape))
    return np.hstack([moved[:, :2], np.maximum(moved[:, 2:], moved[:, :2] + 2)])


def _decoy(photo: Annotated, row: int, rng: np.random.Generator) -> NDArray | None:
    """A box like this shoot's, on something of its colour that is no shoot."""
    x1, y1, x2, y2 = photo.boxes[row].astype(int)
    colour = photo.rgb[y1:y2, x1:x2][photo.owners[y1:y2, x1:x2] == photo.ids[row]].mean(axis=0)
    places = rng.integers(0, photo.rgb.shape[1::-1], (60, 2))
    unlike = np.abs(photo.rgb[places[:, 1], places[:, 0]] - colour).sum(axis=1)
    for place in places[np.argsort(unlike)[:8]]:
        box = photo.boxes[row] + np.tile(place - box_centres(photo.boxes[[row]])[0], 2)
        x1, y1, x2, y2 = box.clip(0).astype(int)
        if np.mean(photo.owners[y1:y2, x1:x2] > 0) < 0.03:
            return box
    return None


def _varied(examples: Examples, rng: np.random.Generator) -> Examples:
    """Recolour, and mirror or turn, all of one photo's crops."""
    crops = examples["crops"]
    strips = [
        part.reshape(-1, CROP_SIZE, 3) for part in np.array_split(crops, len(crops) // 12 + 1)
    ]
    recoloured = np.vstack([vary_colour(strip, rng, 0.9) for strip in strips])
    examples["crops"] = recoloured.reshape(crops.shape)
    pictures = ("crops", "depth_m", "mask")
    for axis, chance in ((0, 0.5), (1, 0.06)):
        if rng.random() < chance:
            examples |= {name: np.flip(examples[name], 2 - axis) for name in pictures}
            examples["landmarks"][..., axis] *= -1
    if rng.random() < 0.08:
        examples |= {name: examples[name].swapaxes(1, 2) for name in pictures}
        examples["landmarks"] = examples["landmarks"][..., ::-1]
        examples["facts"] = examples["facts"][:, [1, 0, 2, 3]]
    return examples


def shuffled_examples(photos: list[LabelledPhoto], rng: np.random.Generator) -> Examples:
    # Decoding a photo costs more than cropping it, so each is cropped twice.
    parts = [draw_examples(photo, rng) for photo in map(annotate, photos) for _ in range(2)]
    order = rng.permutation(sum(len(part["crops"]) for part in parts))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
