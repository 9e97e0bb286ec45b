"""Writes labelled pictures as a YOLO data set, with masks, depth and 3D truth beside it."""

import functools
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray
from tqdm import tqdm

from tea_shoot_detector.camera.depth import to_millimetres
from tea_shoot_detector.camera.photos import write_image
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.shoots import GRADES
from tea_shoot_training.folders import claim_folder
from tea_shoot_training.simulator.looks import Look
from tea_shoot_training.simulator.plants import Habit, grow_bush
from tea_shoot_training.simulator.render import Picture, Scene
from tea_shoot_training.simulator.truth import TrueShoot, shoots_in_view
from tea_shoot_training.simulator.views import View, random_view

PICTURES_PER_BUSH = 4
VALID_EVERY = 20  # bushes; all of one bush's pictures fall in one split
BASELINES = (0.018, 0.05)
MIN_LABELLED_SHARE = 0.35
MIN_LABELLED_PIXELS = 10


@dataclass(frozen=True)
class Request:
    seed: int
    size_wh: tuple[int, int]
    nearest: float
    farthest: float
    depth: bool


def write_dataset(out: Path, count: int, request: Request, workers: int) -> None:
    """The same call resumes; a larger `count` adds pictures and changes none."""
    claim_folder(out, "simulate", asdict(request))
    description = {"train": "train/images", "val": "valid/images", "names": list(GRADES)}
    write_atomically(out / "data.yaml", yaml.safe_dump(description, sort_keys=False).encode())
    numbers = [range(count)[i : i + PICTURES_PER_BUSH] for i in range(0, count, PICTURES_PER_BUSH)]
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, cv2.setNumThreads, (1,))
    with pool, tqdm(total=count, unit="picture") as progress:
        for done in pool.map(functools.partial(_write_bush, out, request), numbers):
            progress.update(done)


def _write_bush(out: Path, request: Request, numbers: range) -> int:
    bush_number = numbers[0] // PICTURES_PER_BUSH
    folder = out / ("valid" if bush_number % VALID_EVERY == 1 else "train")
    if (folder / "images" / f"{numbers[-1]:06d}.jpg").exists():
        return len(numbers)
    rng = np.random.default_rng([request.seed, 0, bush_number])
    # Near views are drawn most: that is where a robot picks.
    distance = request.nearest * (request.farthest / request.nearest) ** rng.beta(1.3, 2.0)
    scene = Scene(grow_bush(rng, Habit.random(rng), radius=0.28 + 0.55 * distance))
    for number in numbers:
        rng = np.random.default_rng([request.seed, 1, number])
        view, look = random_view(rng, request.size_wh, distance, scene.bush), Look.random(rng)
        baseline = BASELINES[number % 2] if request.depth else None
        picture = scene.photograph(view, look, baseline, rng)
        shoots = shoots_in_view(scene, view, picture)
        facts: dict[str, object] = {"cultivar": look.palette.cultivar, "baseline": baseline}
        facts |= {**_describe(view), "shoots": [shoot.to_record() for shoot in shoots]}
        labelled = [shoot for shoot in shoots if _is_recognisable(shoot, view, look)]
        _write_picture(folder, f"{number:06d}", picture, labelled, facts)
    return len(numbers)


def _describe(view: View) -> dict[str, object]:
    return {
        "distance": view.distance,
        "elevation": view.elevation,
        "camera_to_world": view.pose.tolist(),
        "camera": asdict(view.camera),
    }


def _write_picture(
    folder: Path, name: str, picture: Picture, labelled: list[TrueShoot], truth: dict[str, object]
) -> None:
    size_wh = np.array(picture.rgb.shape[1::-1])
    lines = [_yolo_line(shoot, size_wh) for shoot in labelled]
    write_atomically(folder / "labels" / f"{name}.txt", "".join(lines).encode())
    write_atomically(folder / "truth" / f"{name}.json", json.dumps(truth).encode())
    write_image(folder / "masks" / f"{name}.png", (picture.shoot_map + 1).astype(np.uint16))
    if picture.stereo_depth is not None:
        write_image(folder / "depth" / f"{name}.png", to_millimetres(picture.stereo_depth))
        write_image(folder / "true_depth" / f"{name}.png", to_millimetres(picture.true_depth))
    # Last, because it marks the picture as done.
    write_image(folder / "images" / f"{name}.jpg", picture.rgb)


def _is_recognisable(shoot: TrueShoot, view: View, look: Look) -> bool:
    """Labels on slivers, specks and smudges would only teach a detector to doubt itself."""
    blur = look.optics.blur(shoot.landmarks[1, 2], view.distance) * view.camera.width
    side = np.ptp(shoot.outline, axis=0).max()
    return bool(shoot.visible >= MIN_LABELLED_SHARE and side >= max(MIN_LABELLED_PIXELS, 14 * blur))


def _yolo_line(shoot: TrueShoot, size_wh: NDArray) -> str:
    shares = " ".join(f"{share:.5f}" for share in (shoot.outline / size_wh).ravel())
    return f"{GRADES.index(shoot.grade)} {shares}\n"
