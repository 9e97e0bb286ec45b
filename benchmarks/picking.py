"""Picking accuracy on simulated pictures: python benchmarks/picking.py DATA [KEY=VALUE ...]

DATA comes from `tea-train simulate`, with a seed that no model was trained on.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from tea_shoot_detector import Camera, Pipeline, Shoots
from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.detection.boxes import box_centres
from tea_shoot_detector.evaluation.picking import PickingScore, Truth


def baseline_points(shoots: Shoots, depth_m: NDArray, camera: Camera) -> dict[str, NDArray]:
    """The usual methods: a fixed point of the box, at the box's median depth."""
    patches = (depth_m[y1:y2, x1:x2] for x1, y1, x2, y2 in shoots.boxes.round().astype(int))
    depths = np.array([np.median(patch[patch > 0]) if patch.any() else np.nan for patch in patches])
    centres = box_centres(shoots.boxes) - 0.5
    pixels = {
        "box centre": centres,
        "box bottom": np.column_stack([centres[:, 0], shoots.boxes[:, 3]]),
    }
    return {name: camera.rays(uv) * depths[:, None] for name, uv in pixels.items()}


def main(data: str, *changes: str) -> None:
    pipeline = Pipeline(**{k: yaml.safe_load(text) for k, text in (c.split("=") for c in changes)})
    score = PickingScore()
    baselines: dict[str, list[float]] = defaultdict(list)
    files = sorted(Path(data).glob("**/truth/*.json"))
    for file in files:
        content, folder = json.loads(file.read_text()), file.parents[1]
        camera, truth = Camera(**content["camera"]), Truth.from_records(content["shoots"])
        depth_m = read_depth(folder / "depth" / f"{file.stem}.png")
        shoots = pipeline(read_photo(folder / "images" / f"{file.stem}.jpg"), depth_m, camera)
        if len(nearest := score.add(shoots, truth)):
            for name, points in baseline_points(shoots.pickable(), depth_m, camera).items():
                baselines[name] += list(np.linalg.norm(points - truth.cuts[nearest], axis=1))
    print(f"{len(files)} pictures, {len(score.errors_mm)} poses")
    for name, value in score.figures().items():
        print(f"{name}: {value}")
    for name, errors in baselines.items():
        print(f"median error of the {name}: {1000 * np.nanmedian(errors):.1f} mm")


if __name__ == "__main__":
    main(*sys.argv[1:])
