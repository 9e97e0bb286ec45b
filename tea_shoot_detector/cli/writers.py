"""What `tea-shoot detect` can write."""

import csv
import json
import statistics
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import click
from tqdm import tqdm

from tea_shoot_detector.camera.intrinsics import Camera
from tea_shoot_detector.camera.videos import VideoWriter, is_video
from tea_shoot_detector.cli.drawings import (
    mark_as_drawing,
    refuse_replacing_originals,
    write_drawing,
)
from tea_shoot_detector.cli.inputs import MEDIA_SUFFIXES, Picture, output_names
from tea_shoot_detector.drawing import draw_shoots
from tea_shoot_detector.errors import InputError
from tea_shoot_detector.evaluation.formats import voc as voc_format
from tea_shoot_detector.evaluation.formats import yolo as yolo_format
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.records import to_records
from tea_shoot_detector.shoots import GRADES, Shoots, Withheld


class Writer:
    """It touches no file until its first picture."""

    files: Sequence[Path] = ()

    def add(self, picture: Picture, shoots: Shoots) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass


class Printer(Writer):
    def __init__(self, has_depth: bool) -> None:
        self._has_depth = has_depth

    def add(self, picture: Picture, shoots: Shoots) -> None:
        frame = "" if picture.frame is None else f", frame {picture.frame}"
        poses = f", {shoots.has_pose.sum()} with a pose" * self._has_depth
        if self._has_depth and len(shoots) and not shoots.has_pose.any():
            poses += f" (mostly {Withheld(statistics.mode(shoots.withheld)).name.lower()})"
        tqdm.write(f"{picture.path}{frame}: {len(shoots)} shoots{poses}", sys.stdout)


class TextWriter(Writer):
    encoding = "utf-8"

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() in MEDIA_SUFFIXES:  # as in `--json *.jpg`
            raise InputError(f"--json and --csv each take the name of a text file, not {path}")
        self.files = [path]
        self._stream: IO[Any] | None = None

    def open(self) -> IO[Any]:
        if self._stream is None:
            self.files[0].parent.mkdir(parents=True, exist_ok=True)
            self._stream = click.open_file(self.files[0], "w", self.encoding, "replace")
        return self._stream

    def close(self) -> None:
        if self._stream:
            self._stream.__exit__(None, None, None)  # which leaves standard output open


class JsonLines(TextWriter):
    def add(self, picture: Picture, shoots: Shoots) -> None:
        moment = {} if picture.frame is None else {"frame": picture.frame, "time": picture.seconds}
        record = {"image": str(picture.path), **moment, "shoots": to_records(shoots)}
        self.open().write(json.dumps(record) + "\n")


class Counts(TextWriter):
    encoding = "utf-8-sig"  # or Excel would garble Chinese names

    def add(self, picture: Picture, shoots: Shoots) -> None:
        is_first, rows = self._stream is None, csv.writer(self.open())
        if is_first:
            rows.writerow(["image", "frame", "shoots", *GRADES, "poses"])
        name = str(picture.path)
        # A spreadsheet would run these as formulas.
        name = f"./{name}" if name[0] in "=+-@\t\r\n " else name
        grades = map(shoots.grades.count, GRADES)
        rows.writerow([name, picture.frame, len(shoots), *grades, shoots.has_pose.sum()])


class Drawings(Writer):
    def __init__(self, paths: list[Path], folder: Path, camera: Camera | None) -> None:
        self.files = [
            folder / (name + (".mp4" if is_video(path) else ".jpg"))
            for path, name in zip(paths, output_names(paths), strict=True)
        ]
        refuse_replacing_originals(self.files)
        self._outputs, self._camera = dict(zip(paths, self.files, strict=True)), camera
        self._video: VideoWriter | None = None

    def add(self, picture: Picture, shoots: Shoots) -> None:
        out, drawn = self._outputs[picture.path], draw_shoots(picture.rgb, shoots, self._camera)
        if picture.frame is None:
            write_drawing(out, drawn)
            return
        if picture.frame == 0 or self._video is None:
            self.close()
            self._video = VideoWriter(out, picture.rate, drawn.shape[1::-1])
        self._video.add(drawn)

    def close(self) -> None:
        if self._video:
            self._video.close()
            mark_as_drawing(self._video.path)
        self._video = None


class Labels(Writer):
    def __init__(self, paths: list[Path], folder: Path, suffix: str) -> None:
        self.files, self._folder = [folder / f"{path.stem}{suffix}" for path in paths], folder
        self._suffix = suffix
        ((stem, uses),) = Counter(path.stem for path in paths).most_common(1)
        if uses > 1:
            raise InputError(f"{uses} photos are named {stem}: their labels cannot share a folder")
        # Someone may have corrected them.
        if taken := next((file for file in self.files if file.exists()), None):
            raise InputError(f"{taken} already exists: labels are never overwritten")

    def add(self, picture: Picture, shoots: Shoots) -> None:
        path, size_wh = picture.path, picture.rgb.shape[1::-1]
        if self._suffix == ".txt":
            yolo_format.write_classes(self._folder, shoots.classes)
            content = yolo_format.write_labels(shoots.class_ids, shoots.boxes, size_wh)
        else:
            content = voc_format.write_labels(path.name, shoots.class_names, shoots.boxes, size_wh)
        write_atomically(self._folder / f"{path.stem}{self._suffix}", content)


def writers_for(
    paths: list[Path],
    camera: Camera | None,
    json_file: Path | None,
    csv_file: Path | None,
    draw: Path | None,
    yolo: Path | None,
    voc: Path | None,
) -> list[Writer]:
    if json_file and json_file == csv_file:
        raise InputError("--json and --csv need different files")
    writers = [
        JsonLines(json_file) if json_file else None,
        Counts(csv_file) if csv_file else None,
        Drawings(paths, draw, camera) if draw else None,
        Labels(paths, yolo, ".txt") if yolo else None,
        Labels(paths, voc, ".xml") if voc else None,
        None if json_file or csv_file else Printer(has_depth=camera is not None),
    ]
    return [writer for writer in writers if writer]
