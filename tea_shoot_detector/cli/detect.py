"""`tea-shoot detect`: shoots in photos and videos."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from tea_shoot_detector.camera.depth import read_depth
from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.videos import is_video
from tea_shoot_detector.cli.inputs import Picture, photos_in, pictures_of, refuse_overwriting
from tea_shoot_detector.cli.options import FILE, FOLDER, given_settings, setting_options
from tea_shoot_detector.cli.writers import Writer, writers_for
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.formats import yolo
from tea_shoot_detector.evaluation.labels import label_boxes
from tea_shoot_detector.pipeline import Pipeline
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
@click.option("--csv", "csv_file", type=FILE, help="Write each picture's counts here.")
@click.option("--draw", type=FOLDER, help="Save annotated pictures and videos here.")
@click.option("--yolo", type=FOLDER, help="Save the photos' boxes here, as YOLO labels.")
@click.option("--voc", type=FOLDER, help="Save the photos' boxes here, as Pascal VOC labels.")
@setting_options()
def detect(
    inputs: tuple[Path, ...],
    depth: Path | None,
    camera_file: Path | None,
    boxes: Path | None,
    **flags: Any,
) -> None:
    """Find shoots and their cut points in photos, videos, or folders of them."""
    paths = photos_in(inputs, videos=True)
    if (depth is None) != (camera_file is None):
        raise click.UsageError("--depth and --camera go together")
    if depth and len(paths) > 1:
        raise click.UsageError(f"--depth belongs to one photo, but there are {len(paths)}")
    if (depth or boxes or flags["yolo"] or flags["voc"]) and any(map(is_video, paths)):
        raise click.UsageError("--depth, --boxes, --yolo and --voc are for photos, not videos")
    labels = [boxes / f"{path.stem}.txt" for path in paths] if boxes else []
    if labels and not any(path.exists() for path in labels):
        raise InputError(f"{boxes} has no label file for any photo, such as {labels[0].name}")
    camera = Camera.from_yaml(camera_file) if camera_file else None
    places = {name: flags.pop(name) for name in ("json_file", "csv_file", "draw", "yolo", "voc")}
    writers = writers_for(paths, camera, **places)
    outputs = [path for writer in writers for path in writer.files]
    refuse_overwriting([*paths, *labels, depth, camera_file], outputs)
    pipeline = Pipeline(**given_settings(flags))
    depth_m = read_depth(depth, pipeline.settings.depth_scale) if depth else None

    def find(picture: Picture) -> Shoots:
        if not picture.frame:
            pipeline.forget()
        found = _given_boxes(boxes, picture) if boxes else pipeline.detector(picture.rgb)
        return pipeline.pick(found, picture.rgb, depth_m, camera, stamp=picture.seconds)

    if _work_through(paths, find, writers):
        raise click.exceptions.Exit(1)


def _work_through(
    paths: list[Path], find: Callable[[Picture], Shoots], writers: list[Writer]
) -> int:
    """Returns how many files failed."""
    failures = 0
    with contextlib.ExitStack() as stack:
        for writer in writers:
            stack.callback(writer.close)
        progress = stack.enter_context(tqdm(unit="picture", disable=None, leave=False, delay=1))
        progress.total = None if any(map(is_video, paths)) else len(paths)
        for pictures in pictures_of(paths):
            try:
                for picture in pictures:
                    shoots = find(picture)
                    for writer in writers:
                        writer.add(picture, shoots)
                    progress.update()
            except InputError as error:
                click.echo(f"Error: {error}", err=True)
                failures += 1
    return failures


def _given_boxes(folder: Path, picture: Picture) -> Shoots:
    labels = yolo.read_labels(folder / f"{picture.path.stem}.txt")
    boxes = label_boxes(labels, picture.rgb.shape[1::-1])
    return Shoots.from_boxes(boxes, np.ones(len(boxes)))
