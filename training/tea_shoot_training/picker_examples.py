"""Training crops for the picker, from simulated truth and from real outlines or keypoints."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.detection.boxes import box_centres, box_ious, box_sizes_wh
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.picking.crops import CROP_SIZE, MAP_SIZE, Windows
from tea_shoot_detector.shoots import GRADES
from tea_shoot_training.annotations import UNKNOWN_GRADE, Annotated, annotate
from tea_shoot_training.colour import vary_colour

NOT_A_SHOOT = len(GRADES)
MIN_MATCHING_IOU = 0.3
SHOOTS_PER_PHOTO = 28
DECOY_SHARE = 0.12
EDGE_SHARE = 0.2  # shoots cut by the edge get no pose, so few are worth a crop

# Arrays with one row for each crop: the network's inputs, and what it should answer (or NaN).
Examples = dict[str, NDArray]


def _drawn_boxes(photo: Annotated, rng: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
    """Boxes as a person might draw them, with a few decoys; their shoots; which are decoys."""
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
    return boxes, rows, is_decoy


def _found_boxes(
    photo: Annotated, found: NDArray, rng: np.random.Generator
) -> tuple[NDArray, NDArray, NDArray]:
    """The same for a detector's boxes. Its mistakes teach the picker when to doubt."""
    boxes = rng.permutation(found)[:SHOOTS_PER_PHOTO]
    boxes = boxes + rng.normal(0, 0.02, boxes.shape) * np.tile(box_sizes_wh(boxes), 2)
    overlaps = box_ious(boxes, photo.boxes)
    return boxes, overlaps.argmax(axis=1), overlaps.max(axis=1) < MIN_MATCHING_IOU


def _examples(photo: Annotated, boxes: NDArray, rows: NDArray, is_decoy: NDArray) -> Examples:
    windows, size_wh = Windows.around(boxes), (photo.rgb.shape[1], photo.rgb.shape[0])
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
    examples["mask"][photo.ids[rows] == 0] = np.nan
    examples["depths"][~examples["depth_m"].any(axis=(1, 2))] = np.nan
    return examples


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
    if not len(crops):
        return examples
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


def shuffled_examples(
    photos: list[LabelledPhoto],
    rng: np.random.Generator,
    detect: Callable[[Path], NDArray] | None = None,
) -> Examples:
    """Decoding a photo costs more than cropping it, so each is cropped twice.

    With `detect`, the second time is round the boxes that it finds, if the photo is simulated.
    """
    parts = []
    for labelled in photos:
        photo = annotate(labelled)
        first = _drawn_boxes(photo, rng)
        if detect and (photo.grades != UNKNOWN_GRADE).any():
            second = _found_boxes(photo, detect(labelled.path), rng)
        else:
            second = _drawn_boxes(photo, rng)
        parts += [_varied(_examples(photo, *choice), rng) for choice in (first, second)]
    order = rng.permutation(sum(len(part["crops"]) for part in parts))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
