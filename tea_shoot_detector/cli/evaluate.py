"""`tea-shoot evaluate`: a detector's accuracy on labelled photos."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from tea_shoot_detector.cli.options import FOLDER, given_settings, setting_options
from tea_shoot_detector.detection.detector import Detector
from tea_shoot_detector.evaluation.labels import read_split
from tea_shoot_detector.files import write_atomically


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--split", default="valid", show_default=True, help="train, valid or test.")
@click.option("--out", type=FOLDER, help="Write metrics.json here.")
@setting_options("model", "device", "threads", "input_size", "max_iou")
def evaluate(data: Path, split: str, out: Path | None, **settings: Any) -> None:
    """Score a detector on a split of the YOLO data set DATA."""
    from tea_shoot_detector.evaluation.metrics import SCORING_CONFIDENCE, score_detector

    detector = Detector(confidence=SCORING_CONFIDENCE, **given_settings(settings))
    photos, _ = read_split(data, split)
    accuracy = score_detector(detector, tqdm(photos, unit="photo", disable=None, leave=False))
    click.echo(
        f"{len(photos)} photos: AP50 {accuracy.ap50:.1%}, AP50-95 {accuracy.ap50_95:.1%}\n"
        f"best F1 {accuracy.f1:.1%} at confidence {accuracy.confidence:.2f}: "
        f"precision {accuracy.precision:.1%}, recall {accuracy.recall:.1%}"
    )
    if out:
        write_atomically(out / "metrics.json", json.dumps(dataclasses.asdict(accuracy)).encode())
