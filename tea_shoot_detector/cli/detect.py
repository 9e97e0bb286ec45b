"""`tea-shoot detect`: shoots in photos."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.photos import list_photos, read_photo, write_image
from tea_shoot_detector.cli.options import FILE, FOLDER, given_settings, setting_options
from tea_shoot_detector.drawing import draw_shoots
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.labels import read_yolo_labels
from tea_shoot_detector.pipeline import Pipeline
from tea_shoot_detector.records import to_records
from tea_shoot_detector.shoots import Shoots


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--depth", type=FILE, metavar="PNG", help="16-bit depth aligned with the one photo.")
@click.option(
    "--camera", "camera_file", type=FILE, metavar="YAML", help="Its ROS calibration file."
)
@click.option(
    "--boxes",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Take boxes from the YOLO label files here, and skip the detector.",
)
@click.option("--json", "json_file", type=FILE, help="Write JSON Lines here; - is standard output.")
@click.option("--draw", type=FOLDER, help="Save annotated pictures here.")
@setting_options()
def detect(
    inputs: tuple[Path, ...],
    depth: Path | None,
    camera_file: Path | None,
    boxes: Path | None,
    json_file: Path | None,
    draw: Path | None,
    **settings: Any,
) -> None:
    """Find shoots and their cut points in photos, or in folders of them."""
    photos = _photos_in(inputs)
    if (depth is None) != (camera_file is None):
        raise click.UsageError("--depth and --camera go together")
    if depth and len(photos) > 1:
        raise click.UsageError(f"--depth belongs to one photo, but there are {len(photos)}")
    drawings = _drawing_paths(photos, draw) if draw else {}
    labels = [boxes / f"{photo.stem}.txt" for photo in photos] if boxes else []
    if labels and not any(path.exists() for path in labels):
        raise InputError(f"{boxes} has no label file for any photo, such as {labels[0].name}")
    _refuse_overwriting([*photos, *labels, depth, camera_file], [*drawings.values(), json_file])
    pipeline = Pipeline(**given_settings(settings))
    camera = Camera.from_yaml(camera_file) if camera_file else None
    depth_m = read_depth(depth, pipeline.settings.depth_scale) if depth else None
    if json_file:
        json_file.parent.mkdir(parents=True, exist_ok=True)
    failures = 0
    with click.open_file(json_file or "-", "w", encoding="utf-8", lazy=True) as out:
        for photo in tqdm(photos, unit="photo", disable=None if json_file else True, leave=False):
            try:
                rgb = read_photo(photo)
                found = _given_boxes(boxes, photo, rgb) if boxes else pipeline.detector(rgb)
                shoots = pipeline.pick(found, rgb, depth_m, camera)
            except InputError as error:
                click.echo(f"Error: {error}", err=True)
                failures += 1
                continue
            if json_file:
                record = {"image": str(photo), "shoots": to_records(shoots)}
                out.write(json.dumps(record) + "\n")
            else:
                poses = f", {shoots.has_pose.sum()} with a pose" if depth else ""
                out.write(f"{photo}: {len(shoots)} shoots{poses}\n")
            if draw:
                write_image(drawings[photo], draw_shoots(rgb, shoots, camera))
    if failures:
        raise click.exceptions.Exit(1)


def _photos_in(inputs: tuple[Path, ...]) -> list[Path]:
    photos = []
    for path in inputs:
        found = list_photos(path) if path.is_dir() else [path]
        if not found:
            raise InputError(f"the folder {path} holds no photos")
        photos += found
    return list(dict.fromkeys(photos))


def _drawing_paths(photos: list[Path], folder: Path) -> dict[Path, Path]:
    """Photos that share a name, as from two cameras' folders, get numbered drawings."""
    uses = Counter(photo.stem for photo in photos)
    return {
        photo: folder / (f"{photo.stem}.jpg" if uses[photo.stem] == 1 else f"{photo.stem}.{i}.jpg")
        for i, photo in enumerate(photos, 1)
    }


def _refuse_overwriting(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    kept = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in kept:
            raise InputError(f"writing {path} would overwrite an input: choose another place")


def _given_boxes(folder: Path, photo: Path, rgb: NDArray) -> Shoots:
    boxes = read_yolo_labels(folder / f"{photo.stem}.txt").boxes((rgb.shape[1], rgb.shape[0]))
    return Shoots.from_boxes(boxes, np.ones(len(boxes)))
