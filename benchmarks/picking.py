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

NEAREST, FARTHEST = 0.1, 0.5
TOLERANCE = 0.01
CHI_SQUARED_95 = 7.815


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


def measure(pipeline: Pipeline, truth_file: Path, results: dict[str, list[float]]) -> None:
    """Each pose is scored against the nearest true cut point, so a false box counts as an error."""
    truth, folder = json.loads(truth_file.read_text()), truth_file.parents[1]
    if not truth["shoots"]:
        return
    camera = Camera(**truth["camera"])
    depth_m = read_depth(folder / "depth" / f"{truth_file.stem}.png")
    posed = pipeline(
        read_photo(folder / "images" / f"{truth_file.stem}.jpg"), depth_m, camera
    ).pickable()
    cuts, axes, visible = (
        np.array([s[key] for s in truth["shoots"]]) for key in ("pick_xyz", "axis", "visible")
    )
    distances = np.linalg.norm(posed.pick_xyz[:, None] - cuts, axis=2)
    nearest = distances.argmin(axis=1)
    errors = (posed.pick_xyz - cuts[nearest])[..., None]
    surprises = (errors * np.linalg.solve(posed.covariances[:, :3, :3], errors)).sum(axis=(1, 2))
    wanted = (visible >= 0.5) & (cuts[:, 2] >= NEAREST) & (cuts[:, 2] <= FARTHEST)
    results["covered"] += list((distances[:, wanted] <= TOLERANCE).any(axis=0))
    results["error"] += list(distances.min(axis=1))
    results["angle"] += list(
        np.degrees(np.arccos((posed.axes * axes[nearest]).sum(axis=1).clip(-1, 1)))
    )
    results["inside"] += list(surprises <= CHI_SQUARED_95)
    for name, points in baseline_points(posed, depth_m, camera).items():
        results[name] += list(np.linalg.norm(points - cuts[nearest], axis=1))


def main(data: str, *changes: str) -> None:
    pipeline = Pipeline(
        **{key: yaml.safe_load(text) for key, text in (c.split("=") for c in changes)}
    )
    results: dict[str, list[float]] = defaultdict(list)
    files = sorted(Path(data).glob("*/truth/*.json"))
    for file in files:
        measure(pipeline, file, results)
    print(f"{len(files)} pictures, {len(results['error'])} poses")
    for name in ("error", "box centre", "box bottom"):
        print(f"median {name}: {1000 * np.nanmedian(results[name]):.1f} mm")
    print(f"within 10 mm: {np.mean(np.array(results['error']) <= TOLERANCE):.1%}")
    print(f"median axis error: {np.median(results['angle']):.1f} degrees")
    print(f"inside the 95% ellipsoid: {np.mean(results['inside']):.1%}")
    print(f"half-visible shoots at 10 to 50 cm with a pose: {np.mean(results['covered']):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
