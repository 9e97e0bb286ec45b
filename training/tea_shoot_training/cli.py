"""The tea-train command. Each subcommand imports its own heavy libraries."""

import os
from pathlib import Path

import click

from tea_shoot_detector.cli.errors import PlainErrors
from tea_shoot_detector.cli.options import FILE, FOLDER

EXISTING = click.Path(exists=True, path_type=Path)


RUN_FOLDER = click.option("--out", type=FOLDER, required=True, help="The run's folder.")
START_FROM = click.option("--from", "start_from", metavar="MODEL", help="Fine-tune this model.")
CHANGES = click.option(
    "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change the recipe."
)


@click.group(cls=PlainErrors)
def main() -> None:
    """Train, export and simulate for tea_shoot_detector."""


@main.command()
@click.argument("data", type=EXISTING)
@RUN_FOLDER
@click.option("--recipe", default="yolov5_tea", show_default=True, help="A name or a YAML file.")
@START_FROM
@click.option("--mix", type=EXISTING, multiple=True, help="More data, for training only.")
@CHANGES
def fit(
    data: Path,
    out: Path,
    recipe: str,
    start_from: str | None,
    mix: tuple[Path, ...],
    changes: tuple[str, ...],
) -> None:
    """Train a detector on the YOLO data set DATA. The same command resumes."""
    from tea_shoot_training.fit import Run
    from tea_shoot_training.recipe import load_recipe, parse_changes

    best = Run(
        data, load_recipe(recipe, parse_changes(changes)), out, list(mix), start_from
    ).train()
    click.echo(f"The best weights are in {best}")


@main.command("fit-picker")
@click.argument("data", type=EXISTING, nargs=-1, required=True)
@RUN_FOLDER
@START_FROM
@CHANGES
def fit_picker(
    data: tuple[Path, ...], out: Path, start_from: str | None, changes: tuple[str, ...]
) -> None:
    """Train the picker on simulated pictures and outlined photos. The same command resumes."""
    from tea_shoot_detector.schema import build
    from tea_shoot_training.fit_picker import PickerRecipe, fit_picker
    from tea_shoot_training.recipe import parse_changes

    weights = fit_picker(list(data), build(PickerRecipe, parse_changes(changes)), out, start_from)
    click.echo(f"The weights are in {weights}")


@main.command()
@click.argument("model")
@click.option(
    "--data", type=EXISTING, multiple=True, required=True, help="Photos to calibrate and check on."
)
@click.option("--out", type=FILE, help="Default: MODEL with the suffix .onnx.")
@click.option(
    "--int8/--float", default=True, help="int8 for OpenVINO, or float for other runtimes."
)
def export(model: str, data: tuple[Path, ...], out: Path | None, int8: bool) -> None:
    """Turn the .safetensors file MODEL into the ONNX file that the node loads."""
    from tea_shoot_detector.detection.model_files import find_model
    from tea_shoot_training.export import export_model

    out = out or Path(f"{model.removesuffix('.safetensors')}.onnx")
    if out.suffix != ".onnx":
        raise click.BadParameter(f"{out} must end in .onnx", param_hint="--out")
    agreement = export_model(find_model(model, ".safetensors"), out, list(data), int8)
    click.echo(f"Wrote {out}. Each output correlates at least {agreement:.3f} with torch's.")


@main.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option(
    "--count",
    type=click.IntRange(1, 10**6),
    default=100,
    show_default=True,
    help="Pictures, or frames of a bag.",
)
@click.option("--bag", is_flag=True, help="Record a bag with a moving camera, not a data set.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--size",
    type=click.IntRange(64, 4096),
    nargs=2,
    default=(640, 480),
    show_default=True,
    metavar="W H",
)
@click.option(
    "--distance",
    type=click.FloatRange(0.05, 1.5),
    nargs=2,
    default=(0.1, 0.8),
    show_default=True,
    metavar="NEAR FAR",
    help="Metres to the shoots.",
)
@click.option("--depth/--no-depth", default=True, help="Match stereo depth; it doubles the time.")
@click.option("--true-depth/--no-true-depth", default=True, help="Keep a bag's exact depth too.")
@click.option(
    "--rate",
    type=click.FloatRange(0.1, 1000),
    default=15.0,
    show_default=True,
    help="A bag's frames a second.",
)
@click.option(
    "--baseline",
    type=click.FloatRange(0.001, 0.3),
    default=0.018,
    show_default=True,
    help="A bag's stereo baseline, in metres.",
)
@click.option(
    "--wind",
    type=click.FloatRange(0, 0.05),
    default=0.001,
    show_default=True,
    help="A bag's sway, in metres.",
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    default=os.cpu_count(),
    help="One for each core by default.",
)
def simulate(
    out: Path,
    count: int,
    bag: bool,
    seed: int,
    size: tuple[int, int],
    distance: tuple[float, float],
    depth: bool,
    true_depth: bool,
    workers: int,
    **motion: float,
) -> None:
    """Render labelled pictures of tea bushes, or a bag, into the folder OUT.

    The same command resumes a data set. A bag is taken from the geometric mean of --distance.
    """
    from tea_shoot_training.simulator.dataset import Request, write_dataset
    from tea_shoot_training.simulator.recording import Take, write_bag

    near, far = sorted(distance)
    if bag:
        write_bag(out, Take(seed, count, size, (near * far) ** 0.5, **motion), true_depth)
    else:
        write_dataset(out, count, Request(seed, size, near, far, depth), workers)
