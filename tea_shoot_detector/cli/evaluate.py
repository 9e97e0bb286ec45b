"""`tea-shoot evaluate`: a detector's accuracy on labelled photos."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from tea_shoot_detector.camera.photos import read_photo
from tea_shoot_detector.cli.drawings import is_drawing, refuse_replacing_originals, write_drawing
from tea_shoot_detector.cli.options import EXISTING, FOLDER, given_settings, setting_options
from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.evaluation.datasets import read_sound_dataset, take_split
from tea_shoot_detector.evaluation.labels import LabelledPhoto
from tea_shoot_detector.evaluation.matching import Comparison, confusion_matrix
from tea_shoot_detector.files import write_atomically

WORST_SHOWN = 8


@click.command()
@click.argument("data", type=EXISTING)
@click.option(
    "--split", help="train, valid or test.  [default: valid, or all if DATA has no splits]"
)
@click.option("--out", type=FOLDER, help="Write figures, plots and the worst misses here.")
@setting_options("model", "confidence", "device", "threads", "input_size", "max_iou")
def evaluate(data: Path, split: str | None, out: Path | None, **flags: Any) -> None:
    """Score a detector on DATA, a YOLO, Pascal VOC, COCO or LabelMe data set."""
    from tea_shoot_detector.evaluation import metrics

    dataset = read_sound_dataset(data)
    for note in dataset.notes:
        click.echo(f"Note: {note}", err=True)
    only_one = not split and len(dataset.splits) == 1
    photos = dataset.photos if only_one else take_split(dataset, split or "valid", data)
    detector = Detector(**given_settings(flags))
    confidence = detector.confidence
    progress = tqdm(photos, unit="photo", disable=None, leave=False)
    comparisons = metrics.compare_photos(detector, progress, dataset.classes)
    accuracy = metrics.score(comparisons, confidence)
    curve = metrics.precision_recall_curve(comparisons)
    click.echo(
        f"{len(photos)} photos: AP50 {accuracy.ap50:.1%}, AP50-95 {accuracy.ap50_95:.1%}\n"
        f"at confidence {confidence:.2f}: precision {accuracy.precision:.1%}, "
        f"recall {accuracy.recall:.1%}, F1 {accuracy.f1:.1%}\n"
        f"the best confidence for these photos is {curve.best_confidence():.2f}"
    )
    if out:
        from tea_shoot_detector.evaluation import plots

        kept, classes = [item.at(confidence) for item in comparisons], detector.info.classes
        counts = confusion_matrix(kept, len(classes))
        figures = dataclasses.asdict(accuracy) | {"classes": classes, "confusion": counts.tolist()}
        write_atomically(out / "metrics.json", json.dumps(figures, indent=1).encode())
        chart = plots.plot_precision_recall({Path(detector.settings.model).name: curve})
        write_atomically(out / "precision_recall.png", plots.as_png(chart))
        write_atomically(out / "confusion.png", plots.as_png(plots.plot_confusion(counts, classes)))
        _draw_worst(photos, kept, out)
        click.echo(f"Plots and the worst photos ({plots.MISTAKES_LEGEND}) are in {out}")


def _draw_worst(photos: list[LabelledPhoto], comparisons: list[Comparison], out: Path) -> None:
    from tea_shoot_detector.evaluation.plots import draw_mistakes

    for earlier in filter(is_drawing, list(out.glob("worst/*.jpg"))):
        earlier.unlink()
    misses = np.array([len(item.missed(item.matches())) for item in comparisons])
    for rank, index in enumerate(np.argsort(-misses, kind="stable")[:WORST_SHOWN], 1):
        path = photos[index].path
        picture = draw_mistakes(read_photo(path), comparisons[index])
        refuse_replacing_originals([drawing := out / "worst" / f"{rank}_{path.stem}.jpg"])
        write_drawing(drawing, picture)
