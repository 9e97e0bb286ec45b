"""`tea-shoot bench`: how fast the models run on this machine."""

import json
from pathlib import Path
from typing import Any

import click

from tea_shoot_detector.cli.inputs import refuse_overwriting
from tea_shoot_detector.cli.options import FILE, given_settings, setting_options
from tea_shoot_detector.evaluation import timing
from tea_shoot_detector.files import write_atomically
from tea_shoot_detector.pipeline import Pipeline

DETECTORS = ("edge", "hlts", "yolov5_tea")


@click.command()
@click.option("--model", "models", multiple=True, help="A name or file.  [default: all shipped]")
@click.option("--repeats", type=click.IntRange(1), default=50, show_default=True)
@click.option("--json", "json_file", type=FILE, help="Write the figures here too.")
@setting_options("picker_model", "device", "threads", "input_size")
def bench(models: tuple[str, ...], repeats: int, json_file: Path | None, **flags: Any) -> None:
    """Time the pipeline on a simulated frame. Each figure is a median."""
    refuse_overwriting(map(Path, filter(None, [*models, flags["picker_model"]])), [json_file])
    pipelines = {name: Pipeline(name, **given_settings(flags)) for name in models or DETECTORS}
    width, frames = max(map(len, [*pipelines, "model"])), []
    click.echo(f"{'model':{width}}  device      image  shoots  to boxes (ms)  to poses (ms)")
    for name, pipeline in pipelines.items():
        for size_wh in timing.SIZES_WH:
            row = {"model": name, "device": pipeline.detector.device}
            row["image"] = "x".join(map(str, size_wh))
            frames.append(row := row | timing.time_frames(pipeline, size_wh, repeats))
            click.echo(
                f"{name:{width}}  {row['device']:6}  {row['image']:>9}  {row['shoots']:6}"
                f"  {row['to_boxes_ms']:13.1f}  {row['to_poses_ms']:13.1f}"
            )
    picking = {
        count: timing.time_picking(pipeline, count, repeats) for count in timing.SHOOT_COUNTS
    }
    for count, spent in picking.items():
        click.echo(f"picking and tracking {count} shoots: {spent:.1f} ms")
    registration = timing.time_registration(repeats)
    click.echo(f"registering unaligned depth: {registration:.1f} ms")
    if json_file:
        figures = {"frames": frames, "picking_ms": picking, "registration_ms": registration}
        write_atomically(json_file, json.dumps(figures, indent=1).encode())
